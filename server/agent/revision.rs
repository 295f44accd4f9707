//! Begins a run's next turn, on a message of the user's or on their own change to the proposal.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::to_value;

use super::models::needs_a_model;
use super::recording::history::History;
use super::recording::playback::Playback;
use super::recording::recorder::Recorder;
use super::recording::setup::Setup;
use super::run::Run;
use super::turn::{self, Inputs};
use crate::config::Config;
use crate::journal::{self, Claim, Fate, Journal, Record};
use crate::run::{Buffers, Outcome, Reporter, RunId, Task, UserMessage};
use crate::shadow::{View, has_changed_since};
use crate::tools::{Grants, Memory};

/// What a turn begins with, and the settings and the unsaved buffers as they are now.
pub struct Revision {
    pub opening: Opening,
    pub config: Arc<Config>,
    pub buffers: Buffers,
}

#[derive(Clone)]
pub enum Opening {
    /// `fate` is what became of the last proposal, if the run's edits are done with.
    Message { message: Box<UserMessage>, fate: Option<Fate> },
    /// The proposal as the user has changed it. It is checked, and no model is asked.
    Amendment(Box<Outcome>),
}

impl Run {
    /// A stored run as its last turn left it. [`Self::revise`] must follow.
    pub fn reopen(
        id: &RunId,
        config: Arc<Config>,
        grants: Grants,
        reporter: &Reporter,
    ) -> Result<Self> {
        let claim = Claim::take(id)?;
        let mut inputs = Inputs::load(config, Buffers::new())?;
        let mask = inputs.secrets.mask(id);
        let (stored, mut history) = (journal::load(id)?.unmasked(&mask)?, History::default());
        history.add_all(stored.records())?;
        inputs.view = View::rewound(&stored.header.root, history.originals.clone());
        let journal = Journal::reopen(id, mask, Some(claim))?;
        let recorder = Recorder::new(stored.header, Some(journal), history, Playback::default());
        let mut run = turn::begin(inputs, recorder, None, reporter)?;
        let outputs = run.tool_memory.outputs.lock().clone();
        run.tool_memory = Arc::new(Memory { grants, ..Memory::new(outputs) });
        Ok(run)
    }

    /// Begins another turn, with fresh limits, and gives the record that opens it. Quick.
    /// [`Self::work`] must follow.
    ///
    /// If it fails, as when the user's changes conflict with the proposal, no turn has begun.
    pub fn revise(&mut self, revision: Revision, reporter: &Reporter) -> Result<Record> {
        let Revision { opening, config, buffers } = revision;
        let mut inputs = Inputs::load(config, buffers)?;
        let setup = inputs.setup()?;
        let record = match opening {
            Opening::Message { message, fate } => {
                let is_fix = matches!(message.task, Some(Task::Fix { .. }));
                ensure!(inputs.models.is_some() || is_fix, needs_a_model());
                Record::Message { message: *message, fate, setup }
            }
            Opening::Amendment(outcome) => Record::Amended { outcome, setup },
        };
        let recorder = self.recorder.for_next_turn(&inputs.secrets);
        // An interrupted turn has left no checkpoint. One would lose the messages that it never passed on.
        if self.assignment.unread.is_empty() {
            self.save_checkpoint()?;
        }
        let keeps_results = self.checks.verifier.is_some() && is_unchanged(self, &inputs);
        tracing::debug!(keeps_results, "revising");
        if keeps_results {
            inputs.view = self.view.without_edits();
        }
        let mut next = turn::begin(inputs, recorder, Some(&record), reporter)?;
        next.recorder.append(record.clone())?;
        next.checks.verifier = self.checks.verifier.take().filter(|_| keeps_results);
        (next.checks.started, next.tool_memory) = (self.checks.started, self.tool_memory.clone());
        turn::report_notices(&next, &self.config.notices);
        let previous = std::mem::replace(self, next);
        let adds_to_proposal = record.message().is_some_and(|it| it.task.is_none())
            && !previous.view.proposal().is_empty();
        self.fallback = adds_to_proposal.then(|| Box::new(Self { fallback: None, ..previous }));
        Ok(record)
    }
}

/// The settings that a stored run was last given, for a front end whose own name no model.
pub fn stored_config(id: &RunId) -> Result<Config> {
    let stored = journal::load(id)?;
    let setup = stored.records().rev().find_map(Record::setup).unwrap_or(&stored.header.setup);
    Setup::read(setup)?.for_resume(&stored.header.root, Default::default())
}

/// Whether the settings, the buffers and the project's files are as the checks last saw them.
fn is_unchanged(previous: &Run, today: &Inputs) -> bool {
    let settings = |config: &Config| (to_value(&config.settings).ok(), config.is_trusted);
    settings(&previous.config) == settings(&today.config)
        && previous.view.without_edits().unsaved() == today.view.unsaved()
        && !has_changed_since(&today.config.root, previous.checks.started)
}
