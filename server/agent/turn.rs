//! Begins and ends a run's turns.
//!
//! Invariant: every turn begins in [`begin`], from the journal's last checkpoint. So a revision, a
//! resume and a replay of either tell the model the same things.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::assignment::Assignment;
use super::budget::Budget;
use super::conversation::Conversation;
use super::models::{HOW_TO_NAME_A_MODEL, Models, needs_a_model};
use super::recording::history::Checkpoint;
use super::recording::recorder::Recorder;
use super::recording::setup::Setup;
use super::role::Role;
use super::run::{Checks, Progress, Run};
use super::{news, rebase, workflow};
use crate::config::Config;
use crate::journal::{Header, Record};
use crate::model::Message;
use crate::run::{
    Attachments, Buffers, Cancelled, Outcome, Proposal, Reporter, RunId, Task, Verdict,
};
use crate::shadow::{Secrets, Shadow, View};
use crate::tools::Memory;
use crate::verdict::{Circumstance, Judgement};

impl Run {
    /// Checks the settings and opens the journal. Quick.
    pub fn start(
        id: &RunId,
        config: Arc<Config>,
        task: Task,
        attachments: Attachments,
        buffers: Buffers,
        reporter: &Reporter,
    ) -> Result<Self> {
        let inputs = Inputs::load(config, buffers)?;
        ensure!(inputs.models.is_some() || matches!(task, Task::Fix { .. }), needs_a_model());
        ensure!(
            inputs.models.is_some() || !inputs.config.settings.cross_check,
            "`cross_check` needs a model: {HOW_TO_NAME_A_MODEL}"
        );
        let header = Header::new(id, &inputs.config.root, &task, inputs.setup()?);
        let recorder = Recorder::create(header, &inputs.config, &inputs.secrets)?;
        if attachments != Attachments::default() {
            recorder.append(Record::Attached(attachments))?;
        }
        let run = begin(inputs, recorder, None, reporter)?;
        report_notices(&run, &[]);
        Ok(run)
    }

    /// Works until there is a verdict. A fault ends it too, and is in the outcome's `error`.
    ///
    /// If a turn that was to revise a proposal is cancelled before the model has edited or answered,
    /// its message is dropped, and the proposal is the previous one.
    pub fn work(&mut self) -> Outcome {
        let (start, fallback) = (self.view.fingerprint(), self.fallback.take());
        let result = self.ready.take().map_or_else(|| workflow::run(self), Ok);
        let came_to_nothing = result.as_ref().is_err_and(|error| error.is::<Cancelled>())
            && self.view.fingerprint() == start
            && self.conversation.answer().is_none();
        if let Some(previous) = fallback.filter(|_| came_to_nothing) {
            *self = Self { budget: self.budget.clone(), ..*previous };
            // This keeps the message from a resume too. `end` reports a journal that fails.
            _ = self.save_checkpoint();
        }
        end(self, result)
    }
}

/// What a turn takes from the world as it is when the turn begins.
pub(super) struct Inputs {
    pub config: Arc<Config>,
    pub models: Option<Models>,
    pub secrets: Secrets,
    /// The user's files, with no edits.
    pub view: View,
}

impl Inputs {
    pub fn load(config: Arc<Config>, buffers: Buffers) -> Result<Self> {
        let (models, secrets) = (Models::new(&config)?, Secrets::find(&config));
        Ok(Self { models, secrets, view: View::new(&config.root, buffers), config })
    }

    pub fn setup(&self) -> Result<Value> {
        Setup::describe(&self.config, self.models.as_ref())
    }
}

/// The run as the recorder's history and `opening` leave it, on the files of `inputs`, and with the
/// model told what is new. This records nothing.
pub(super) fn begin(
    Inputs { config, models, secrets, view }: Inputs,
    recorder: Recorder,
    opening: Option<&Record>,
    reporter: &Reporter,
) -> Result<Run> {
    let mut history = recorder.history().clone();
    opening.cloned().map_or(Ok(()), |record| history.add(record))?;
    let (reporter, requests) =
        (recorder.listening_to(reporter), history.requests(recorder.header()));
    let original = |path: &_| history.first_originals.get(path)?.clone();
    let task = rebase::moved_from(&requests.task, original, &view)?;
    let mut run = Run {
        budget: Arc::new(Budget::new(&config.settings)),
        shadow: Arc::new(Shadow::open(config.clone(), reporter.clone())?.knowing(&secrets)),
        tool_memory: Arc::new(Memory::new(history.outputs.clone())),
        role: if matches!(task, Task::Ask { .. }) { Role::Reader } else { Role::Editor },
        assignment: Assignment { follow_ups: requests.follow_ups, ..Assignment::new(task) },
        model: None,
        mode: None,
        conversation: Conversation::default(),
        checks: Checks::default(),
        fallback: None,
        ready: None,
        config,
        reporter,
        models,
        recorder,
        view,
    };
    restore_edits(&mut run, &history.edits)?;
    if let Some(checkpoint) = &history.checkpoint {
        restore_checkpoint(&mut run, checkpoint)?;
    }
    news::tell(&mut run, &history, opening);
    tracing::info!(run = %run.id(), is_restored = history.checkpoint.is_some(), "turn begins");
    Ok(run)
}

/// Tells the user what is wrong with the settings, apart from what is `known`.
pub(super) fn report_notices(run: &Run, known: &[String]) {
    let notices = run.config.notices.iter().filter(|notice| !known.contains(notice));
    notices.for_each(|notice| run.reporter.notice(notice));
}

fn restore_edits(run: &mut Run, edits: &Proposal) -> Result<()> {
    for change in &edits.changes {
        let merged = rebase::merge(change, run.view.original(&change.path)?).with_context(|| {
            format!(
                "{} has changed since the run, and that conflicts with the run's edits; revert that change, or discard the proposal",
                change.path.display()
            )
        })?;
        run.view.set_as_in(change, merged)?;
    }
    Ok(())
}

fn restore_checkpoint(run: &mut Run, checkpoint: &Checkpoint) -> Result<()> {
    let progress = Progress::<Conversation>::deserialize(&checkpoint.progress)
        .context("the journal is damaged")?;
    run.assignment.text = progress.task;
    run.tool_memory.outputs.lock().insert(progress.last_output_id, None);

    let Some(models) = &run.models else { return Ok(()) };
    let mut editors =
        [&models.editor].into_iter().chain(&models.escalation).chain(&models.attempts);
    let same = editors.find(|it| Some(it.name()) == progress.model.as_deref());
    run.model = Some(same.unwrap_or(&models.editor).clone());
    let messages = checkpoint.messages.iter().map(|it| Message::clone(it)).collect();
    match progress.conversation {
        Some(conversation) => run.conversation = conversation.with_messages(messages),
        // Only a fallback to rewrite mode needs keeping, since the settings give any other mode.
        None => run.mode = same.and(progress.mode),
    }
    Ok(())
}

fn end(run: &mut Run, result: Result<Judgement>) -> Outcome {
    run.shadow.release();
    let was_interrupted = result.is_err();
    let (mut outcome, judgement) = match result {
        Ok(judgement) => (run.outcome(&judgement), judgement),
        Err(error) => interrupted(run, &error),
    };
    tracing::info!(run = %run.id(), verdict = %judgement.verdict(), "turn ends");
    // After any other verdict the user may install what was missing, which changes no source file.
    let is_verified = judgement.verdict() == Verdict::Verified;
    run.checks.verifier.take_if(|_| !is_verified);
    // Without a checkpoint here, a resume takes the replies since the last one from the journal.
    let is_done = run.model.is_some()
        || run.assignment.amended.is_some()
        || run.is_quick_fix() && is_verified;
    let saved = match is_done && !was_interrupted {
        true => run.save_checkpoint(),
        false => run.recorder.record_originals(&run.view, run.shadow.secrets()),
    };
    let finished = Record::Finished(Box::new(outcome.clone()));
    if let Err(error) = saved.and_then(|()| run.recorder.append(finished)) {
        let note = format!("This run could not be saved: {error:#}");
        outcome.evidence = judgement.with_notes([note]).evidence();
    }
    outcome
}

fn interrupted(run: &Run, error: &anyhow::Error) -> (Outcome, Judgement) {
    let error = (!error.is::<Cancelled>()).then(|| format!("{error:#}"));
    let judgement =
        Judgement::of(error.clone().map_or(Circumstance::Cancelled, Circumstance::Broke));
    (Outcome { error, answer: None, ..run.outcome(&judgement) }, judgement)
}
