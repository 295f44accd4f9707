//! The loop: ask the model, run its tools, and let the checks answer when it says that it is done.

use std::sync::Arc;

use anyhow::Result;

use super::budget::Exhausted;
use super::conversation::Conversation;
use super::job::Job;
use super::past::Progress;
use super::role::Role;
use super::watchdog::{Alert, Watchdog};
use super::window::{Share, Window};
use super::{compaction, sub_agent};
use crate::config::Mode;
use crate::model::{
    Finish, Message, Model, NoTools, Overflow, Reply, Request, ToolCall, ToolResult, Turn,
};
use crate::run::Event;
use crate::tools::{Access, Toolbox};

const BYTES_PER_TOKEN: usize = 3;
const CUT_OFF: &str = include_str!("prompts/cut_off.md");

pub struct Agent {
    pub model: Arc<dyn Model>,
    pub toolbox: Toolbox,
    pub window: Window,
    role: Role,
    mode: Mode,
}

pub enum Ending {
    /// The model finished, and nothing is left to tell it.
    Done,
    /// The text says why.
    Stopped(String),
}

pub fn take(agent: &mut Agent, conversation: &mut Conversation, job: &mut Job) -> Result<Ending> {
    let mut watchdog = Watchdog::new(&job.shadow.config.settings, &job.view);
    let (mut step, mut paid_steps) = (0, 0);
    while paid_steps < job.shared.budget.max_steps {
        step += 1;
        agent.leave_checkpoint(conversation, job)?;
        let reply = match agent.ask(conversation, job, step) {
            Ok(reply) => reply,
            Err(error) => return error.downcast().map(|Exhausted(why)| Ending::Stopped(why)),
        };
        // A reply that a resumed run takes from its journal is free.
        paid_steps += u32::from(reply.usage.requests > 0);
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
                if step == 1 && agent.has_written_code_as_text(job, &reply.turn) {
                    let message =
                        format!("{} wrote code as text, and called no tool", agent.model.name());
                    return Err(NoTools { message }.into());
                }
                let objection = agent.finish(job, &reply.turn.text);
                conversation.record(reply.turn, Vec::new());
                let Some(objection) = objection? else { return Ok(Ending::Done) };
                conversation.tell_failure(&agent.window, &objection);
                watchdog.after_objection(&job.view)
            }
            Finish::Complete => {
                let calls = &reply.turn.calls;
                let results = agent.call_tools(job, calls)?;
                let alert = watchdog.after_calls(&job.view, calls, &results);
                conversation.record(reply.turn, results);
                conversation.keep_notes(agent.toolbox.notes());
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
    Ok(Ending::Stopped(job.shared.budget.out_of_steps()))
}

impl Agent {
    pub fn new(job: &Job, model: Arc<dyn Model>, role: Role, mode: Mode) -> Result<Self> {
        let mut toolbox = Toolbox::new(job.shadow.clone(), role.access())?;
        if role != Role::SubAgent {
            toolbox.add(sub_agent::tool(job, model.clone()));
        }
        let (settings, tokens) = (&job.shadow.config.settings, model.window(job.reporter()));
        let specs = [toolbox.specs(), job.shared.recorder.absent_tools()].concat();
        let specs = if mode == Mode::Rewrite { &[] } else { &specs[..] };
        let window = Window::new(settings, tokens, role.system_prompt(), specs)?;
        Ok(Self { model, toolbox, window, role, mode })
    }

    pub fn call_tools(&mut self, job: &mut Job, calls: &[ToolCall]) -> Result<Vec<ToolResult>> {
        // Where many results come at once, they must still fit beside the rest of the request.
        let tokens =
            self.window.share(Share::Output).min(self.window.room() / 2 / calls.len().max(1));
        self.toolbox.set_max_result_bytes(tokens * BYTES_PER_TOKEN);
        job.shared.recorder.call_tools(calls, |calls| {
            self.toolbox.call(&mut job.view, job.verifier.as_mut(), calls)
        })
    }

    fn leave_checkpoint(&self, conversation: &Conversation, job: &Job) -> Result<()> {
        if !self.role.ends_the_run() || !job.shared.recorder.is_main() {
            return Ok(());
        }
        let progress = Progress {
            task: conversation.task.clone(),
            model: Some(self.model.name().to_owned()),
            mode: Some(self.mode),
            conversation: Some(conversation),
        };
        job.shared.recorder.checkpoint(&progress, &job.view)
    }

    fn ask(&mut self, conversation: &mut Conversation, job: &Job, step: u32) -> Result<Reply> {
        let mut overflows = 0;
        loop {
            if overflows > 0 || !self.window.fits(conversation.messages()) {
                compaction::compact(self, conversation, job)?;
            }
            match self.request(job, self.role.system_prompt(), conversation.messages(), step) {
                Ok(mut reply) => {
                    if reply.turn.calls.is_empty() && reply.finish == Finish::Complete {
                        self.recover_calls(&mut reply.turn);
                    }
                    self.window.learn(conversation.messages(), reply.usage.input_tokens);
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

    pub fn request(
        &self,
        job: &Job,
        system: &str,
        messages: &[Message],
        step: u32,
    ) -> Result<Reply> {
        job.reporter().emit(Event::ModelAsked { model: self.model.name().to_owned(), step });
        let tools = if self.mode == Mode::Rewrite { &[] } else { self.toolbox.specs() };
        let request =
            Request { system, messages, tools, max_output_tokens: self.window.output_tokens() };
        let reply = job.shared.request(job.reporter(), &*self.model, &request)?;
        job.reporter()
            .emit(Event::ModelReplied { text: reply.turn.text.clone(), usage: reply.usage });
        Ok(reply)
    }

    fn has_written_code_as_text(&self, job: &Job, turn: &Turn) -> bool {
        let is_untouched = job.is_quick_fix() || job.view.proposal().is_empty();
        self.mode == Mode::Auto
            && self.role == Role::Editor
            && is_untouched
            && turn.text.contains("```")
    }

    fn recover_calls(&self, turn: &mut Turn) {
        turn.calls = self.toolbox.recover_calls(&turn.text);
        if !turn.calls.is_empty() {
            // The provider's own record of the turn has no calls for the results to answer.
            turn.opaque = None;
        }
    }

    /// What stands in the way of finishing: a hook's reason, or a failing check.
    pub fn finish(&self, job: &mut Job, answer: &str) -> Result<Option<String>> {
        if self.role.ends_the_run()
            && let Some(reason) = job.consult_hooks(answer)?
        {
            return Ok(Some(reason));
        }
        match self.role.access() {
            Access::ReadWrite => job.judge(),
            Access::ReadOnly => {
                Ok(answer.trim().is_empty().then(|| "Give your answer.".to_owned()))
            }
        }
    }
}
