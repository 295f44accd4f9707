//! Begins and ends a run's turns.
//!
//! Invariant: every turn begins in [`begin`], from the journal's last checkpoint. So a revision, a
//! resume and a replay of either tell the model the same things.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, to_value};

use super::assignment::Assignment;
use super::budget::Budget;
use super::conversation::Conversation;
use super::models::{HOW_TO_NAME_A_MODEL, Models, needs_a_model};
use super::recording::history::{Checkpoint, History};
use super::recording::recorder::Recorder;
use super::recording::setup::Setup;
use super::role::Role;
use super::run::{Checks, Progress, Run};
use super::{rebase, workflow};
use crate::config::Config;
use crate::journal::{Header, Record};
use crate::model::Message;
use crate::run::{Buffers, Cancelled, Outcome, Reporter, RunId, Task, Verdict};
use crate::shadow::{Listing, Secrets, Shadow, View};
use crate::tools::Memory;
use crate::verdict::{Circumstance, Judgement};

/// A further instruction, with the settings and the unsaved buffers as they are now.
pub struct Revision {
    pub instruction: String,
    pub config: Arc<Config>,
    pub buffers: Buffers,
}

impl Run {
    /// Checks the settings and opens the journal. Quick.
    pub fn start(
        config: Arc<Config>,
        task: Task,
        buffers: Buffers,
        reporter: &Reporter,
    ) -> Result<Self> {
        let inputs = Inputs::load(config, buffers)?;
        ensure!(inputs.models.is_some() || matches!(task, Task::Fix { .. }), needs_a_model());
        ensure!(
            inputs.models.is_some() || !inputs.config.settings.cross_check,
            "`cross_check` needs a model: {HOW_TO_NAME_A_MODEL}"
        );
        let header = Header::new(&RunId::generate(), &inputs.config.root, &task, inputs.setup()?);
        let recorder = Recorder::create(header, &inputs.config, &inputs.secrets)?;
        let run = begin(inputs, recorder, None, reporter)?;
        report_notices(&run, &[]);
        Ok(run)
    }

    /// Works until there is a verdict. A fault ends it too, and is in the outcome's `error`.
    pub fn work(&mut self) -> Outcome {
        let result = workflow::run(self);
        end(self, result)
    }

    /// Takes another turn, with fresh limits.
    ///
    /// If the turn cannot begin, as when the user's changes conflict with the proposal, the outcome
    /// has an `error`, and the journal's last outcome still stands. If it is cancelled before any
    /// edit, its instruction is dropped. In both cases the proposal is the previous one.
    pub fn revise(&mut self, revision: Revision, reporter: &Reporter) -> Outcome {
        self.budget = Arc::new(Budget::new(&revision.config.settings));
        let mut next = match begin_revision(self, revision, reporter) {
            Ok(next) => next,
            Err(error) => return interrupted(self, &error).0,
        };
        let start = next.view.fingerprint();
        let result = workflow::run(&mut next);
        let was_cancelled = result.as_ref().is_err_and(|error| error.is::<Cancelled>());
        if was_cancelled && next.view.fingerprint() == start {
            drop(next);
            // This keeps the instruction from a resume too. `end` reports a journal that fails.
            _ = self.save_checkpoint();
        } else {
            *self = next;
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

/// The run as the recorder's history leaves it, on the files of `inputs`. This records nothing.
pub(super) fn begin(
    Inputs { config, models, secrets, view }: Inputs,
    recorder: Recorder,
    instruction: Option<&str>,
    reporter: &Reporter,
) -> Result<Run> {
    let history = recorder.history().clone();
    let reporter = recorder.listening_to(reporter);
    let original = |path: &_| history.first_originals.get(path)?.clone();
    let task = rebase::moved_from(&recorder.header().task, original, &view)?;
    let mut run = Run {
        budget: Arc::new(Budget::new(&config.settings)),
        shadow: Arc::new(Shadow::open(config.clone(), reporter.clone())?.knowing(&secrets)),
        tool_memory: Arc::new(Memory::new(history.outputs.clone())),
        role: if matches!(task, Task::Ask { .. }) { Role::Reader } else { Role::Editor },
        assignment: Assignment::new(task),
        model: None,
        mode: None,
        conversation: Conversation::default(),
        checks: Checks::default(),
        config,
        reporter,
        models,
        recorder,
        view,
    };
    if let Some(checkpoint) = &history.checkpoint {
        restore(&mut run, checkpoint)?;
    }
    tell_news(&mut run, &history, instruction);
    tracing::info!(run = %run.id(), is_restored = history.checkpoint.is_some(), "turn begins");
    Ok(run)
}

fn begin_revision(previous: &mut Run, revision: Revision, reporter: &Reporter) -> Result<Run> {
    let Revision { instruction, config, buffers } = revision;
    let mut inputs = Inputs::load(config, buffers)?;
    ensure!(inputs.models.is_some(), needs_a_model());
    let setup = Some(inputs.setup()?);
    let recorder = previous.recorder.for_next_turn(&inputs.secrets);
    previous.save_checkpoint()?;
    let verifier = previous.checks.verifier.take().filter(|_| is_unchanged(previous, &inputs));
    tracing::debug!(keeps_check_results = verifier.is_some(), "revising");
    if verifier.is_some() {
        inputs.view = previous.view.without_edits();
    }
    let mut run = begin(inputs, recorder, Some(&instruction), reporter)?;
    run.recorder.append(Record::Revised { instruction, setup })?;
    (run.checks.verifier, run.checks.started) = (verifier, previous.checks.started);
    run.tool_memory = previous.tool_memory.clone();
    report_notices(&run, &previous.config.notices);
    Ok(run)
}

/// Whether the settings, the buffers and the project's files are as the checks last saw them.
fn is_unchanged(previous: &Run, today: &Inputs) -> bool {
    let settings = |config: &Config| (to_value(&config.settings).ok(), config.is_trusted);
    settings(&previous.config) == settings(&today.config)
        && previous.view.without_edits().unsaved() == today.view.unsaved()
        && !Listing::has_changed_since(&today.config.root, previous.checks.started)
}

/// Tells the user what is wrong with the settings, apart from what is `known`.
pub(super) fn report_notices(run: &Run, known: &[String]) {
    let notices = run.config.notices.iter().filter(|notice| !known.contains(notice));
    notices.for_each(|notice| run.reporter.notice(notice));
}

fn restore(run: &mut Run, checkpoint: &Checkpoint) -> Result<()> {
    for change in &checkpoint.proposal.changes {
        let merged = rebase::merge(change, run.view.original(&change.path)?).with_context(|| {
            format!(
                "{} has changed since the run, and that conflicts with the run's edits; take that change back, or start a new run",
                change.path.display()
            )
        })?;
        run.view.set_as_in(change, merged)?;
    }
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

/// Passes on the instructions, and the changes to the files, since the checkpoint.
fn tell_news(run: &mut Run, history: &History, instruction: Option<&str>) {
    run.assignment.follow_ups =
        history.follow_ups.iter().cloned().chain(instruction.map(str::to_owned)).collect();
    for instruction in history.instructions.iter().map(String::as_str).chain(instruction) {
        run.add_to_task(&format!("The user has seen the work so far, and adds: {instruction}"));
        run.assignment.has_follow_up = true;
    }
    let changed: Vec<_> = (history.originals.iter())
        .filter(|(path, text)| run.view.original(path).ok().as_ref() != Some(text))
        .map(|(path, _)| path.display().to_string())
        .collect();
    if !changed.is_empty() {
        run.conversation.tell_as_user(&format!(
            "These files have changed since you last saw them, and hold your edits too: {}",
            changed.join(", ")
        ));
    }
    if matches!(run.conversation.messages().last(), Some(Message::Assistant(_))) {
        run.conversation.tell_as_user("Go on with the task.");
    }
}

fn end(run: &mut Run, result: Result<Judgement>) -> Outcome {
    run.shadow.release();
    let was_interrupted = result.is_err();
    let (mut outcome, judgement) = match result {
        Ok(judgement) => {
            (Outcome { answer: run.conversation.answer(), ..run.outcome(&judgement) }, judgement)
        }
        Err(error) => interrupted(run, &error),
    };
    tracing::info!(run = %run.id(), verdict = %judgement.verdict(), "turn ends");
    // After any other verdict the user may install what was missing, which changes no source file.
    let is_verified = judgement.verdict() == Verdict::Verified;
    run.checks.verifier.take_if(|_| !is_verified);
    // Without a checkpoint here, a resume takes the replies since the last one from the journal.
    let is_done = run.model.is_some() || run.is_quick_fix() && is_verified;
    let saved = match is_done && !was_interrupted {
        true => run.save_checkpoint(),
        false => run.recorder.record_originals(&run.view, run.shadow.secrets()),
    };
    let finished = Record::Finished(Box::new(outcome.clone()));
    if let Err(error) = saved.and_then(|()| run.recorder.append(finished)) {
        let note = format!("This run is not stored: {error:#}");
        outcome.evidence = judgement.with_notes([note]).evidence();
    }
    outcome
}

fn interrupted(run: &Run, error: &anyhow::Error) -> (Outcome, Judgement) {
    let error = (!error.is::<Cancelled>()).then(|| format!("{error:#}"));
    let judgement =
        Judgement::of(error.clone().map_or(Circumstance::Cancelled, Circumstance::Broke));
    (Outcome { error, ..run.outcome(&judgement) }, judgement)
}
