//! Gives a run the replies and the answers that a journal holds.
//!
//! A resumed run takes one only for the very request that it was given to. A replay takes them all
//! in turn, and notes where today's run differs.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use super::compare::{first_difference, text_of};
use super::history::{Exchange, History, Prompt, Recording};
use crate::agent::budget::Exhausted;
use crate::journal::Fault;
use crate::model::{Message, NoTools, Overflow, Reply, ToolCall, ToolResult, ToolSpec};
use crate::run::{Answer, Cancelled, Event, Question, Reporter, Usage, UserMessage, Watcher};
use crate::tools::output_id;

#[derive(Default)]
pub struct Playback {
    purpose: Purpose,
    /// The tools that the run had and that a replay must not reach: the web's, and MCP servers'.
    external_tools: Vec<ToolSpec>,
    left: Mutex<Recording>,
    differences: Mutex<Vec<Difference>>,
    /// Today's id for each lane's recorded output id. They differ where lanes ran in another order.
    output_ids: Mutex<HashMap<(String, usize), usize>>,
    /// The round's last step.
    end: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Purpose {
    #[default]
    Resume,
    Replay,
    /// The round was cancelled or killed, so its recording is expected to run out.
    ReplayUntilCut,
}

#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    pub step: u32,
    pub what: String,
    pub recorded: String,
    pub replayed: String,
}

impl Playback {
    pub fn for_resume(history: &History) -> Self {
        let mut left = history.since_checkpoint.clone();
        left.exchanges.retain(|exchange| exchange.reply.is_ok());
        // What needed approval happens again, so it is asked again. So is what got no answer.
        left.answers.retain(|it| !matches!(it, (Question::Approve { .. }, _) | (_, Answer::No)));
        Self { left: Mutex::new(left), ..Self::default() }
    }

    pub fn for_replay(history: &History, was_cut: bool) -> Self {
        let is_external =
            |tool: &&ToolSpec| tool.name.starts_with("web_") || tool.name.contains("__");
        Self {
            purpose: if was_cut { Purpose::ReplayUntilCut } else { Purpose::Replay },
            external_tools: history.tools.values().filter(is_external).cloned().collect(),
            left: Mutex::new(history.this_round.clone()),
            end: history.steps,
            ..Self::default()
        }
    }

    /// In a replay, the prompt of the lane's next request.
    pub fn next_prompt(&self, lane: &str) -> Option<Arc<Prompt>> {
        let left = self.left.lock();
        let next = left.exchanges.iter().find(|it| it.lane == lane)?;
        (self.purpose != Purpose::Resume).then(|| next.prompt.clone())
    }

    pub fn has_reply(&self, lane: &str) -> bool {
        self.left.lock().exchanges.iter().any(|it| it.lane == lane)
    }

    /// What the user typed before the lane's next request.
    pub fn interjections(&self, lane: &str, is_at_finish: bool) -> Vec<UserMessage> {
        let left = &mut *self.left.lock();
        let next_step = left.exchanges.iter().find(|it| it.lane == lane).map_or(0, |it| it.step);
        let due = left
            .interjections
            .extract_if(.., |it| it.after_step < next_step && it.is_at_finish == is_at_finish);
        due.map(|it| it.message).collect()
    }

    /// The last message of the lane's next request.
    pub fn next_told(&self, lane: &str) -> Option<String> {
        let left = self.left.lock();
        Some(text_of(left.exchanges.iter().find(|it| it.lane == lane)?.messages.last()?).to_owned())
    }

    pub fn reply(&self, lane: &str, messages: &[Message]) -> Option<Result<Reply>> {
        let exchanges = &mut self.left.lock().exchanges;
        let same =
            exchanges.iter().position(|it| it.lane == lane && compare(it, messages).is_none());
        if self.purpose == Purpose::Resume {
            let reply = exchanges.remove(same?).reply.ok()?;
            // With `requests: 0` it counts against no limit and in no total.
            return Some(Ok(Reply { usage: Usage { requests: 0, ..reply.usage }, ..reply }));
        }
        let Some(index) = same.or_else(|| exchanges.iter().position(|it| it.lane == lane)) else {
            if self.purpose == Purpose::ReplayUntilCut {
                return Some(Err(Cancelled.into()));
            }
            let told = messages.last().map(text_of).unwrap_or_default();
            self.note(
                self.end,
                "the replay makes a model request that was not recorded",
                ("", told),
            );
            return Some(Err(Exhausted("the recording has no further reply".to_owned()).into()));
        };
        let exchange = exchanges.remove(index);
        if let Some(lines) = compare(&exchange, messages) {
            self.note(exchange.step, "the prompt differs from the recorded one", lines);
        }
        Some(exchange.reply.map_err(|fault| match fault {
            Fault::Overflow { message, window } => Overflow { window, message }.into(),
            Fault::NoTools { message } => NoTools { message }.into(),
            Fault::Limit { message } => Exhausted(message).into(),
            Fault::Other { message } => anyhow!(message),
        }))
    }

    /// Runs the calls that stay on this machine, and compares what they give with the recording.
    /// The conversation gets the recorded results, so that it grows and is compacted as it was.
    pub fn call_tools(
        &self,
        lane: &str,
        calls: &[ToolCall],
        run: impl FnOnce(&[ToolCall]) -> Result<Vec<ToolResult>>,
    ) -> Result<Vec<ToolResult>> {
        let is_local = |call: &&ToolCall| self.external_tools.iter().all(|it| it.name != call.name);
        let local = calls.iter().filter(is_local).map(|call| self.with_todays_id(lane, call));
        let mut todays = run(&Vec::from_iter(local))?.into_iter();
        let left = &mut self.left.lock().calls;
        let answer = |call: &ToolCall| {
            let today = is_local(&call).then(|| todays.next()).flatten();
            let (call_id, name) = (call.id.clone(), call.name.clone());
            let index = left.iter().position(|it| {
                it.lane == lane && it.name == name && it.arguments == call.arguments
            });
            let Some(recorded) = index.map(|index| left.remove(index)) else {
                let text = "The recording has no result for this call.".to_owned();
                return today.unwrap_or(ToolResult { call_id, name, text, is_error: true });
            };
            let todays_id = today.as_ref().and_then(|it| output_id(&it.text));
            if let Some((id, todays_id)) = output_id(&recorded.output).zip(todays_id) {
                self.output_ids.lock().insert((lane.to_owned(), id), todays_id);
            }
            if let Some(today) = today
                && !differs_by_quick_errors(&name, &recorded.output, &today.text)
                && let Some(lines) = first_difference(&recorded.output, &today.text)
            {
                self.note(recorded.step, &format!("{name} returns a different result"), lines);
            }
            ToolResult { call_id, name, text: recorded.output, is_error: recorded.is_error }
        };
        Ok(calls.iter().map(answer).collect())
    }

    fn with_todays_id(&self, lane: &str, call: &ToolCall) -> ToolCall {
        let mut arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let id = arguments["id"].as_u64().filter(|_| call.name == "read_output");
        let ids = self.output_ids.lock();
        let Some(&id) = id.and_then(|id| ids.get(&(lane.to_owned(), id as usize))) else {
            return call.clone();
        };
        arguments["id"] = id.into();
        ToolCall { arguments: arguments.to_string(), ..call.clone() }
    }

    /// The earliest difference, once the round has been played.
    pub fn first_difference(&self) -> Option<Difference> {
        if let Some(unused) = self.left.lock().exchanges.first()
            && self.purpose == Purpose::Replay
        {
            let told = unused.messages.last().map(|it| text_of(it)).unwrap_or_default();
            self.note(
                unused.step,
                "the replay ends before making this recorded request",
                (told, ""),
            );
        }
        self.differences.lock().iter().min_by_key(|it| it.step).cloned()
    }

    fn note(&self, step: u32, what: &str, (recorded, replayed): (&str, &str)) {
        let [what, recorded, replayed] = [what, recorded, replayed].map(str::to_owned);
        self.differences.lock().push(Difference { step, what, recorded, replayed });
    }
}

impl Watcher for Playback {
    fn on_event(&self, _: &Event) {}

    fn ask(&self, _: &Reporter, question: &Question) -> Option<Answer> {
        let answers = &mut self.left.lock().answers;
        let index = answers.iter().position(|(asked, _)| asked == question);
        let answer = index.map(|index| answers.remove(index).1);
        answer.or((self.purpose != Purpose::Resume).then_some(Answer::No))
    }
}

fn compare<'a>(exchange: &'a Exchange, messages: &'a [Message]) -> Option<(&'a str, &'a str)> {
    (0..exchange.messages.len().max(messages.len())).find_map(|index| {
        let recorded = exchange.messages.get(index).map_or("(nothing)", |it| text_of(it));
        first_difference(recorded, messages.get(index).map_or("(nothing)", text_of))
    })
}

/// An edit's result ends with the compiler's errors only while the checks are quick.
fn differs_by_quick_errors(tool: &str, one: &str, other: &str) -> bool {
    let rest = one.strip_prefix(other).or(other.strip_prefix(one));
    matches!(tool, "edit_file" | "write_file" | "delete_file" | "run_command")
        && rest.is_some_and(|rest| rest.starts_with('\n'))
}
