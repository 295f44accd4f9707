//! What the project's own tools add to a proposal: formatting, and lockfiles.

use std::path::Path;

use anyhow::Result;

use super::Verifier;
use super::runner::is_manifest;
use crate::run::FileChange;
use crate::shadow::{Command, Ending, View};
use crate::text::in_form_of;

impl Verifier {
    /// Formats each changed file that was formatted when the run began.
    pub(super) fn format(&mut self, view: &mut View) -> Result<()> {
        // The toolchains learn of a package when they choose its checks.
        self.checks(view)?;
        for FileChange { path, before, after } in view.proposal().changes {
            let (Some(before), Some(after)) = (before, after) else { continue };
            let formatted = self.formatted(view, &path, &after)?;
            let Some(formatted) = formatted.filter(|text| **text != *after) else { continue };
            if self.formatted(view, &path, &before)?.is_some_and(|text| text == *before) {
                view.write(&path, &formatted)?;
            }
        }
        Ok(())
    }

    /// The formatter runs only once on any text.
    fn formatted(&mut self, view: &View, path: &Path, text: &str) -> Result<Option<String>> {
        let key = |text: &str| (path.to_owned(), blake3::hash(text.as_bytes()));
        if let Some(known) = self.formattings.get(&key(text)) {
            return Ok(known.clone());
        }
        let formatted = self.run_formatter(view, path, text)?;
        self.formattings.insert(key(text), formatted.clone());
        Ok(formatted)
    }

    fn run_formatter(&self, view: &View, path: &Path, text: &str) -> Result<Option<String>> {
        let shadow = &self.runner.shadow;
        let mut toolchains = self.plan.toolchains.iter();
        let Some(command) = toolchains.find_map(|it| it.formatter(shadow, &self.origin, path))
        else {
            return Ok(None);
        };
        // Output is redacted, and a redaction must never find its way into a source.
        if shadow.secrets().redact(text) != text {
            return Ok(None);
        }
        let output = shadow.run(view, &Command { stdin: text.into(), ..command })?;
        let is_whole = output.ending == Ending::Exited(0) && !output.stdout.is_empty();
        // A byte-order mark and line endings are no part of the layout, and rustfmt drops both.
        Ok(is_whole.then(|| in_form_of(text, &output.stdout)))
    }

    /// Takes in the project's lockfiles, where a change to a manifest has moved them.
    pub(super) fn update_lockfiles(&mut self, view: &mut View) -> Result<()> {
        if !view.proposal().changes.iter().any(|change| is_manifest(&change.path)) {
            return Ok(());
        }
        for checked in self.trial(view)?.checked {
            for (path, content) in &checked.report.lockfiles {
                if view.original(path).is_ok_and(|original| original.is_some()) {
                    view.set(path, content.clone())?;
                }
            }
        }
        Ok(())
    }
}
