//! Runs the user's `[[hook]]` commands.
//!
//! Invariant: a hook runs in the real project, where nothing that the model writes can change it.
//! A hook that gives no clear answer blocks.

use std::process::Output;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::call::{Approval, Call, confirm};
use super::error::{ToolError, reject};
use super::tool::Workspace;
use super::{files, schema, wildcard};
use crate::config::{HookPoint, HookSettings, ensure_runnable};
use crate::platform::host;
use crate::run::Proposal;
use crate::shadow::View;
use crate::text;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    block: Option<String>,
    arguments: Option<Map<String, Value>>,
    ask: Option<String>,
    add: Option<String>,
}

pub fn before_tool(workspace: &Workspace, call: &mut Call) -> Result<(), ToolError> {
    for hook in hooks_at(workspace, HookPoint::BeforeTool, Some(&call.tool.spec.name)) {
        let input = json!({"tool": call.tool.spec.name, "arguments": call.arguments});
        let mut answer = run(workspace, hook, input)?;
        if let Some(arguments) = answer.arguments.take() {
            call.arguments = arguments.into();
            if let Err(ToolError::Rejected(fault)) =
                schema::validate(&call.tool.spec, &mut call.arguments)
            {
                return Err(broken(workspace, hook, &format!("gave bad arguments ({fault})")));
            }
            call.remarks.push("[A hook of the user's changed this call's arguments.]".into());
        }
        answer.attach_to(call);
    }
    Ok(())
}

/// `before` is the view as the call found it.
pub fn after_tool(workspace: &Workspace, before: &View, call: &mut Call) -> Result<(), ToolError> {
    for hook in hooks_at(workspace, HookPoint::AfterTool, Some(&call.tool.spec.name)) {
        let changes = files::changes(before, &workspace.view);
        let mut input = describe(&changes);
        input["tool"] = call.tool.spec.name.clone().into();
        input["arguments"] = call.arguments.clone();
        input["result"] = json!({"text": call.text, "is_error": call.is_error});
        match run(workspace, hook, input) {
            Err(ToolError::Rejected(reason)) if !changes.is_empty() => {
                reject!("{reason}\nThe call's changes were undone.")
            }
            answer => answer?.attach_to(call),
        }
    }
    Ok(())
}

/// Runs the `before_finish` hooks, and gives the reason if one refuses.
pub fn before_finish(workspace: &Workspace, last_words: &str) -> anyhow::Result<Option<String>> {
    let passed = hooks_at(workspace, HookPoint::BeforeFinish, None).try_for_each(|hook| {
        let mut input = describe(&workspace.view.proposal());
        input["answer"] = last_words.into();
        let answer = run(workspace, hook, input)?;
        answer.add.inspect(|text| workspace.reporter.notice(workspace.redact(text)));
        answer.ask.map_or(Ok(()), |question| confirm(workspace, &question))
    });
    match passed {
        Ok(()) => Ok(None),
        Err(ToolError::Rejected(reason)) => Ok(Some(workspace.redact(&reason))),
        Err(ToolError::Fatal(error)) => Err(error),
    }
}

fn hooks_at<'a>(
    workspace: &'a Workspace,
    point: HookPoint,
    tool: Option<&'a str>,
) -> impl Iterator<Item = &'a HookSettings> {
    workspace.config.settings.hook.iter().filter(move |HookSettings { on, tools, .. }| {
        *on == point && tool.is_none_or(|name| tools.is_empty() || wildcard::any(tools, name))
    })
}

fn run(workspace: &Workspace, hook: &HookSettings, mut input: Value) -> Result<Answer, ToolError> {
    input["on"] = json!(hook.on);
    let config = &workspace.config;
    let seconds = hook.timeout.unwrap_or(config.settings.timeout).get();
    ensure_runnable(&config.root, &hook.command)
        .map_err(|cause| broken(workspace, hook, &format!("cannot run: {cause}")))?;
    let run = host::run(host::shell(&config.root, &hook.command), format!("{input}\n"));
    let limited = async { tokio::time::timeout(Duration::from_secs(seconds), run).await };
    let answer = match workspace.reporter.wait(limited)? {
        Err(_) => Err(format!("gave no answer in {seconds} s")),
        Ok(Err(error)) => Err(format!("could not run: {error}")),
        Ok(Ok(output)) => parse(hook, &output),
    };
    let answer = answer.map_err(|fault| broken(workspace, hook, &fault))?;
    tracing::debug!(on = ?hook.on, blocks = answer.block.is_some(), "hook answered");
    if let Some(reason) = answer.block {
        reject!("Blocked by a hook of the user's: {reason}");
    }
    Ok(answer)
}

fn parse(hook: &HookSettings, output: &Output) -> Result<Answer, String> {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| text::decode(it));
    let (stdout, stderr) = (stdout.trim(), stderr.trim());
    let answer: Answer = match output.status.code() {
        Some(0) if !stdout.starts_with('{') => Answer::default(),
        Some(0) => {
            serde_json::from_str(stdout).map_err(|error| format!("gave a bad answer: {error}"))?
        }
        Some(2) => {
            let reason = if stderr.is_empty() { "it gave no reason" } else { stderr };
            Answer { block: Some(reason.into()), ..Answer::default() }
        }
        _ => return Err(format!("crashed ({}) {stderr}", output.status)),
    };
    if answer.arguments.is_some() && hook.on != HookPoint::BeforeTool {
        return Err("gave `arguments`, which only a before_tool hook can".into());
    }
    Ok(answer)
}

/// Only the user can repair a hook, so they are told too.
fn broken(workspace: &Workspace, hook: &HookSettings, fault: &str) -> ToolError {
    let text = format!("The hook `{}` {}", hook.command, fault.trim_end());
    workspace.reporter.advise(workspace.redact(&text));
    ToolError::Rejected(format!("Blocked, as a hook of the user's is broken. {text}"))
}

impl Answer {
    fn attach_to(self, call: &mut Call) {
        call.approvals.extend(self.ask.map(|question| Approval { question, grant: None }));
        call.remarks.extend(self.add);
    }
}

fn describe(proposal: &Proposal) -> Value {
    let changes = proposal
        .changes
        .iter()
        .map(|it| json!({"path": it.path.to_string_lossy(), "content": it.after}));
    json!({"changes": changes.collect::<Vec<_>>(), "diff": proposal.diff()})
}
