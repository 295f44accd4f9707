//! A run, from its task to its outcome.
//!
//! Invariant: nothing here judges an edit. A verdict is the verifier's, and this layer only ever
//! lowers one.

mod briefing;
mod budget;
mod cast;
mod compaction;
mod conversation;
mod dialogue;
pub mod doctor;
pub mod eval;
mod instructions;
mod job;
mod layout;
pub mod past;
pub mod rebase;
mod rewrite;
mod role;
mod steps;
mod sub_agent;
mod watchdog;
mod window;
mod workflow;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::config::Config;
use crate::journal::Record;
use crate::run::{Buffers, Cancelled, Outcome, Reporter, RunId, Task, Usage, Verdict};
use crate::shadow::View;
use crate::verdict::{Circumstance, Judgement};
use briefing::Brief;
use budget::Budget;
use cast::Cast;
use dialogue::Dialogue;
use job::Shared;
use past::{Progress, Recorder};
use role::Role;

const HOW_TO_NAME_A_MODEL: &str =
    "name one with `--model PROVIDER/NAME`, with REIN_MODEL, or with `model` in your settings";

fn needs_a_model() -> String {
    format!("this needs a model; {HOW_TO_NAME_A_MODEL}")
}

/// Every method blocks, so a front end gives each run a thread. Between calls it holds no slot.
pub struct Run {
    shared: Shared,
    config: Arc<Config>,
    reporter: Reporter,
    brief: Brief,
    view: View,
    /// With the model that edits or answers, once it has come to that.
    dialogue: Option<Dialogue>,
    is_quick_fix: bool,
    /// Of the rounds before this one.
    usage: Usage,
}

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
        let cast = Cast::new(&config)?;
        let can_do_without = matches!(task, Task::Fix { .. });
        ensure!(cast.is_some() || can_do_without, needs_a_model());
        let (id, view) = (RunId::generate(), View::new(&config.root, buffers));
        let recorder = Recorder::begin((&id, None), &config, cast.as_ref(), &task, &view)?;
        Ok(Self::assemble(id, config, &task, view, cast, recorder, reporter))
    }

    fn assemble(
        id: RunId,
        config: Arc<Config>,
        task: &Task,
        view: View,
        cast: Option<Cast>,
        recorder: Recorder,
        reporter: &Reporter,
    ) -> Self {
        let reporter = recorder.listening_to(reporter);
        config.notices.iter().for_each(|notice| reporter.notice(notice));
        Self {
            shared: Shared { id, budget: Arc::new(Budget::new(&config.settings)), cast, recorder },
            brief: Brief::new(task),
            view,
            dialogue: None,
            is_quick_fix: false,
            usage: Usage::default(),
            config,
            reporter,
        }
    }

    pub fn id(&self) -> &RunId {
        &self.shared.id
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    pub fn task(&self) -> &Task {
        &self.brief.task
    }

    pub fn has_model(&self) -> bool {
        self.shared.cast.is_some()
    }

    /// Works until there is a verdict. A fault ends it too, and is in the outcome's `error`.
    pub fn work(&mut self) -> Outcome {
        let started = Instant::now();
        let judgement = workflow::carry_out(self);
        let was_interrupted = judgement.is_err();
        let (judgement, error) = match judgement {
            Ok(judgement) => (judgement, None),
            Err(error) if error.is::<Cancelled>() => (Judgement::of(Circumstance::Cancelled), None),
            Err(error) => {
                let message = format!("{error:#}");
                (Judgement::of(Circumstance::Broke(message.clone())), Some(message))
            }
        };
        self.usage += self.shared.budget.usage();
        let mut outcome = Outcome {
            run: self.id().clone(),
            evidence: judgement.evidence(),
            proposal: self.view.proposal(),
            answer: self.dialogue.as_ref().and_then(Dialogue::last_words),
            is_quick_fix: self.is_quick_fix,
            error,
            usage: self.usage,
            seconds: started.elapsed().as_secs_f64(),
        };
        if let Err(error) = self.store(&outcome, was_interrupted) {
            let note = format!("This run is not stored: {error:#}");
            outcome.evidence = judgement.with_notes([note]).evidence();
        }
        outcome
    }

    /// Goes on from the last outcome with a further instruction, and with fresh limits.
    pub fn revise(&mut self, revision: Revision, reporter: &Reporter) -> Outcome {
        let Revision { instruction, config, buffers: _buffers } = revision;
        self.config = config;
        self.go_on(&instruction, reporter)
    }

    fn go_on(&mut self, instruction: &str, reporter: &Reporter) -> Outcome {
        self.reporter = self.shared.recorder.listening_to(reporter);
        self.shared.budget = Arc::new(Budget::new(&self.config.settings));
        if let Some(cast) = &self.shared.cast {
            let role = self.role();
            self.dialogue.get_or_insert_with(|| Dialogue::new(role, &cast.editor));
            self.add_instruction(instruction);
        }
        // A journal that cannot be written is reported with the outcome.
        _ = self.shared.recorder.append(Record::Revised { instruction: instruction.to_owned() });
        self.work()
    }

    fn role(&self) -> Role {
        if matches!(self.brief.task, Task::Ask { .. }) { Role::Reader } else { Role::Editor }
    }

    fn add_instruction(&mut self, instruction: &str) {
        let addition = format!("The user has seen the work so far, and adds: {instruction}");
        match &mut self.dialogue {
            Some(dialogue) => dialogue.add_to_task(&mut self.brief, &addition),
            None => self.brief.text = format!("{}\n\n{addition}", self.brief.text),
        }
    }

    /// A round that was interrupted, or that ended in its plan, leaves no checkpoint at its end: a
    /// resume takes the replies since the last one from the journal.
    fn store(&self, outcome: &Outcome, was_interrupted: bool) -> Result<()> {
        let (recorder, task) = (&self.shared.recorder, self.brief.text.clone());
        match &self.dialogue {
            _ if was_interrupted => {}
            Some(dialogue) => recorder.checkpoint(&dialogue.progress(task), &self.view)?,
            None if outcome.is_quick_fix && outcome.evidence.verdict == Verdict::Verified => {
                let progress = Progress { task, model: None, mode: None, conversation: None };
                recorder.checkpoint(&progress, &self.view)?;
            }
            None => {}
        }
        recorder.finish(outcome)
    }
}
