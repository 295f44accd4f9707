//! Downloads dependencies, which is the one step of a fix that has a network.
//!
//! Invariant: a dependency that the project does not declare is downloaded only after a yes.

use std::ffi::OsString;

use anyhow::Result;

use crate::checks::{Check, Report, last_words};
use crate::run::FileChange;
use crate::shadow::{Command, Ending, Network, Output, Purpose, Shadow, View};
use crate::verdict::LanguageRules;

#[derive(Default)]
pub struct Fetches {
    /// Each command that was tried or refused, with the manifests that it was for.
    tried: Vec<(Vec<OsString>, blake3::Hash)>,
    /// The manifests that came out of a command which the user has approved.
    approved: Vec<blake3::Hash>,
}

impl Fetches {
    pub fn is_empty(&self) -> bool {
        self.tried.is_empty()
    }

    /// Whether the dependencies are there now. A trusted project's own are fetched unasked.
    pub fn fetch(
        &mut self,
        shadow: &Shadow,
        check: &dyn Check,
        view: &View,
        report: &mut Report,
    ) -> Result<bool> {
        let Some(command) = check.fetch(shadow, view) else { return Ok(false) };
        let manifests = manifests_of(view)?;
        let added = manifests.proposal().diff();
        report.needs_trust = added.is_empty() && !shadow.config.is_trusted;
        if !self.is_first_try(&command, &manifests) {
            return Ok(false);
        }
        let is_allowed = match added.trim_end() {
            "" => shadow.config.is_trusted,
            _ if self.approved.contains(&manifests.fingerprint()) => true,
            added => (shadow.reporter)
                .approve(format!("Download the dependencies that this change adds?\n{added}"))?,
        };
        if !is_allowed {
            return Ok(false);
        }
        let output = run(shadow, view, command)?;
        if output.ending != Ending::Exited(0) {
            report.output = output.stderr;
        }
        Ok(output.ending == Ending::Exited(0))
    }

    /// Asks once, and runs the package manager, as `line` shows it. Gives `view` with its new manifests.
    pub fn add_dependency(
        &mut self,
        shadow: &Shadow,
        view: &View,
        line: &str,
        command: Command,
    ) -> Result<Option<View>> {
        if !self.is_first_try(&command, &manifests_of(view)?) {
            return Ok(None);
        }
        let question = format!(
            "The compiler reports a missing dependency. Run `{line}` in Rein's private copy of the project, with network access? Check the name first: anyone can publish a package."
        );
        if !shadow.reporter.approve(question)? {
            shadow.reporter.status(format!(
                "Did not run `{line}`, which may fix this, because it was not approved"
            ));
            return Ok(None);
        }
        let (output, mut added) = (run(shadow, view, command)?, view.clone());
        for (path, content) in output.changed {
            // A project that keeps no lockfile gets none. Go cannot build without its sums.
            if view.had_file(&path) || path.ends_with("go.sum") {
                added.set(&path, content)?;
            }
        }
        self.approved.push(manifests_of(&added)?.fingerprint());
        Ok((output.ending == Ending::Exited(0)).then_some(added))
    }

    fn is_first_try(&mut self, command: &Command, manifests: &View) -> bool {
        let attempt = (command.argv.clone(), manifests.fingerprint());
        let is_first = !self.tried.contains(&attempt);
        self.tried.extend(is_first.then_some(attempt));
        is_first
    }
}

/// The network is on, so the command sees no edit that could make it run other code.
fn run(shadow: &Shadow, view: &View, command: Command) -> Result<Output> {
    let is_needed = |it: &FileChange| {
        LanguageRules::is_manifest(&it.path) || LanguageRules::of(&it.path).fetch_needs_sources
    };
    shadow.reporter.status("Fetching dependencies");
    let command = Command { network: Network::All, purpose: Purpose::Fetch, ..command };
    let output = shadow.run(&with_only(view, is_needed)?, &command)?;
    if output.ending != Ending::Exited(0) {
        let cause = last_words(&output.stderr);
        shadow.reporter.advise(format!("Could not fetch the dependencies: {cause}"));
    }
    Ok(output)
}

fn manifests_of(view: &View) -> Result<View> {
    with_only(view, |it| LanguageRules::is_manifest(&it.path))
}

fn with_only(view: &View, is_kept: impl Fn(&FileChange) -> bool) -> Result<View> {
    let mut kept = view.without_edits();
    for change in view.proposal().changes.into_iter().filter(is_kept) {
        kept.set(&change.path, change.after)?;
    }
    Ok(kept)
}
