//! Takes a run up again from its last checkpoint, on the files as they are now.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::history::{Checkpoint, History, usage_of};
use super::recorder::Recorder;
use super::setup::Setup;
use super::tape::Tape;
use crate::agent::cast::Cast;
use crate::agent::dialogue::Dialogue;
use crate::agent::{Run, needs_a_model, rebase};
use crate::config::Config;
use crate::journal::{Claim, Journal, Mask, Record, StoredRun};
use crate::model::Message;
use crate::run::{Buffers, Reporter, Task, Verdict};
use crate::shadow::{Secrets, View};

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
    if let Some(verdict) = stored.ending().map(|outcome| outcome.evidence.verdict) {
        ensure!(
            instruction.is_some() || !matches!(verdict, Verdict::Verified | Verdict::Clean),
            "run {id} ended {verdict}, so nothing is left to do. To go further: rein resume {id} INSTRUCTION"
        );
    }
    let latest_setup = stored.records().rev().find_map(|record| match record {
        Record::Resumed { setup, .. } => Some(setup),
        _ => None,
    });
    let setup = Setup::read(latest_setup.unwrap_or(&stored.header.setup))?;
    let root = stored.header.root.clone();
    ensure!(root.is_dir(), "the project of run {id} is no longer at {}", root.display());
    let config: Arc<Config> = setup.for_resume(&root, flags)?.into();
    let (cast, secrets) = (Cast::new(&config)?, Secrets::find(&config));
    ensure!(cast.is_some() || instruction.is_none(), needs_a_model());
    let mask = Mask::new(&id, secrets.values());
    let stored = stored.unmasked(&mask)?;
    let mut history = History::default();
    history.take_in(stored.records())?;

    let setup = Setup::describe(&config, cast.as_ref())?;
    let view = View::new(&root, Buffers::new());
    let journal = Journal::reopen(&id, mask, Some(claim))?;
    let recorder =
        Recorder::new(Some(journal), secrets, &view, Tape::for_resume(&history), history.steps);
    let mut run = Run::assemble(id, config, &stored.header.task, view, cast, recorder, reporter);
    run.usage = usage_of(&stored);
    run.restore(&history, instruction.as_deref())?;
    // Its baseline would find nothing to fix, and end the run with the instruction unread.
    let is_fixed = matches!(stored.header.task, Task::Fix { .. })
        && stored.ending().is_some_and(|it| it.evidence.verdict == Verdict::Verified)
        && run.view.proposal().is_empty();
    ensure!(
        !is_fixed,
        "the files already hold the fix of run {0}. Give the instruction to `rein do`, or first take the fix back: rein undo {0}",
        run.id()
    );
    run.shared.recorder.append(Record::Resumed { instruction, setup })?;
    Ok(run)
}

impl Run {
    /// Brings a run that has not begun to where `history` ends.
    pub(super) fn restore(&mut self, history: &History, instruction: Option<&str>) -> Result<()> {
        let changed: Vec<_> = history
            .originals
            .iter()
            .filter(|(path, text)| self.view.original(path).ok().as_ref() != Some(text))
            .map(|(path, _)| path.display().to_string())
            .collect();
        if let Some(checkpoint) = &history.checkpoint {
            self.return_to(checkpoint.clone())?;
        }
        let instructions = history.instructions.iter().map(String::as_str).chain(instruction);
        instructions.for_each(|instruction| self.add_instruction(instruction));
        let Some(conversation) = self.dialogue.as_mut().and_then(|it| it.conversation.as_mut())
        else {
            return Ok(());
        };
        if !changed.is_empty() {
            conversation.tell_as_user(&format!(
                "These files have changed since you last saw them, and hold your edits too: {}",
                changed.join(", ")
            ));
        }
        if matches!(conversation.messages().last(), Some(Message::Assistant(_))) {
            conversation.tell_as_user("Go on with the task.");
        }
        Ok(())
    }

    fn return_to(&mut self, Checkpoint { progress, messages, proposal }: Checkpoint) -> Result<()> {
        for change in &proposal.changes {
            let merged = rebase::merge(change, self.view.original(&change.path)?);
            let merged = merged.with_context(|| {
                format!(
                    "{} has changed since the run, and that conflicts with the run's edits; take that change back, or start a new run",
                    change.path.display()
                )
            })?;
            self.view.set(&change.path, merged)?;
        }
        self.brief.task = rebase::moved(&self.brief.task, &proposal, &self.view)?;
        self.brief.text = progress.task;

        let cast = self.shared.cast.as_ref();
        let cast = cast.with_context(needs_a_model)?;
        let models = [&cast.editor].into_iter().chain(&cast.escalation).chain(&cast.attempts);
        let same = models.into_iter().find(|it| Some(it.name()) == progress.model.as_deref());
        let mut dialogue = Dialogue::new(self.role(), same.unwrap_or(&cast.editor));
        // Only a fall back to rewriting is worth keeping: the settings know any other mode.
        if same.is_some() && progress.conversation.is_none() {
            dialogue.mode = progress.mode;
        }
        let messages = messages.into_iter().map(Arc::unwrap_or_clone).collect();
        dialogue.conversation = progress.conversation.map(|it| it.with_messages(messages));
        self.dialogue = Some(dialogue);
        Ok(())
    }
}
