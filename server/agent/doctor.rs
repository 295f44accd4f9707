//! Tries each part of a set-up for real, and says what to do about any that fails.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::models::{HOW_TO_NAME_A_MODEL, Models};
use super::role::Role;
use super::window::Window;
use crate::config::{Config, Mode};
use crate::model::{Message, Model, NoTools, Request, ToolSpec};
use crate::run::{Buffers, Reporter};
use crate::shadow::{Kind, Sandbox, Shadow, View};
use crate::verify;

const PROBE_OUTPUT_TOKENS: u32 = 256;

#[derive(Serialize)]
pub struct Finding {
    pub topic: &'static str,
    pub health: Health,
    pub text: String,
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Fine,
    /// Rein works, with less.
    Limited,
    Broken,
}

impl Finding {
    fn fine(topic: &'static str, text: impl Into<String>) -> Self {
        Self { topic, health: Health::Fine, text: text.into(), remedy: None }
    }

    fn limited(topic: &'static str, text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { health: Health::Limited, remedy: Some(remedy.into()), ..Self::fine(topic, text) }
    }

    /// Rein's errors carry their own remedies.
    fn broken(topic: &'static str, error: &anyhow::Error) -> Self {
        Self { health: Health::Broken, ..Self::fine(topic, format!("{error:#}")) }
    }
}

/// `folder` is relative to the root.
pub fn examine(config: &Arc<Config>, folder: &Path, reporter: &Reporter) -> Result<Vec<Finding>> {
    let mut findings = settings(config)?;
    match Models::new(config) {
        Ok(Some(models)) => findings.extend(models.all().into_iter().map(|model| {
            reporter.status(format!("Trying {}", model.name()));
            try_model(config, reporter, &**model)
                .unwrap_or_else(|error| Finding::broken("model", &error))
        })),
        Ok(None) => findings.push(Finding::limited(
            "model",
            "none is named, so there are only quick fixes",
            HOW_TO_NAME_A_MODEL,
        )),
        Err(error) => findings.push(Finding::broken("model", &error)),
    }
    let shadow = Shadow::open(config.clone(), reporter.clone())?;
    findings.push(isolation(&shadow).unwrap_or_else(|error| Finding::broken("shadow", &error)));
    findings.extend(checks(&shadow, folder));
    reporter.ensure_running()?;
    Ok(findings)
}

fn settings(config: &Config) -> Result<Vec<Finding>> {
    let trust = if config.is_trusted { "trusted" } else { "not trusted" };
    let mut findings =
        vec![Finding::fine("project", format!("{}, {trust}", config.root.display()))];
    let values = serde_json::to_value(&config.settings)?;
    for (key, origin) in &config.origins {
        // A table may hold a secret, and so may an address.
        let is_plain = !values[key].is_object() && !values[key].is_array() && key != "base_url";
        let value = if is_plain { format!(" = {}", values[key]) } else { String::new() };
        findings.push(Finding::fine("setting", format!("{key}{value}, from {origin}")));
    }
    let file = crate::config::folders::user_settings_file()?;
    findings.push(Finding::fine(
        "setting",
        format!("all others are defaults; yours go in {}", file.display()),
    ));
    let ignored =
        |notice: &String| Finding { health: Health::Limited, ..Finding::fine("setting", notice) };
    findings.extend(config.notices.iter().map(ignored));
    Ok(findings)
}

fn try_model(config: &Config, reporter: &Reporter, model: &dyn Model) -> Result<Finding> {
    let (name, tokens) = (model.name(), model.window(reporter));
    let wants_tools = config.settings.mode_of(name) != Mode::Rewrite;
    let tool = ToolSpec {
        name: "read_file".into(),
        description: "Read a file.".into(),
        parameters: json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}),
    };
    let window = Window::new(&config.settings, tokens, Role::Editor.system_prompt(), &[])?;
    let ask = |tools: &[ToolSpec]| {
        let text = if tools.is_empty() { "Say: ready." } else { "Read the file notes.txt." };
        let messages = &[Message::User { text: text.into() }];
        let max_output_tokens = window.output_tokens().min(PROBE_OUTPUT_TOKENS);
        model.reply(reporter, &Request { system: "Be brief.", messages, tools, max_output_tokens })
    };
    let started = Instant::now();
    let reply = match ask(if wants_tools { std::slice::from_ref(&tool) } else { &[] }) {
        Err(error) if error.is::<NoTools>() => ask(&[])?,
        reply => reply?,
    };
    let seconds = started.elapsed().as_secs_f64();
    let text = format!("{name} answers in {seconds:.1} s, with a window of {tokens} tokens");
    Ok(match (wants_tools, reply.turn.calls.is_empty()) {
        (false, _) => Finding::fine("model", text),
        (true, false) => Finding::fine("model", text + ", and calls tools"),
        (true, true) => Finding::limited(
            "model",
            text + ", but called no tool",
            "turn on tool calls in its server, or set `mode = \"rewrite\"`",
        ),
    })
}

fn isolation(shadow: &Shadow) -> Result<Finding> {
    let isolation = shadow.isolation()?;
    let text = isolation.to_string();
    let allow =
        "on Linux, allow unprivileged user namespaces, and unset REIN_SANDBOX and REIN_SHADOW";
    Ok(match (isolation.sandbox, isolation.kind) {
        (Sandbox::Namespaces, Kind::Overlay) => Finding::fine("shadow", text),
        (Sandbox::Namespaces, Kind::Copy) => {
            let remedy = "an overlay is faster; it takes Linux 5.12, files that you own, and REIN_SHADOW unset";
            Finding::limited("shadow", text, remedy)
        }
        (Sandbox::None, _) if !shadow.config.is_trusted => {
            let remedy = format!("no check runs until `rein trust`; or, {allow}");
            Finding { health: Health::Broken, ..Finding::limited("shadow", text, remedy) }
        }
        (Sandbox::Landlock | Sandbox::None, _) => Finding::limited("shadow", text, allow),
    })
}

fn checks(shadow: &Shadow, folder: &Path) -> Vec<Finding> {
    let view = View::new(&shadow.config.root, Buffers::new());
    let describe = |tool: verify::Tool| match tool.path {
        Some(path) => {
            Finding::fine("tool", format!("{} ({}) is {}", tool.name, tool.purpose, path.display()))
        }
        None => Finding {
            health: if tool.is_needed { Health::Broken } else { Health::Limited },
            ..Finding::limited(
                "tool",
                format!("{} ({}) is not installed", tool.name, tool.purpose),
                tool.remedy,
            )
        },
    };
    let mut findings: Vec<_> = verify::tools(shadow, &view).into_iter().map(describe).collect();
    match verify::commands(shadow, &view, folder) {
        Ok(commands) if commands.is_empty() => findings.push(Finding::limited(
            "check",
            "none was found, so nothing here can be verified",
            "add a `[[check]]` to .rein.toml and run `rein trust`, or pass `--check CMD`",
        )),
        Ok(commands) => findings.extend(commands.into_iter().map(|it| Finding::fine("check", it))),
        Err(error) => findings.push(Finding::broken("check", &error)),
    }
    findings
}
