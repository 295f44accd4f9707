//! Passes a run's events to the client as updates, and its questions as requests for permission.

use std::collections::VecDeque;
use std::path::PathBuf;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::client::{Channel, Choice, as_content, code_block, status};
use crate::run::{Answer, Event, Question, Reporter, Watcher};
use crate::text::{clip, cut};

const MAX_OUTPUT_BYTES: usize = 4000;
const YES_OR_NO: [Choice; 2] = [("yes", "Yes", "allow_once"), ("no", "No", "reject_once")];

pub struct Progress {
    channel: Channel,
    root: PathBuf,
    /// The calls that have begun, each under its tool's name or its check's command.
    open_calls: Mutex<VecDeque<(String, Value)>>,
    /// The steps of the plan that the user has approved.
    plan: Mutex<Vec<String>>,
}

impl Progress {
    pub fn new(channel: Channel, root: PathBuf) -> Self {
        Self { channel, root, open_calls: Mutex::default(), plan: Mutex::default() }
    }

    /// Rein cannot tell a plan's steps apart, so they all count as done once the change is verified.
    pub fn end_turn(&self, is_verified: bool) {
        self.open_calls
            .lock()
            .drain(..)
            .for_each(|(_, call)| self.channel.end_call(&call, false, None));
        let steps = std::mem::take(&mut *self.plan.lock());
        if !steps.is_empty() {
            self.show_plan(&steps, if is_verified { "completed" } else { "pending" });
        }
    }

    fn begin(&self, key: &str, mut call: Value) {
        call["status"] = "in_progress".into();
        let call = self.channel.begin_call(call);
        self.open_calls.lock().push_back((key.to_owned(), call));
    }

    /// Returns whether such a call had begun.
    fn end(&self, key: &str, succeeded: bool, output: &str) -> bool {
        let mut open = self.open_calls.lock();
        let call = open.iter().position(|it| it.0 == key).and_then(|index| open.remove(index));
        call.inspect(|(_, call)| {
            self.channel.end_call(call, succeeded, Some(&clip(output, MAX_OUTPUT_BYTES)))
        })
        .is_some()
    }

    fn show_plan(&self, steps: &[String], status: &str) {
        let entries = steps
            .iter()
            .map(|step| json!({"content": step, "priority": "medium", "status": status}));
        self.channel.update("plan", json!({"entries": Vec::from_iter(entries)}));
    }

    fn put(
        &self,
        reporter: &Reporter,
        title: &str,
        text: &str,
        choices: &[Choice],
    ) -> Option<String> {
        let content = [as_content(&code_block(text))];
        let call = json!({"title": cut(title, 200), "kind": "other", "status": "pending", "content": content});
        let call = self.channel.begin_call(call);
        let choice =
            self.channel.ask(reporter, &call, choices).ok().flatten().filter(|it| it != "no");
        self.channel.end_call(&call, choice.is_some(), None);
        choice
    }
}

impl Watcher for Progress {
    fn on_event(&self, event: &Event) {
        let (title, succeeded) = (event.headline().unwrap_or_default(), !event.is_failure());
        match event {
            Event::ModelText { text } => self.channel.stream(text),
            Event::ModelReplied { text, .. } if !text.is_empty() => self.channel.stream("\n\n"),
            Event::Notice { text } => self.channel.say(&code_block(text)),
            Event::ToolStarted { name, subject } => {
                // An edit in the shadow is no edit of the user's file, which a client would mark as changed.
                let mut call = json!({"title": title, "kind": kind_of_tool(name)});
                if name == "read_file" {
                    call["locations"] =
                        json!([{"path": self.root.join(subject).to_string_lossy()}]);
                }
                self.begin(name, call);
            }
            Event::ToolFinished { name, output, .. } => _ = self.end(name, succeeded, output),
            Event::CheckStarted { command, .. } => {
                self.begin(command, json!({"title": title, "kind": "execute"}))
            }
            Event::CheckFinished { result, .. } => {
                if !self.end(&result.command, succeeded, &title) {
                    step(&self.channel, "execute", &title, succeeded, "");
                }
            }
            Event::AgentActed { kind, output, .. } => {
                let kind = ["read", "search", "execute", "fetch", "think"]
                    .into_iter()
                    .find(|it| it == kind);
                step(&self.channel, kind.unwrap_or("other"), &title, succeeded, output);
            }
            Event::QuickFixTried { .. }
            | Event::Retrying { .. }
            | Event::Withdrawn { .. }
            | Event::Reproduced { .. }
            | Event::Reconsidering => step(&self.channel, "other", &title, succeeded, ""),
            Event::Status { .. }
            | Event::ModelAsked { .. }
            | Event::ModelReplied { .. }
            | Event::Preview { .. } => {}
        }
    }

    fn ask(&self, reporter: &Reporter, question: &Question) -> Option<Answer> {
        match question {
            Question::Approve { text } => {
                (self.put(reporter, text, text, &YES_OR_NO)? == "yes").then_some(Answer::Yes)
            }
            Question::Plan { text } => {
                let steps = steps_of(text);
                self.show_plan(&steps, "pending");
                self.put(reporter, "Continue with this plan?", text, &YES_OR_NO)
                    .filter(|it| it == "yes")?;
                self.show_plan(&steps, "in_progress");
                *self.plan.lock() = steps;
                Some(Answer::Yes)
            }
            Question::Choose { text, options } => {
                let ids = Vec::from_iter((0..options.len()).map(|it| it.to_string()));
                let choices = ids
                    .iter()
                    .zip(options)
                    .map(|(id, it)| (id.as_str(), it.as_str(), "allow_once"));
                let choices = Vec::from_iter(choices.chain([(
                    "no",
                    "Answer later, in a message",
                    "reject_once",
                )]));
                let chosen =
                    self.put(reporter, &format!("The model asks: {text}"), text, &choices)?;
                options.get(chosen.parse::<usize>().ok()?).cloned().map(Answer::Text)
            }
        }
    }
}

/// A tool call that has ended already.
pub fn step(channel: &Channel, kind: &str, title: &str, succeeded: bool, output: &str) {
    let content = Vec::from_iter((!output.is_empty()).then(|| as_content(&code_block(output))));
    channel.begin_call(
        json!({"title": title, "kind": kind, "status": status(succeeded), "content": content}),
    );
}

fn kind_of_tool(name: &str) -> &'static str {
    match name {
        "read_file" | "read_output" | "list_dir" => "read",
        "search" | "find_symbol" | "find_references" | "explore" => "search",
        "run_command" => "execute",
        "web_fetch" | "web_search" => "fetch",
        "task_notes" => "think",
        _ => "other",
    }
}

/// A plan's list items, or its lines if it has none.
fn steps_of(plan: &str) -> Vec<String> {
    let lines = plan.lines().map(str::trim).filter(|it| !it.is_empty());
    let items = lines.clone().filter_map(|line| {
        let rest = line.trim_start_matches(|it: char| it.is_ascii_digit());
        Some(rest.strip_prefix(['.', ')', '-', '*'])?.strip_prefix(' ')?.trim().to_owned())
    });
    Some(Vec::from_iter(items))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| lines.map(str::to_owned).collect())
}
