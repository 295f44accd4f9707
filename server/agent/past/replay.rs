//! Plays a run again, with its recorded replies and today's tools and checks.

use std::collections::BTreeMap;
use std::path::{Component, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::history::History;
use super::likeness::first_difference;
use super::recorder::Recorder;
use super::setup::Setup;
use super::tape::{Difference, Tape};
use crate::agent::Run;
use crate::config::Config;
use crate::journal::{Mask, Record, StoredRun};
use crate::run::{Cancelled, Outcome, Reporter, Verdict};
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
        bail!("run {} is an attempt of run {parent}; replay that", header.run);
    }
    if is_case && !today.is_trusted {
        let sandbox = Shadow::open(today.clone(), reporter.clone())?.isolation()?.sandbox;
        ensure!(
            sandbox != Sandbox::None,
            "a case runs commands, and there is no sandbox here. If you trust it and this project, run `rein trust`"
        );
    }
    let secrets = Secrets::find(&today);
    let stored = stored.unmasked(&Mask::new(&header.run, secrets.values()))?;
    let records: Vec<_> = stored.records().collect();
    let mut rounds: Vec<_> = records.chunk_by(|_, next| !next.begins_a_round()).collect();
    rounds.resize(rounds.len().max(1), &[]);

    let (mut history, mut run, mut seen) = (History::default(), None::<Run>, 0);
    let (mut last, mut difference) = (None, None);
    for round in rounds {
        let earlier = history.clone();
        history.take_in(round.iter().copied())?;
        let recorded = ending(round);
        let tape = Tape::for_replay(&history, recorded.is_none());
        let outcome = match (round.first(), &mut run) {
            (Some(Record::Revised { instruction }), Some(run)) => {
                run.shared.recorder.tape = Arc::new(tape);
                run.go_on(instruction, reporter)
            }
            (first, run) => {
                let (setup, instruction) = match first {
                    Some(Record::Resumed { setup, instruction }) => (setup, instruction.as_deref()),
                    _ => (&stored.header.setup, None),
                };
                let setup = Setup::read(setup)?;
                let view = View::rewound(&today.root, originals(&records, seen));
                let recorder = Recorder::new(None, secrets.clone(), &view, tape, 0);
                let (id, task) = (header.run.clone(), &stored.header.task);
                let (config, cast) = (setup.for_replay(&today)?, setup.stand_ins(&history.windows));
                let run = run.insert(Run::assemble(
                    id,
                    config.into(),
                    task,
                    view,
                    cast,
                    recorder,
                    reporter,
                ));
                run.restore(&earlier, instruction)?;
                run.work()
            }
        };
        reporter.ensure_running()?;
        seen += round.len();
        let at_the_end = recorded.and_then(|it| compare(it, &outcome, history.steps));
        let on_the_way = run.as_ref().and_then(|it| it.shared.recorder.tape.first_difference());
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

/// The files as the process whose records begin at `start` found them. A file that only a later
/// process read is as that one found it.
fn originals(records: &[&Record], start: usize) -> BTreeMap<PathBuf, Content> {
    let (mut originals, mut is_later) = (BTreeMap::new(), false);
    for (index, record) in records.iter().enumerate() {
        is_later |= index > start && matches!(record, Record::Resumed { .. });
        if let Record::Original { path, text } = record
            && path.components().all(|part| matches!(part, Component::Normal(_)))
            && !(is_later && originals.contains_key(path))
        {
            originals.insert(path.clone(), text.clone());
        }
    }
    originals
}

fn compare(recorded: &Outcome, today: &Outcome, step: u32) -> Option<Difference> {
    let differ = |what: &str, recorded: &str, replayed: &str| {
        let [what, recorded, replayed] = [what, recorded, replayed].map(str::to_owned);
        Some(Difference { step, what, recorded, replayed })
    };
    if recorded.proposal != today.proposal {
        let [old, new] = [recorded, today].map(|it| it.proposal.diff());
        let (old, new) = first_difference(&old, &new).unwrap_or((&old, &new));
        return differ("the diff is another", old, new);
    }
    let [old, new] =
        [recorded, today].map(|it| format!("{}: {}", it.evidence.verdict, it.evidence.reason));
    let is_same = recorded.evidence.verdict == today.evidence.verdict;
    differ("the verdict is another", &old, &new).filter(|_| !is_same)
}
