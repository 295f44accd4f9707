//! Brings a proposal up to date with files that have changed since it was made.

use std::sync::Arc;

use anyhow::Result;

use crate::agent::rebase::{merge, moved};
use crate::config::Config;
use crate::journal::{self, Mask};
use crate::run::{Buffers, FileChange, Outcome, Proposal, Reporter, RunId, Task, Verdict};
use crate::shadow::{Listing, Secrets, Shadow, View};
use crate::verify::{Baseline, Depth, Verifier};

pub enum Refreshed {
    /// The files are as the proposal expects them.
    Fresh,
    /// They had changed. This is the merged proposal, checked again and no worse than before.
    Merged(Box<Outcome>),
    /// A conflict or a failing check, in words.
    Refused(String),
}

/// The files whose change calls for the checks to run again.
#[derive(Clone, Copy, PartialEq)]
pub enum Watched {
    /// For a user who is typing beside the run, and should not wait for that.
    OwnFiles,
    /// A checkout or another run's apply can break a verified text without touching it.
    Project,
}

/// Compares the proposal with the disk and `buffers`, and changes neither.
pub fn refresh(
    config: Arc<Config>,
    task: &Task,
    outcome: &Outcome,
    buffers: Buffers,
    watched: Watched,
    reporter: &Reporter,
) -> Result<Refreshed> {
    let unmasked = unmask(&config, outcome)?;
    let outcome = unmasked.as_ref().unwrap_or(outcome);
    let mut view = View::new(&config.root, buffers);
    let mut is_fresh = true;
    for change in &outcome.proposal.changes {
        let current = view.original(&change.path)?;
        is_fresh &= current == change.before;
        let Some(merged) = merge(change, current) else {
            let path = change.path.display();
            return Ok(Refreshed::Refused(format!(
                "{path} has changed since the run, and that conflicts with the proposal; run it again"
            )));
        };
        view.set(&change.path, merged)?;
    }
    if let Some(why) = lost_secret(&outcome.run, &view.proposal()) {
        return Ok(Refreshed::Refused(why));
    }
    if is_fresh && !(watched == Watched::Project && is_outdated(&config, outcome)) {
        return Ok(unmasked.map_or(Refreshed::Fresh, |it| Refreshed::Merged(Box::new(it))));
    }
    if view.proposal().is_empty() {
        return Ok(Refreshed::Refused("the files already hold this change".to_owned()));
    }

    reporter.status("The files have changed since the run; checking the merged text");
    let task = moved(task, &outcome.proposal, &view)?;
    let shadow = Arc::new(Shadow::open(config, reporter.clone())?);
    let (mut verifier, baseline) = Verifier::start(shadow, &view.without_edits(), &task)?;
    if let Baseline::NothingToFix(judgement) = baseline {
        return Ok(Refreshed::Refused(format!(
            "the files have changed since the run: {}",
            judgement.evidence().reason
        )));
    }
    verifier.tidy(&mut view)?;
    let mut evidence = verifier.judge(&view, Depth::Full)?.evidence();
    let earlier = &outcome.evidence;
    if evidence.verdict.rank() < earlier.verdict.rank() {
        let reason = evidence.reason;
        return Ok(Refreshed::Refused(format!(
            "the files have changed since the run, and the merged text does not pass: {reason}"
        )));
    }
    // A guess or an unfinished instruction passes the checks too, so a merge never raises a verdict.
    if evidence.verdict.rank() > earlier.verdict.rank() {
        evidence.verdict = earlier.verdict;
        evidence.reason = format!("{}; after merging, {}", earlier.reason, evidence.reason);
    }
    evidence
        .notes
        .push("Merged with the changes made since the run, and checked again.".to_owned());
    Ok(Refreshed::Merged(Box::new(Outcome {
        evidence,
        proposal: view.proposal(),
        ..outcome.clone()
    })))
}

/// Whether it was verified in a project that has changed since.
fn is_outdated(config: &Config, outcome: &Outcome) -> bool {
    outcome.evidence.verdict == Verdict::Verified
        && journal::find(&config.root, &outcome.run.to_string())
            .is_ok_and(|run| Listing::has_changed_since(&config.root, run.round_started()))
}

/// The outcome with the secrets that its journal left out, if there are any.
fn unmask(config: &Config, outcome: &Outcome) -> Result<Option<Outcome>> {
    let texts = outcome.proposal.changes.iter().flat_map(|it| it.before.iter().chain(&it.after));
    let is_masked = texts.into_iter().any(|text| Mask::shows_in(&outcome.run, text));
    let lift = || Mask::new(&outcome.run, Secrets::find(config).values()).lift(outcome);
    Ok(is_masked.then(lift).transpose()?)
}

/// Why `proposal` must not be written, if it would put a journal's mark in the place of a secret.
pub(super) fn lost_secret(run: &RunId, proposal: &Proposal) -> Option<String> {
    let is_masked = |it: &&FileChange| it.after.iter().any(|text| Mask::shows_in(run, text));
    let path = proposal.changes.iter().find(is_masked)?.path.display();
    Some(format!(
        "{path} held a secret, which the journal does not keep; put that value back in your environment or `.env`, and try again"
    ))
}
