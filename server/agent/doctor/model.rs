//! One request, to see that a model answers and calls tools.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::finding::Finding;
use crate::agent::external::Agent;
use crate::agent::role::Role;
use crate::agent::window::Window;
use crate::config::{Config, Mode};
use crate::model::{Finish, Message, Model, NoTools, Request, ToolSpec};
use crate::run::{Buffers, Reporter};
use crate::shadow::{Shadow, View};
use crate::tools::recover_calls;

pub const ASKS_FOR_A_CALL: &str = "Read the file notes.txt.";

pub fn read_file() -> ToolSpec {
    ToolSpec {
        name: "read_file".into(),
        description: "Read a file.".into(),
        parameters: json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}),
    }
}

/// As many as a run allows, since a model's thinking counts against them.
pub fn output_tokens(config: &Config, reporter: &Reporter, model: &dyn Model) -> Result<u32> {
    let window =
        Window::new(&config.settings, model.facts(reporter), Role::Editor.system_prompt(), &[])?;
    Ok(window.output_tokens())
}

/// No prompt is sent, so this costs nothing.
pub fn try_agent(shadow: &Shadow, name: &str) -> Result<Finding> {
    let (agent, started) = (Agent::new(&shadow.config.settings, name)?, Instant::now());
    let reach = agent.try_out(shadow, &View::new(&shadow.config.root, Buffers::new()))?;
    let seconds = started.elapsed().as_secs_f64();
    Ok(Finding::fine("agent", format!("{name} opens a session in {seconds:.1} s; it {reach}")))
}

pub fn try_model(config: &Config, reporter: &Reporter, model: &dyn Model) -> Result<Finding> {
    let (name, tokens) = (model.name(), model.facts(reporter).window);
    let (wants_tools, tools) = (config.settings.mode_of(name) != Mode::Rewrite, [read_file()]);
    let max_output_tokens = output_tokens(config, reporter, model)?;
    let ask = |tools: &[ToolSpec]| {
        let messages =
            &[Message::user(if tools.is_empty() { "Say: ready." } else { ASKS_FOR_A_CALL })];
        model.reply(reporter, &Request { system: "Be brief.", messages, tools, max_output_tokens })
    };
    let started = Instant::now();
    let reply = match ask(if wants_tools { &tools } else { &[] }) {
        Err(error) if error.is::<NoTools>() => ask(&[])?,
        reply => reply?,
    };
    let seconds = started.elapsed().as_secs_f64();
    let text =
        format!("{name} answers in {seconds:.1} s, with a context window of {tokens} tokens");
    let has_called =
        !reply.turn.calls.is_empty() || !recover_calls(&tools, &reply.turn.text).is_empty();
    Ok(match reply.finish {
        Finish::CutOff => Finding::limited(
            "model",
            format!("{text}, but used up its {max_output_tokens} tokens of output"),
            "raise `max_output_tokens`, or lower `provider.reasoning_effort`",
        ),
        Finish::Refused => Finding::limited(
            "model",
            format!("{text}, but refused: {}", reply.turn.text),
            "check your account's content filters at the provider",
        ),
        Finish::Complete if !wants_tools => Finding::fine("model", text),
        Finish::Complete if has_called => Finding::fine("model", text + ", and calls tools"),
        Finish::Complete | Finish::Final => Finding::limited(
            "model",
            text + ", but called no tool",
            "turn on tool calls in its server, or set `mode = \"rewrite\"`",
        ),
    })
}
