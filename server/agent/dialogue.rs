//! One model in one role, with its conversation so far. Every workflow is built from these.

use std::sync::Arc;

use anyhow::Result;

use super::briefing::{self, Brief};
use super::conversation::Conversation;
use super::job::Job;
use super::past::Progress;
use super::rewrite;
use super::role::Role;
use super::steps::{self, Agent, Ending};
use crate::config::Mode;
use crate::model::{Model, NoTools};

pub struct Dialogue {
    pub role: Role,
    pub model: Arc<dyn Model>,
    pub conversation: Option<Conversation>,
    /// Settled by the first request.
    pub mode: Option<Mode>,
}

impl Dialogue {
    pub fn new(role: Role, model: &Arc<dyn Model>) -> Self {
        Self { role, model: model.clone(), conversation: None, mode: None }
    }

    /// Runs the loop until it ends. A conversation that has not begun opens with `brief`.
    pub fn go_on(&mut self, job: &mut Job, brief: &Brief) -> Result<Ending> {
        let mode =
            *self.mode.get_or_insert_with(|| job.shadow.config.settings.mode_of(self.model.name()));
        let ending = self.go_on_in(mode, job, brief);
        match ending.as_ref().err().and_then(|error| error.downcast_ref::<NoTools>()) {
            Some(cause) if mode == Mode::Auto => {
                job.reporter()
                    .notice(format!("Going on without tools (`mode = \"rewrite\"`): {cause}"));
                (self.mode, self.conversation) = (Some(Mode::Rewrite), None);
                self.go_on_in(Mode::Rewrite, job, brief)
            }
            _ => ending,
        }
    }

    fn go_on_in(&mut self, mode: Mode, job: &mut Job, brief: &Brief) -> Result<Ending> {
        let mut agent = Agent::new(job, self.model.clone(), self.role, mode)?;
        if mode == Mode::Rewrite && self.role == Role::Editor {
            return rewrite::take(&mut agent, job, brief);
        }
        let conversation = match &mut self.conversation {
            Some(conversation) => conversation,
            none => none.insert(Conversation::new(briefing::open(job, &agent.window, brief)?)),
        };
        conversation.task.clone_from(&brief.text);
        steps::take(&mut agent, conversation, job)
    }

    /// Adds to the task, for a conversation that has begun and for one that has not.
    pub fn add_to_task(&mut self, brief: &mut Brief, addition: &str) {
        brief.text = format!("{}\n\n{addition}", brief.text);
        if let Some(conversation) = &mut self.conversation {
            conversation.tell_as_user(addition);
        }
    }

    pub fn progress(&self, task: String) -> Progress<&Conversation> {
        let (model, conversation) =
            (Some(self.model.name().to_owned()), self.conversation.as_ref());
        Progress { task, model, mode: self.mode, conversation }
    }

    pub fn last_words(&self) -> Option<String> {
        self.conversation.as_ref()?.last_words()
    }
}
