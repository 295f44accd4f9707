//! Takes a proposal into the editor's buffers: confirm, refresh, send, and see what arrived.
//!
//! Editors answer "applied" after skipping an edit, so only their later texts are believed.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::json;

use super::documents::Snapshot;
use super::launch::Errand;
use super::{Server, report, workspace_edit};
use crate::journal::Extent;
use crate::run::{Cancelled, FileChange, Outcome, Proposal, Reporter};
use crate::session::{self, Refreshed, Watched};
use crate::text;

const MAX_ROUNDS: usize = 5;
/// Only an edit that did not arrive whole is waited for this long.
const ECHO_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// The user has seen the proposal, and picked Apply.
    Direct,
    /// The editor shows the edit, and the user accepts or refuses it there.
    Previewed,
}

pub enum Applied {
    Whole,
    Part,
    /// The user said no.
    Declined,
}

pub struct Application {
    pub server: &'static Server,
    pub errand: Errand,
    /// After a merge, the merged one.
    pub outcome: Outcome,
    pub is_provisional: bool,
    pub was_merged: bool,
    pub manner: Manner,
    pub watched: Watched,
    pub reporter: Reporter,
}

impl Application {
    pub fn run(&mut self) -> Result<Applied> {
        let is_previewed = self.manner == Manner::Previewed;
        let _turn = is_previewed.then(|| self.server.native_preview.lock());
        if !is_previewed && !self.confirm_deletions()? {
            return Ok(Applied::Declined);
        }
        for _ in 0..MAX_ROUNDS {
            self.refresh()?;
            let snapshot = self.snapshot();
            if !self.is_fresh(&snapshot) {
                continue;
            }
            self.reporter.ensure_running()?;
            let record = self.record_intent();
            let result = self.offer(&snapshot);
            // With the editor gone, nobody knows what it did.
            if let Some(record) =
                record.filter(|_| !result.as_ref().is_err_and(|it| it.is::<Cancelled>()))
            {
                record.end(match result {
                    Ok(Some(Applied::Whole)) => Ok(Extent::Whole),
                    Ok(Some(Applied::Part)) => Ok(Extent::Part),
                    _ => Err("the editor did not take the edit".to_owned()),
                });
            }
            if let Some(applied) = result? {
                return Ok(applied);
            }
        }
        bail!("the files keep changing. Pause, and apply again")
    }

    /// Sends the edit once. `None` if the user typed as it was on its way.
    fn offer(&self, snapshot: &Snapshot) -> Result<Option<Applied>> {
        let refusal = self.send(snapshot)?;
        let arrived = self.count_arrivals(snapshot, refusal.is_none());
        if arrived == self.outcome.proposal.changes.len() {
            return Ok(Some(Applied::Whole));
        }
        let is_previewed = self.manner == Manner::Previewed;
        let is_untouched = self.is_fresh(&self.snapshot());
        Ok(match refusal {
            _ if arrived > 0 => Some(Applied::Part),
            _ if is_untouched && is_previewed => Some(Applied::Declined),
            Some(_) if is_previewed => {
                bail!("the files changed while the preview was open. Apply merges the proposal")
            }
            Some(reason) if is_untouched => bail!("the editor refused the edit: {reason}"),
            None if is_untouched => bail!("the editor took the edit, but changed nothing"),
            Some(_) => None,
            None => Some(Applied::Part),
        })
    }

    /// For `rein undo`. The editor has an undo of its own, so a journal's fault stops nothing.
    fn record_intent(&self) -> Option<session::Application> {
        let config = self.errand.project.config(self.server, &self.errand.flags).ok()?;
        session::Application::begin(&config, &self.outcome.run, &self.outcome.proposal).ok()
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::take(self.server, &self.errand.project)
    }

    fn is_fresh(&self, snapshot: &Snapshot) -> bool {
        let is_same = |it: &FileChange| snapshot.text(&it.path).as_deref() == it.before.as_deref();
        self.outcome.proposal.changes.iter().all(is_same)
    }

    fn confirm_deletions(&self) -> Result<bool, Cancelled> {
        let deletions = self.outcome.proposal.deletions();
        let names: Vec<_> = deletions.map(|it| it.path.display().to_string()).collect();
        let question = format!("Delete {} from the disk?", names.join(", "));
        Ok(names.is_empty() || self.reporter.approve(question)?)
    }

    fn refresh(&mut self) -> Result<()> {
        let Errand { project, flags, task, .. } = &self.errand;
        let (config, buffers) = (project.config(self.server, flags)?, self.snapshot().unsaved());
        // One look at the rest of the project is enough, however often the user types.
        let watched = std::mem::replace(&mut self.watched, Watched::OwnFiles);
        let mut outcome = self.outcome.clone();
        if self.is_provisional {
            outcome.evidence.reason = "applied before the run had ended".to_owned();
        }
        match session::refresh(config, task, &outcome, buffers, watched, &self.reporter)? {
            Refreshed::Fresh => {}
            Refreshed::Merged(outcome) => {
                self.outcome = *outcome;
                (self.was_merged, self.is_provisional) = (true, false);
            }
            Refreshed::Refused(reason) => bail!(reason),
        }
        Ok(())
    }

    /// Returns the editor's reason, if it refuses.
    fn send(&self, snapshot: &Snapshot) -> Result<Option<String>> {
        let Outcome { run, proposal, .. } = &self.outcome;
        let mut edit = workspace_edit::build(self.server, snapshot, proposal)
            .map_err(|error| anyhow!("{error}. Save, and run `rein apply {run}` in a terminal"))?;
        let mut params = json!({"label": format!("Rein: {}", self.errand.task)});
        if self.manner == Manner::Previewed {
            params["preview"] = json!(run);
            let (label, details) = report::annotation(&self.outcome, self.is_provisional);
            workspace_edit::annotate(&mut edit, &label, &details);
        }
        params["edit"] = edit;
        // Once it is sent it cannot be called back, so this wait is not cancelled.
        let reply = self.server.editor.request("workspace/applyEdit", params).blocking_recv();
        Ok(match reply.ok().context(Cancelled)? {
            Ok(result) if result["applied"] == true => None,
            Ok(result) => Some(result["failureReason"].as_str().unwrap_or("no reason").to_owned()),
            Err(reason) => Some(reason),
        })
    }

    /// How many files came to hold the proposal's text.
    fn count_arrivals(&self, snapshot: &Snapshot, is_accepted: bool) -> usize {
        let Proposal { changes } = &self.outcome.proposal;
        let mut arrived = BTreeSet::new();
        let patience = if is_accepted { ECHO_PATIENCE } else { Duration::ZERO };
        self.server.documents.wait_until(patience, |documents| {
            for FileChange { path, after, .. } in changes {
                let absolute_path = snapshot.project.root.join(path);
                let has_arrived = match (after, documents.at(&absolute_path)) {
                    (None, _) => !absolute_path.exists(),
                    (Some(after), Some(open)) => reads_as(&open.buffer.to_string(), after),
                    // An editor can change a file in a buffer that it does not report.
                    _ if is_accepted && self.manner == Manner::Direct => true,
                    (Some(after), None) => {
                        snapshot.on_disk(path).is_some_and(|it| reads_as(&it, after))
                    }
                };
                arrived.extend(has_arrived.then_some(path));
            }
            arrived.len() == changes.len()
        });
        if !is_accepted && self.is_fresh(&self.snapshot()) { 0 } else { arrived.len() }
    }
}

/// Editors have their own ways with a byte-order mark, line endings and the final one.
fn reads_as(actual: &str, wanted: &str) -> bool {
    let [actual, wanted] = [actual, wanted]
        .map(|it| text::with_line_ending(it.trim_start_matches(text::BYTE_ORDER_MARK), "\n"));
    actual.strip_suffix('\n').unwrap_or(&actual) == wanted.strip_suffix('\n').unwrap_or(&wanted)
}
