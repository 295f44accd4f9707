//! What the project's own tools add to a change before it is judged: formatting, and lockfiles.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::driver::Driver;
use super::plan::Plan;
use super::runner::Runner;
use crate::run::FileChange;
use crate::shadow::{Command, Ending, Shadow, View};
use crate::text::in_form_of;
use crate::verdict::{self, LanguageRules};

/// Remembers what the project's formatter made of each text of a file.
#[derive(Default)]
pub struct Formatter(HashMap<(PathBuf, blake3::Hash), Option<String>>);

impl Formatter {
    /// Formats each changed file that was formatted when the run began.
    pub fn format(&mut self, plan: &mut Plan, shadow: &Shadow, view: &mut View) -> Result<()> {
        // The toolchains learn of a package when they choose its checks.
        plan.checks(shadow, view)?;
        for FileChange { path, before, after, .. } in view.proposal().changes {
            let (Some(before), Some(after)) = (before, after) else { continue };
            let mut formatted = |text: &str| -> Result<Option<String>> {
                let key = (path.clone(), blake3::hash(text.as_bytes()));
                if !self.0.contains_key(&key) {
                    self.0.insert(key.clone(), run_formatter(plan, shadow, view, &path, text)?);
                }
                Ok(self.0[&key].clone())
            };
            let Some(text) = formatted(&after)?.filter(|text| **text != *after) else { continue };
            if formatted(&before)?.is_some_and(|text| text == *before) {
                view.write(&path, &text)?;
            }
        }
        Ok(())
    }
}

fn run_formatter(
    plan: &Plan,
    shadow: &Shadow,
    view: &View,
    path: &Path,
    text: &str,
) -> Result<Option<String>> {
    let command = plan.selector.lock().formatter(shadow, path);
    // Output is redacted, and a redaction must never find its way into a source.
    let Some(command) = command.filter(|_| shadow.secrets().redact(text) == text) else {
        return Ok(None);
    };
    let output = shadow.run(view, &Command { stdin: text.into(), ..command })?;
    let is_whole = output.ending == Ending::Exited(0) && !output.stdout.is_empty();
    // A formatter may drop the byte-order mark and change the line endings.
    Ok(is_whole.then(|| in_form_of(text, &output.stdout)))
}

/// Takes in the project's lockfiles, where a change to a manifest has updated them.
pub fn update_lockfiles(plan: &mut Plan, runner: &mut Runner, view: &mut View) -> Result<()> {
    if !view.proposal().changes.iter().any(|change| LanguageRules::is_manifest(&change.path)) {
        return Ok(());
    }
    let comparison = Driver::new(plan, runner, view)?.ask(verdict::compare)?;
    for (path, content) in comparison.checks.iter().flat_map(|it| &it.report.lockfiles) {
        if view.original(path).is_ok_and(|original| original.is_some()) {
            view.set(path, content.clone())?;
        }
    }
    Ok(())
}
