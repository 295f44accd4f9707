//! The loop: ask the model, run its tools, and let the checks answer when it says that it is done.

use std::sync::Arc;

use anyhow::Result;

use super::budget::Exhausted;
use super::compaction;
use super::conversation::Conversation;
use super::job::Job;
use super::watchdog::{Alert, Watchdog};
use super::window::Window;
use crate::model::{Finish, Model, Overflow, Reply, Request, Turn};
use crate::run::Event;
use crate::tools::{Access, Toolbox};

const CUT_OFF: &str = include_str!("prompts/cut_off.md");

pub struct Agent {
    pub model: Arc<dyn Model>,
    pub toolbox: Toolbox,
    pub window: Window,
    system: &'static str,
    access: Access,
}

pub enum Ending {
    /// The model finished, and nothing is left to tell it.
    Done,
    /// The text says why.
    Stopped(String),
}

pub fn take(agent: &mut Agent, conversation: &mut Conversation, job: &mut Job) -> Result<Ending> {
    let mut watchdog = Watchdog::new(&job.shadow.config.settings, &job.view);
    for step in 1..=job.budget.max_steps {
        let reply = match agent.ask(conversation, job, step) {
            Ok(reply) => reply,
            Err(error) => return error.downcast().map(|Exhausted(why)| Ending::Stopped(why)),
        };
        if conversation.is_fresh() {
            watchdog.forget_calls();
        }
        let alert = match reply.finish {
            Finish::Refused => return Ok(Ending::Stopped("the model refused to go on".into())),
            Finish::CutOff => {
                conversation.record(Turn { text: reply.turn.text, ..Turn::default() }, Vec::new());
                conversation.tell(CUT_OFF);
                watchdog.after_cut_off()
            }
            Finish::Complete if reply.turn.calls.is_empty() => {
                let objection = agent.finish(job, &reply.turn.text);
                conversation.record(reply.turn, Vec::new());
                let Some(objection) = objection? else { return Ok(Ending::Done) };
                conversation.tell_failure(&agent.window, &objection);
                watchdog.after_objection(&job.view)
            }
            Finish::Complete => {
                let calls = &reply.turn.calls;
                let results = agent.toolbox.call(&mut job.view, job.verifier.as_mut(), calls)?;
                let alert = watchdog.after_calls(&job.view, calls, &results);
                conversation.record(reply.turn, results);
                conversation.tell_new_instructions(&agent.window, &job.view);
                alert
            }
        };
        match alert {
            Some(Alert::Warn(warning)) => conversation.tell(&warning),
            Some(Alert::Stop(why)) => return Ok(Ending::Stopped(why)),
            None => {}
        }
    }
    Ok(Ending::Stopped(job.budget.out_of_steps()))
}

impl Agent {
    pub fn new(job: &Job, model: Arc<dyn Model>, access: Access) -> Result<Self> {
        let system = match access {
            Access::ReadOnly => include_str!("prompts/reader.md"),
            Access::ReadWrite => include_str!("prompts/editor.md"),
        };
        let toolbox = Toolbox::new(job.shadow.clone(), access)?;
        let settings = &job.shadow.config.settings;
        let window = Window::new(settings, model.window(job.reporter()), system, toolbox.specs())?;
        Ok(Self { model, toolbox, window, system, access })
    }

    fn ask(&mut self, conversation: &mut Conversation, job: &Job, step: u32) -> Result<Reply> {
        let mut overflows = 0;
        loop {
            if overflows > 0 || !self.window.fits(conversation.messages()) {
                compaction::compact(self, conversation, job)?;
            }
            job.reporter().emit(Event::ModelAsked { model: self.model.name().to_owned(), step });
            let request = Request {
                system: self.system,
                messages: conversation.messages(),
                tools: self.toolbox.specs(),
                max_output_tokens: self.window.output_tokens(),
            };
            match job.budget.request(job.reporter(), &*self.model, &request) {
                Ok(reply) => {
                    self.window.learn(conversation.messages(), reply.usage.input_tokens);
                    let (text, usage) = (reply.turn.text.clone(), reply.usage);
                    job.reporter().emit(Event::ModelReplied { text, usage });
                    return Ok(reply);
                }
                Err(error) => match error.downcast_ref::<Overflow>() {
                    Some(overflow) if overflows < 2 => {
                        self.window.shrink(conversation.messages(), overflow.window)?;
                    }
                    _ => return Err(error),
                },
            }
            overflows += 1;
        }
    }

    /// What stands in the way of finishing: a hook's reason, or a failing check.
    fn finish(&mut self, job: &mut Job, answer: &str) -> Result<Option<String>> {
        let hook_reason = self.toolbox.before_finish(&job.view, answer)?;
        job.is_held_back = hook_reason.is_some();
        match self.access {
            _ if hook_reason.is_some() => Ok(hook_reason),
            Access::ReadWrite => job.judge(),
            Access::ReadOnly if answer.trim().is_empty() => {
                Ok(Some("Your reply was empty. Give the answer.".to_owned()))
            }
            Access::ReadOnly => Ok(None),
        }
    }
}
