//! The state of a run. The loop, the checks and the workflows are functions over it.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::assignment::Assignment;
use super::budget::Budget;
use super::conversation::Conversation;
use super::models::{Models, needs_a_model};
use super::recording::recorder::Recorder;
use super::role::Role;
use crate::config::{Config, Mode};
use crate::model::{Model, Reply, Request};
use crate::run::{Outcome, Reporter, RunId, Task};
use crate::shadow::{Shadow, View};
use crate::tools::{Grants, Memory, Workspace};
use crate::verdict::Judgement;
use crate::verify::Verifier;

/// `work` blocks, so a front end gives each run a thread. Between turns it holds no slot.
pub struct Run {
    // A fork shares these.
    pub(super) config: Arc<Config>,
    pub(super) reporter: Reporter,
    pub(super) models: Option<Models>,
    pub(super) budget: Arc<Budget>,
    pub(super) recorder: Recorder,
    pub(super) shadow: Arc<Shadow>,
    pub(super) tool_memory: Arc<Memory>,
    // A fork has its own.
    pub(super) assignment: Assignment,
    pub(super) view: View,
    pub(super) role: Role,
    /// `None` until the run gets past its quick fixes and its plan.
    pub(super) model: Option<Arc<dyn Model>>,
    /// `None` until the first request.
    pub(super) mode: Option<Mode>,
    pub(super) conversation: Conversation,
    pub(super) checks: Checks,
    /// The run as it was before this turn, to go back to if the turn comes to nothing.
    pub(super) fallback: Option<Box<Run>>,
    /// The turn's judgement, where it was worked out before the user asked.
    pub(super) ready: Option<Judgement>,
}

/// What the checks and the `before_finish` hooks have said in this turn.
#[derive(Default)]
pub(super) struct Checks {
    /// A question has none.
    pub verifier: Option<Verifier>,
    /// The verifier's results are about the project as it was at this time.
    pub started: Timestamp,
    /// Each text that was checked, the most recent last.
    pub checked: Vec<Checked>,
    /// The fingerprints of the texts that the hooks have accepted.
    pub accepted_by_hooks: HashSet<blake3::Hash>,
    /// Why a hook refused, until the hooks accept a text.
    pub hook_refusal: Option<String>,
    pub quick_fix: Option<QuickFix>,
    /// Notes for the user that come from the workflow.
    pub notes: Vec<String>,
    /// The steps that count against the next conversation with the model, since it goes on with the last.
    pub carried_steps: u32,
}

/// The text that the quick fixes made.
pub(super) struct QuickFix {
    pub fingerprint: blake3::Hash,
    pub titles: Vec<String>,
    pub notes: Vec<String>,
}

pub(super) struct Checked {
    pub view: View,
    pub judgement: Judgement,
    pub open_problems: usize,
    /// Its tests and its experiments have run.
    pub is_examined: bool,
}

impl Checks {
    pub fn verifier(&mut self) -> Result<&mut Verifier> {
        self.verifier.as_mut().context("a question runs no checks")
    }
}

/// What a checkpoint holds besides the messages and the edits.
#[derive(Serialize, Deserialize)]
pub(super) struct Progress<C> {
    pub task: String,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    pub conversation: Option<C>,
    #[serde(default)]
    pub last_output_id: usize,
}

impl Run {
    pub fn id(&self) -> &RunId {
        &self.recorder.header().run
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    pub fn task(&self) -> &Task {
        &self.assignment.task
    }

    pub fn first_task(&self) -> &Task {
        &self.recorder.header().task
    }

    /// What the user has approved in this run. A run that is reopened can take it over.
    pub fn grants(&self) -> Grants {
        self.tool_memory.grants.clone()
    }

    pub fn has_model(&self) -> bool {
        self.models.is_some()
    }

    pub(super) fn models(&self) -> Result<&Models> {
        self.models.as_ref().with_context(needs_a_model)
    }

    /// The model that the conversation is with.
    pub(super) fn model(&self) -> Result<Arc<dyn Model>> {
        self.model.clone().map_or_else(|| Ok(self.models()?.editor.clone()), Ok)
    }

    /// A new conversation about the same text: an attempt, a planner, a reviewer or a sub-agent.
    pub(super) fn fork(&self, role: Role, model: Option<&Arc<dyn Model>>) -> Self {
        Self {
            config: self.config.clone(),
            reporter: self.reporter.clone(),
            models: self.models.clone(),
            budget: self.budget.clone(),
            recorder: self.recorder.clone(),
            shadow: self.shadow.clone(),
            tool_memory: self.tool_memory.clone(),
            assignment: self.assignment.clone(),
            view: self.view.clone(),
            role,
            model: model.cloned(),
            mode: None,
            conversation: Conversation::default(),
            checks: Checks::default(),
            fallback: None,
            ready: None,
        }
    }

    /// Adds to the task, and tells the model if the conversation has begun.
    pub(super) fn add_to_task(&mut self, addition: &str) {
        self.assignment.text = format!("{}\n\n{addition}", self.assignment.text);
        self.conversation.tell_as_user(addition);
    }

    pub(super) fn workspace(&self) -> Workspace {
        Workspace {
            config: self.config.clone(),
            reporter: self.reporter.clone(),
            shadow: self.shadow.clone(),
            memory: self.tool_memory.clone(),
            view: self.view.clone(),
            notes: self.conversation.notes.clone(),
            max_bytes: usize::MAX,
        }
    }

    /// The only way to a model's reply, which it limits and records. At a limit it fails with
    /// `Exhausted`.
    pub(super) fn request(&self, model: &dyn Model, request: &Request) -> Result<Reply> {
        self.reporter.ensure_running()?;
        self.recorder.record_originals(&self.view, self.shadow.secrets())?;
        let ask = |reporter: &_| model.reply_in(&self.shadow, &self.view, reporter, request);
        let send = || self.budget.request(&self.reporter, model, ask);
        self.recorder.exchange(model.name(), model.facts(&self.reporter).window, request, send)
    }

    /// Records all that a later turn starts from.
    pub(super) fn save_checkpoint(&self) -> Result<()> {
        let progress = Progress {
            task: self.assignment.text.clone(),
            model: self.model.as_ref().map(|model| model.name().to_owned()),
            mode: self.mode,
            conversation: self.conversation.has_begun().then_some(&self.conversation),
            last_output_id: self.tool_memory.outputs.lock().last_id(),
        };
        self.recorder.record_originals(&self.view, self.shadow.secrets())?;
        let (progress, messages) = (serde_json::to_value(progress)?, self.conversation.messages());
        self.recorder.record_checkpoint(progress, messages, self.view.proposal())
    }

    /// Whether the model may end this turn with words alone, and has edited nothing in it.
    pub(super) fn is_only_talking(&self) -> bool {
        self.role == Role::Editor && self.assignment.text_at_start == Some(self.view.fingerprint())
    }

    /// For the choices that must be made before any model has read the message.
    pub(super) fn is_asked_a_question(&self) -> bool {
        self.is_only_talking() && self.assignment.text.trim_end().ends_with('?')
    }

    pub(super) fn is_quick_fix(&self) -> bool {
        self.checks.quick_fix.as_ref().is_some_and(|it| it.fingerprint == self.view.fingerprint())
            && !self.view.proposal().is_empty()
    }

    pub(super) fn outcome(&self, judgement: &Judgement) -> Outcome {
        Outcome {
            run: self.id().clone(),
            evidence: judgement.evidence(),
            with_flags_allowed: judgement.evidence_with_flags_allowed().map(Box::new),
            proposal: self.view.proposal(),
            answer: self.conversation.answer(),
            is_quick_fix: self.is_quick_fix(),
            is_guess: judgement.is_of_a_guess(),
            error: None,
            usage: self.recorder.history().usage,
            seconds: self.budget.elapsed().as_secs_f64(),
        }
    }
}
