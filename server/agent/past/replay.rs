//! Plays a run again, with its recorded replies and today's tools and checks.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use crate::agent::recording::compare::first_difference;
use crate::agent::recording::history::History;
use crate::agent::recording::playback::{Difference, Playback};
use crate::agent::recording::recorder::Recorder;
use crate::agent::recording::setup::Setup;
use crate::agent::run::Run;
use crate::agent::turn::{self, Inputs};
use crate::config::Config;
use crate::journal::{Record, StoredRun};
use crate::run::{Cancelled, FileChange, Outcome, Reporter, Usage, Verdict};
use crate::shadow::{Content, Sandbox, Secrets, Shadow, View};

pub struct Replayed {
    pub outcome: Outcome,
    /// The last round was cancelled or killed, so it has no end to compare.
    pub was_cut: bool,
    /// Whether every round that ended did so with the recorded diff and verdict.
    pub ends_alike: bool,
    pub difference: Option<Difference>,
}

/// A case comes from elsewhere, and its recorded approvals are not this user's.
pub fn replay(
    today: Arc<Config>,
    stored: &StoredRun,
    is_case: bool,
    reporter: &Reporter,
) -> Result<Replayed> {
    let header = &stored.header;
    if let Some(parent) = &header.parent {
        bail!("run {} is one attempt within run {parent}; replay that run instead", header.run);
    }
    if is_case && !today.is_trusted {
        let sandbox = Shadow::open(today.clone(), reporter.clone())?.isolation()?.sandbox;
        ensure!(
            sandbox != Sandbox::None,
            "replaying an exported case runs commands, and there is no sandbox here. If you trust the case and this project, run `rein trust`"
        );
    }
    let secrets = Secrets::find(&today);
    let stored = stored.unmasked(&secrets.mask(&header.run))?;
    let records: Vec<_> = stored.records().collect();
    let mut rounds: Vec<_> = records.chunk_by(|_, next| !next.begins_a_round()).collect();
    rounds.resize(rounds.len().max(1), &[]);

    let (mut history, mut setup) = (History::default(), &stored.header.setup);
    let (mut previous, mut last, mut difference) = (None::<Run>, None, None);
    for (index, round) in rounds.iter().enumerate() {
        let mut start = history.clone();
        let view = View::rewound(&today.root, originals(&start, &rounds[index..]));
        history.add_all(round.iter().copied())?;
        setup = round.first().and_then(|record| record.setup()).unwrap_or(setup);
        let setup = Setup::read(setup)?;
        let (config, models) =
            (setup.for_replay(&today)?.into(), setup.stand_ins(&history.windows));
        // A revision with no setup is from an older Rein, which saved no checkpoint before it.
        if let (Some(Record::Revised { setup: None, .. }), Some(run)) = (round.first(), &previous) {
            run.save_checkpoint()?;
            start = run.recorder.history().clone();
        }
        let opening = round.first().copied().filter(|record| match record {
            Record::Revised { .. } | Record::Resumed { .. } => models.is_some(),
            _ => record.begins_a_round() || matches!(record, Record::Attached(_)),
        });
        let recorded = ending(round);
        let playback = Playback::for_replay(&history, recorded.is_none());
        let recorder = Recorder::new(stored.header.clone(), None, start, playback);
        let inputs = Inputs { config, models, secrets: secrets.clone(), view };
        let run = previous.insert(turn::begin(inputs, recorder, opening, reporter)?);
        let outcome = Outcome { usage: Usage::default(), ..run.work() };
        reporter.ensure_running()?;
        let at_the_end = recorded.and_then(|it| compare(it, &outcome, history.steps));
        let on_the_way = run.recorder.playback.first_difference();
        let ends_alike = at_the_end.is_none();
        difference = difference.or(on_the_way).or(at_the_end);
        last = Some((outcome, recorded.is_none(), ends_alike));
        if !ends_alike {
            break;
        }
    }
    let (outcome, was_cut, ends_alike) = last.context("the journal is empty")?;
    Ok(Replayed { outcome, was_cut, ends_alike, difference })
}

/// The round's outcome, unless the user or a kill cut it short at some moment that cannot recur.
fn ending<'a>(round: &[&'a Record]) -> Option<&'a Outcome> {
    let outcome = round.iter().find_map(|record| match record {
        Record::Finished(outcome) => Some(&**outcome),
        _ => None,
    })?;
    let evidence = &outcome.evidence;
    let was_stopped =
        evidence.verdict == Verdict::Cancelled && evidence.reason == Cancelled.to_string();
    (!was_stopped).then_some(outcome)
}

/// The files as the first of `rounds` found them. A file that only a later round read is as that
/// round found it.
fn originals(earlier: &History, rounds: &[&[&Record]]) -> BTreeMap<PathBuf, Content> {
    let mut originals = earlier.originals.clone();
    for (index, round) in rounds.iter().enumerate() {
        let mut seen = HashSet::new();
        for record in *round {
            if let Record::Original { path, text } = record
                && seen.insert(path)
                && (index == 0 || !originals.contains_key(path))
            {
                originals.insert(path.clone(), text.clone());
            }
        }
    }
    originals.retain(|path, _| path.components().all(|it| matches!(it, Component::Normal(_))));
    originals
}

fn compare(recorded: &Outcome, today: &Outcome, step: u32) -> Option<Difference> {
    let differ = |what: &str, recorded: &str, replayed: &str| {
        let [what, recorded, replayed] = [what, recorded, replayed].map(str::to_owned);
        Some(Difference { step, what, recorded, replayed })
    };
    // Older journals record no modes.
    let texts = |it: &Outcome| {
        Vec::from_iter(
            it.proposal.changes.iter().map(|it| FileChange { run_bit: None, ..it.clone() }),
        )
    };
    if texts(recorded) != texts(today) {
        let [old, new] = [recorded, today].map(|it| it.proposal.diff());
        let (old, new) = first_difference(&old, &new).unwrap_or((&old, &new));
        return differ("the diff differs", old, new);
    }
    let [old, new] =
        [recorded, today].map(|it| format!("{}: {}", it.evidence.verdict, it.evidence.reason));
    let is_same = recorded.evidence.verdict == today.evidence.verdict;
    differ("the verdict differs", &old, &new).filter(|_| !is_same)
}
