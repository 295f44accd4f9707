//! The project's files as the client has them.
//!
//! Version 1 of the protocol cannot list unsaved buffers, so Rein asks for the files that matter:
//! those of a prompt, and those that it is about to write. It cannot delete a file either, so Rein
//! does that on the disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use serde_json::json;

use super::client::{Channel, code_block};
use super::review::Offer;
use crate::config::{Config, Overrides};
use crate::run::{Buffers, FileChange, Outcome, Proposal, Reporter, RunId};
use crate::session::{Delivery, Editor, Frontend, Refusal, wait_for_write};
use crate::shadow::{self, Content, View};
use crate::text;
use crate::text::json_rpc::RpcError;

pub struct Files {
    pub channel: Channel,
    pub root: PathBuf,
    pub offer: Offer,
    overrides: Overrides,
    /// The texts that differed from the disk's when the client was last asked.
    unsaved: Mutex<Buffers>,
}

impl Files {
    pub fn new(channel: Channel, root: PathBuf, overrides: Overrides) -> Self {
        Self { channel, root, overrides, offer: Offer::default(), unsaved: Mutex::default() }
    }

    /// Asks the client for these files, and again for those that were unsaved.
    pub fn refresh(&self, reporter: &Reporter, paths: impl Iterator<Item = PathBuf>) -> Result<()> {
        // Without a way to write a buffer, a change to it would have to save the user's typing too.
        if !self.channel.offers("readTextFile") || !self.channel.offers("writeTextFile") {
            return Ok(());
        }
        let (disk, earlier) = (View::new(&self.root, Buffers::new()), self.unsaved.lock().clone());
        for path in BTreeSet::from_iter(paths.chain(earlier.into_keys())) {
            let Ok(saved) = disk.read(&path) else { continue };
            let params = json!({"path": self.root.join(&path).to_string_lossy()});
            let shown =
                match self.channel.request_despite_cancel(reporter, "fs/read_text_file", params) {
                    Ok(answer) => answer["content"].as_str().map(str::to_owned),
                    Err(error) if error.is::<RpcError>() => None,
                    Err(error) => return Err(error),
                };
            let mut unsaved = self.unsaved.lock();
            unsaved.remove(&path);
            let saved = saved.as_deref().unwrap_or_default();
            // An editor's buffer has neither the byte-order mark nor, always, the line endings of its file.
            let shown =
                shown.map(|it| text::in_form_of(saved, &it)).filter(|it| !is_same(it, saved));
            unsaved.extend(shown.map(|it| (path, it.into())));
        }
        Ok(())
    }

    fn hold(
        &self,
        changes: &Proposal,
        side: fn(&FileChange) -> &Content,
        reporter: &Reporter,
    ) -> Result<bool> {
        self.refresh(reporter, changes.changes.iter().map(|it| it.path.clone()))?;
        let files = View::new(&self.root, Editor::unsaved(self));
        Ok(changes.changes.iter().all(|change| match (files.read(&change.path), side(change)) {
            (Ok(Some(now)), Some(wanted)) => is_same(&now, wanted),
            (Ok(now), wanted) => now == *wanted,
            (Err(_), _) => false,
        }))
    }

    /// Returns whether every file now holds its new text. A client may format a file as it saves.
    fn deliver(&self, changes: &Proposal, reporter: &Reporter) -> Result<bool> {
        let (by_client, on_disk): (Vec<_>, Vec<_>) = (changes.changes.iter().cloned())
            .partition(|it| it.after.is_some() && self.channel.offers("writeTextFile"));
        let can_tell = by_client.is_empty() || self.channel.offers("readTextFile");
        let mut has_written = false;
        let write_all = || {
            for change in by_client {
                let path = self.root.join(&change.path);
                let params = json!({"path": path.to_string_lossy(), "content": change.after});
                let fault = || format!("the editor did not write {}", change.path.display());
                self.channel
                    .request_despite_cancel(reporter, "fs/write_text_file", params)
                    .with_context(fault)?;
                // The deletion in a rename must not go ahead without the new file.
                let is_missing = change.before.is_none() && can_tell && {
                    self.refresh(reporter, [change.path.clone()].into_iter())?;
                    self.shown(&change.path) == Some(None)
                };
                ensure!(!is_missing, fault());
                has_written = true;
            }
            shadow::write_out(&self.root, &Proposal { changes: on_disk }, &Default::default())
        };
        if let Err(error) = write_all() {
            ensure!(has_written, Refusal(format!("{error:#}")));
            self.channel.say(&code_block(&format!("{error:#}")));
            return Ok(false);
        }
        // A client that cannot be asked has only its word.
        Ok(!can_tell || self.hold(changes, |it| &it.after, reporter).unwrap_or(false))
    }
}

/// Some clients give a buffer without its last line ending.
fn is_same(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(text::normalized);
    one.strip_suffix('\n').unwrap_or(&one) == other.strip_suffix('\n').unwrap_or(&other)
}

impl Frontend for Files {
    fn config(&self) -> Result<Arc<Config>> {
        Ok(Config::load(&self.root, &self.overrides)?.into())
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn new_run_id(&self) -> RunId {
        self.channel.session.clone()
    }
}

impl Editor for Files {
    fn unsaved(&self) -> Buffers {
        self.unsaved.lock().clone()
    }

    fn shown(&self, path: &Path) -> Option<Content> {
        View::new(&self.root, Editor::unsaved(self)).read(path).ok()
    }

    fn waits_for_checks(&self) -> bool {
        true
    }

    fn write(
        &self,
        changes: &Proposal,
        preview: Option<&Outcome>,
        reporter: &Reporter,
    ) -> Result<Delivery> {
        let is_current = || self.hold(changes, |it| &it.before, reporter);
        if let Some(Outcome { evidence, .. }) =
            preview.filter(|it| !self.offer.is_granted(changes, &it.evidence))
        {
            if !is_current()? {
                return Ok(Delivery::Outdated);
            }
            // Any file may be saved while the user decides, so a grant leads to one more look at
            // them all. It stands if the changes and their verdict are the same after that.
            let is_granted =
                self.offer.ask(&self.channel, &self.root, changes, evidence, reporter)?;
            return Ok(if is_granted { Delivery::Outdated } else { Delivery::Declined });
        }
        // Another session must not write between this look and this write.
        let _writing = wait_for_write();
        if !is_current()? {
            return Ok(Delivery::Outdated);
        }
        reporter.ensure_running()?;
        Ok(if self.deliver(changes, reporter)? { Delivery::Whole } else { Delivery::Part })
    }
}
