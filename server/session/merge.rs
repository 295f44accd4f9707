//! Brings a proposal up to date with files that have changed since it was made.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::frontend::Refusal;
use super::lifecycle::hash;
use super::record;
use crate::agent::rebase;
use crate::config::{Config, allow};
use crate::journal::{Requests, Write};
use crate::run::{Outcome, Reporter, Verdict};
use crate::shadow::{Shadow, View, has_changed_since};
use crate::verify::{Baseline, Depth, Verifier};

/// The project as a run's checks saw it.
#[derive(Clone)]
pub struct Checked {
    pub since: Timestamp,
    /// See [`Lifecycle::originals`](super::lifecycle::Lifecycle::originals).
    pub originals: BTreeMap<PathBuf, Option<blake3::Hash>>,
}

impl Checked {
    /// An unsaved buffer can come or go without any change to the disk.
    fn differs_from(&self, files: &View) -> bool {
        let is_same = |(path, seen): (&PathBuf, &Option<blake3::Hash>)| {
            files.original(path).is_ok_and(|text| text.as_deref().map(hash) == *seen)
        };
        has_changed_since(files.root(), self.since)
            || !self.originals.iter().all(is_same)
            || files.without_edits().unsaved().keys().any(|it| !self.originals.contains_key(it))
    }
}

/// The write that applies `outcome` to `files`, which has no edits. If one of the proposal's files
/// has changed, or any file differs from `checked`, the merged text is checked again.
///
/// A conflict, or a worse verdict than the outcome's, is a [`Refusal`].
pub fn merge(
    config: &Arc<Config>,
    requests: &Requests,
    outcome: &Outcome,
    mut files: View,
    checked: Option<Checked>,
    reporter: &Reporter,
) -> Result<Write> {
    let proposal = record::unmask(&outcome.run, config, &outcome.proposal)?;
    let mut is_fresh = true;
    for change in &proposal.changes {
        let current = files.original(&change.path)?;
        is_fresh &= current == change.before;
        let Some(merged) = rebase::merge(change, current) else {
            bail!(Refusal(format!(
                "{} has changed since the run, and that conflicts with the proposal; run it again",
                change.path.display()
            )));
        };
        files.set_as_in(change, merged)?;
    }
    record::ensure_unmasked(&outcome.run, &files.proposal())?;
    let verdict = outcome.evidence.verdict;
    let is_outdated = |it: Checked| verdict == Verdict::Verified && it.differs_from(&files);
    if is_fresh && !checked.is_some_and(is_outdated) {
        return Ok(Write::of(proposal));
    }
    if files.proposal().is_empty() {
        bail!(Refusal("the files already contain this change".to_owned()));
    }

    reporter.status("Files were saved or edited since the run; checking the change again");
    let task = rebase::moved(&requests.task, &proposal, &files)?;
    let shadow = Arc::new(Shadow::open(with_allowed_flags(config, outcome), reporter.clone())?);
    let (mut verifier, baseline) = Verifier::start(shadow, &files.without_edits(), &task)?;
    if let Baseline::NothingToFix(judgement) = baseline {
        let reason = judgement.evidence().reason;
        bail!(Refusal(format!("the files have changed since the run: {reason}")));
    }
    verifier.add_requests(&requests.follow_ups);
    verifier.tidy(&mut files)?;
    let depth = if config.settings.strict { Depth::Thorough } else { Depth::Full };
    let evidence = verifier.judge(&files, depth)?.evidence();
    if evidence.verdict.rank() < verdict.rank() {
        bail!(Refusal(format!(
            "the files have changed since the run, and the merged text does not pass: {}",
            evidence.reason
        )));
    }
    Ok(Write { rechecked: Some(evidence), ..Write::of(files.proposal()) })
}

/// `config`, and with the flags accepted that the user has accepted in `outcome`.
pub fn with_allowed_flags(config: &Arc<Config>, outcome: &Outcome) -> Arc<Config> {
    let mut config = Config::clone(config);
    for flag in &outcome.evidence.allowed {
        if !config.settings.allow.iter().any(|it| allow::allows(it, &flag.kind, &flag.path)) {
            config.settings.allow.push(format!("{}:{}", flag.kind, flag.path.display()));
        }
    }
    Arc::new(config)
}
