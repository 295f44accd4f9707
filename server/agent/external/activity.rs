//! Turns what an agent reports while it works into the run's events and questions.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::run::{Event, Reporter, Usage};
use crate::text::{clip, cut};

/// These stop an agent that reports without end.
const MAX_UPDATES: usize = 1_000_000;
const MAX_CALLS: usize = 5000;
const MAX_TEXT_MIB: usize = 4;
const MAX_OUTPUT_BYTES: usize = 2000;

pub struct Activity<'a> {
    /// What the agent has said since its last tool call.
    pub words: String,
    name: &'a str,
    reporter: &'a Reporter,
    /// Redacts the agent's text, and gives its paths as the user knows them.
    clean: &'a dyn Fn(&str) -> String,
    /// An update holds only the fields of a call that have changed.
    calls: HashMap<String, Call>,
    updates: usize,
}

#[derive(Default)]
struct Call {
    kind: String,
    title: String,
    command: String,
    output: String,
    is_announced: bool,
    has_ended: bool,
}

impl<'a> Activity<'a> {
    pub fn new(name: &'a str, reporter: &'a Reporter, clean: &'a dyn Fn(&str) -> String) -> Self {
        Self { words: String::new(), name, reporter, clean, calls: HashMap::new(), updates: 0 }
    }

    pub fn update(&mut self, update: &Value) -> Result<()> {
        self.updates += 1;
        ensure!(self.updates <= MAX_UPDATES, "it sent over {MAX_UPDATES} updates in one round");
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => {
                let text = update["content"]["text"].as_str().unwrap_or_default();
                self.words += text;
                ensure!(
                    self.words.len() <= MAX_TEXT_MIB << 20,
                    "its reply is over {MAX_TEXT_MIB} MiB"
                );
                self.reporter.emit(Event::ModelText { text: (self.clean)(text) });
            }
            "tool_call" | "tool_call_update" => self.update_call(update)?,
            "notice" => {
                let title = cut(&(self.clean)(update["title"].as_str().unwrap_or_default()), 300);
                self.reporter.status(format!("{}: {title}", self.name));
            }
            "plan" => {
                let mut entries = update["entries"].as_array().into_iter().flatten();
                let current = entries.find(|it| it["status"] == "in_progress");
                let step = current.and_then(|it| it["content"].as_str());
                step.inspect(|it| self.reporter.status(cut(&(self.clean)(it), 160)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the `outcome` of the request. An answer for this one call is preferred, since a
    /// standing one would go into the agent's settings.
    pub fn ask_permission(&mut self, params: &Value) -> Result<Value> {
        let (name, reporter) = (self.name, self.reporter);
        let Call { title, command, .. } = self.call(&params["toolCall"])?;
        let details =
            if title.contains(&*command) { String::new() } else { format!("\n{command}") };
        let is_allowed =
            reporter.approve(format!("{name} asks for permission: {title}{details}"))?;
        let answer = if is_allowed {
            "Allowed"
        } else {
            "Refused, because you did not approve it; `--yes` approves such requests"
        };
        reporter.status(format!("{answer}: {title}"));
        let kinds = if is_allowed {
            ["allow_once", "allow_always"]
        } else {
            ["reject_once", "reject_always"]
        };
        let options = params["options"].as_array().map_or(&[][..], Vec::as_slice);
        Ok(match kinds.iter().find_map(|kind| options.iter().find(|it| it["kind"] == *kind)) {
            Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
            None => json!({"outcome": "cancelled"}),
        })
    }

    fn update_call(&mut self, update: &Value) -> Result<()> {
        if update["sessionUpdate"] == "tool_call" && !self.words.is_empty() {
            let text = (self.clean)(&std::mem::take(&mut self.words));
            self.reporter.emit(Event::ModelReplied { text, usage: Usage::default() });
        }
        let reporter = self.reporter;
        let call = self.call(update)?;
        match update["status"].as_str() {
            _ if call.has_ended => {}
            Some(status @ ("completed" | "failed")) => {
                call.has_ended = true;
                let (kind, title, output) =
                    (call.kind.clone(), call.title.clone(), call.output.clone());
                reporter.emit(Event::AgentActed {
                    kind,
                    title,
                    succeeded: status == "completed",
                    output,
                });
            }
            _ if !update["rawInput"]["command"].is_null() && !call.is_announced => {
                call.is_announced = true;
                reporter.status(format!("Running {}", call.command));
            }
            _ => {}
        }
        Ok(())
    }

    /// The call that `update` is about, with what is new in it.
    fn call(&mut self, update: &Value) -> Result<&mut Call> {
        ensure!(self.calls.len() < MAX_CALLS, "it made {MAX_CALLS} tool calls in one round");
        let call = self.calls.entry(cut(&update["toolCallId"].to_string(), 200)).or_default();
        let command = match &update["rawInput"]["command"] {
            Value::Array(words) => {
                shlex::try_join(words.iter().filter_map(Value::as_str)).ok().into()
            }
            command => command.clone(),
        };
        for (field, value) in [
            (&mut call.kind, &update["kind"]),
            (&mut call.title, &update["title"]),
            (&mut call.command, &command),
            (&mut call.output, &update["content"][0]["content"]["text"]),
        ] {
            value.as_str().inspect(|text| *field = clip(&(self.clean)(text), MAX_OUTPUT_BYTES));
        }
        if call.title.is_empty() {
            "a tool call".clone_into(&mut call.title);
        }
        Ok(call)
    }
}
