//! Sends a run's requests and runs its tool calls, within the model's window.

use anyhow::Result;

use super::budget::Exhausted;
use super::compaction;
use super::run::Run;
use super::window::{Share, Window};
use crate::config::Mode;
use crate::model::{Finish, Message, Overflow, Reply, Request, ToolCall, ToolResult, ToolSpec};
use crate::run::Event;
use crate::text;
use crate::tools::{self, Tool, Toolbox, Workspace};

const MAX_REFUSAL_CHARACTERS: usize = 400;
const BYTES_PER_TOKEN: usize = 3;
/// Less would not hold one line and the hint on how to read the next.
const MIN_RESULT_BYTES: usize = 600;

/// How a model's work ended.
pub enum Ending {
    /// The model finished, and nothing is left to tell it.
    Done,
    /// The text says why.
    Stopped(String),
    /// The model was told what is wrong, and changed nothing more.
    Idle,
    /// The model says, in these words, that it cannot go on.
    Declined(String),
}

impl Ending {
    /// Why the model did not finish, if it did not.
    pub fn fault(self) -> Option<String> {
        match self {
            Self::Done => None,
            Self::Stopped(why) | Self::Declined(why) => Some(why),
            Self::Idle => Some("stopped because the model made no further change".to_owned()),
        }
    }

    /// `why` is the model's or its provider's, and may be empty.
    pub fn refused(why: &str) -> Self {
        let why = Vec::from_iter(why.split_whitespace()).join(" ");
        let colon = if why.is_empty() { "" } else { ": " };
        Self::Stopped(format!(
            "the model refused to go on{colon}{}",
            text::cut(why.trim_end_matches('.'), MAX_REFUSAL_CHARACTERS)
        ))
    }

    /// A limit stops the model. Any other error ends the run.
    pub fn at_limit(error: anyhow::Error) -> Result<Self> {
        error.downcast().map(|Exhausted(why)| Self::Stopped(why))
    }
}

pub struct Client {
    pub window: Window,
    toolbox: Toolbox,
    /// The tools that a request lists. Rewrite mode has none.
    offered: Vec<ToolSpec>,
}

impl Client {
    pub fn new(run: &Run, extra_tool: Option<Tool>) -> Result<Self> {
        let toolbox = Toolbox::new(&run.workspace(), run.role.access(), extra_tool)?;
        let offered = if run.mode == Some(Mode::Rewrite) { Vec::new() } else { toolbox.specs() };
        // A replay must shorten and compact where the run did, whatever prompt and tools that had.
        let recorded = run.recorder.next_recorded_prompt().filter(|it| !it.tools.is_empty());
        let (system, tools) = match &recorded {
            Some(prompt) => (prompt.system.as_str(), &prompt.tools),
            None => (run.role.system_prompt(), &offered),
        };
        let window =
            Window::new(&run.config.settings, run.model()?.facts(&run.reporter), system, tools)?;
        Ok(Self { window, toolbox, offered })
    }

    /// Sends the conversation, which is compacted first if it is too long.
    pub fn ask(&mut self, run: &mut Run, step: u32) -> Result<Reply> {
        let mut overflows = 0;
        let mut reply = loop {
            if overflows > 0 || !self.window.fits(run.conversation.messages()) {
                compaction::compact(run, &self.window)?;
            }
            let messages = run.conversation.messages();
            let error = match self.request(run, run.role.system_prompt(), messages, step) {
                Ok(reply) => break reply,
                Err(error) => error,
            };
            match error.downcast_ref::<Overflow>() {
                Some(overflow) if overflows < 2 => self.window.shrink(messages, overflow.window)?,
                _ => return Err(error),
            }
            overflows += 1;
        };
        self.window.learn(run.conversation.messages(), reply.usage.input_tokens);
        if reply.turn.calls.is_empty() && reply.finish == Finish::Complete {
            reply.turn.calls = tools::recover_calls(&self.toolbox.specs(), &reply.turn.text);
        }
        Ok(reply)
    }

    pub fn request(
        &self,
        run: &Run,
        system: &str,
        messages: &[Message],
        step: u32,
    ) -> Result<Reply> {
        let (model, max_output_tokens) = (run.model()?, self.window.output_tokens());
        run.reporter.emit(Event::ModelAsked { model: model.name().to_owned(), step });
        let request = Request { system, messages, tools: &self.offered, max_output_tokens };
        let reply = run.request(&*model, &request)?;
        run.reporter
            .emit(Event::ModelReplied { text: reply.turn.text.clone(), usage: reply.usage });
        Ok(reply)
    }

    pub fn call_tools(&self, run: &mut Run, calls: &[ToolCall]) -> Result<Vec<ToolResult>> {
        // Where many results come at once, they must still fit beside the rest of the request.
        let tokens =
            self.window.share(Share::Output).min(self.window.room() / 2 / calls.len().max(1));
        let max_bytes = (tokens * BYTES_PER_TOKEN).max(MIN_RESULT_BYTES);
        let mut workspace = Workspace { max_bytes, ..run.workspace() };
        let results = run.recorder.call_tools(calls, &run.tool_memory, |calls| {
            tools::run_calls(&self.toolbox, &mut workspace, run.checks.verifier.as_mut(), calls)
        });
        (run.view, run.conversation.notes) = (workspace.view, workspace.notes);
        results
    }
}
