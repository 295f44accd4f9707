//! Continues a stored run from its last checkpoint, on the files as they are now.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use crate::agent::models::needs_a_model;
use crate::agent::recording::history::History;
use crate::agent::recording::playback::Playback;
use crate::agent::recording::recorder::Recorder;
use crate::agent::recording::setup::Setup;
use crate::agent::run::Run;
use crate::agent::turn::{self, Inputs};
use crate::journal::{Claim, Journal, Record, StoredRun};
use crate::run::{Buffers, Reporter, Task, Verdict};

/// The run, ready to `work`. `flags` are settings that outrank those that it had.
pub fn resume(
    mut stored: StoredRun,
    instruction: Option<String>,
    flags: Map<String, Value>,
    reporter: &Reporter,
) -> Result<Run> {
    let id = stored.header.run.clone();
    let claim = Claim::take(&id)?;
    stored.catch_up()?;
    let verdict = stored.ending().map(|outcome| outcome.evidence.verdict);
    if let Some(verdict @ (Verdict::Verified | Verdict::Clean)) = verdict {
        ensure!(
            instruction.is_some(),
            "run {id} ended {verdict}, so nothing is left to do. To ask for more: rein resume {id} INSTRUCTION"
        );
    }
    let setup = stored.records().rev().find_map(Record::setup).unwrap_or(&stored.header.setup);
    let root = &stored.header.root;
    ensure!(root.is_dir(), "the project of run {id} is no longer at {}", root.display());
    let inputs = Inputs::load(Setup::read(setup)?.for_resume(root, flags)?.into(), Buffers::new())?;
    let mask = inputs.secrets.mask(&id);
    let stored = stored.unmasked(&mask)?;
    let mut history = History::default();
    history.add_all(stored.records())?;
    let has_progress = instruction.is_some() || history.checkpoint.is_some();
    ensure!(inputs.models.is_some() || !has_progress, needs_a_model());

    let (setup, playback) = (inputs.setup()?, Playback::for_resume(&history));
    let journal = Journal::reopen(&id, mask, Some(claim))?;
    let recorder = Recorder::new(stored.header, Some(journal), history, playback);
    let opening = Record::Resumed { instruction, setup };
    let run = turn::begin(inputs, recorder, Some(&opening), reporter)?;
    // Its baseline would find nothing to fix, and end the run with the instruction unread.
    let is_fixed = matches!(run.task(), Task::Fix { .. })
        && verdict == Some(Verdict::Verified)
        && run.view.proposal().is_empty();
    ensure!(
        !is_fixed,
        "the files already contain the fix from run {id}. Continue with `rein chat {id}`, give the instruction to `rein do`, or first undo the fix: rein undo {id}"
    );
    run.recorder.append(opening)?;
    turn::report_notices(&run, &[]);
    Ok(run)
}
