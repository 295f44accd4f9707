//! A `[[hook]]` of the user's.
//!
//! Invariant: it runs in the real project, where nothing that the model writes can change it. A
//! hook that gives no clear answer blocks.

use std::process::Output;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Approval, Call, Hook, Ruling, confirm};
use crate::config::{HookPoint, HookSettings, ensure_runnable};
use crate::run::Proposal;
use crate::shadow::{Shadow, View};
use crate::text;
use crate::tools::tool::reject;
use crate::tools::{ToolError, Workspace, files, host, schema, wildcard};

pub struct Script(pub HookSettings);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    block: Option<String>,
    arguments: Option<Map<String, Value>>,
    ask: Option<String>,
    add: Option<String>,
}

impl Hook for Script {
    fn before_tool(&self, workspace: &Workspace, call: &mut Call) -> Ruling {
        if !self.is_for(HookPoint::BeforeTool, call) {
            return Ok(());
        }
        let input = json!({"tool": call.tool.spec.name, "arguments": call.arguments});
        let mut answer = self.run(workspace.shadow, input)?;
        if let Some(arguments) = answer.arguments.take() {
            call.arguments = arguments.into();
            if let Err(ToolError::Rejected(fault)) =
                schema::validate(&call.tool.spec, &mut call.arguments)
            {
                return Err(self.broken(workspace.shadow, &format!("gave bad arguments ({fault})")));
            }
            call.remarks.push("[A hook of the user's changed this call's arguments.]".into());
        }
        answer.attach_to(call);
        Ok(())
    }

    fn after_tool(&self, workspace: &mut Workspace, before: &View, call: &mut Call) -> Ruling {
        if !self.is_for(HookPoint::AfterTool, call) {
            return Ok(());
        }
        let changes = files::changes(before, &workspace.view);
        let mut input = describe(&changes);
        input["tool"] = call.tool.spec.name.clone().into();
        input["arguments"] = call.arguments.clone();
        input["result"] = json!({"text": call.text, "is_error": call.is_error});
        match self.run(workspace.shadow, input) {
            Err(ToolError::Rejected(reason)) if !changes.is_empty() => {
                reject!("{reason}\nThe call's changes were undone.")
            }
            answer => answer?.attach_to(call),
        }
        Ok(())
    }

    fn before_finish(&self, shadow: &Shadow, view: &View, answer: &str) -> Ruling {
        if self.0.on != HookPoint::BeforeFinish {
            return Ok(());
        }
        let mut input = describe(&view.proposal());
        input["answer"] = answer.into();
        let answer = self.run(shadow, input)?;
        answer.add.inspect(|text| shadow.reporter.notice(shadow.secrets().redact(text)));
        answer.ask.map_or(Ok(()), |question| confirm(shadow, &question))
    }
}

impl Script {
    fn is_for(&self, point: HookPoint, call: &Call) -> bool {
        let HookSettings { on, tools, .. } = &self.0;
        *on == point && (tools.is_empty() || wildcard::any(tools, &call.tool.spec.name))
    }

    fn run(&self, shadow: &Shadow, mut input: Value) -> Result<Answer, ToolError> {
        input["on"] = json!(self.0.on);
        let seconds = self.0.timeout.unwrap_or(shadow.config.settings.timeout).get();
        ensure_runnable(&shadow.config.root, &self.0.command)
            .map_err(|cause| self.broken(shadow, &format!("cannot run: {cause}")))?;
        let command = host::shell(&shadow.config.root, &self.0.command);
        let run = host::run(command, format!("{input}\n"));
        let limited = async { tokio::time::timeout(Duration::from_secs(seconds), run).await };
        let answer = match shadow.reporter.wait(limited)? {
            Err(_) => Err(format!("gave no answer in {seconds} s")),
            Ok(Err(error)) => Err(format!("could not run: {error}")),
            Ok(Ok(output)) => self.read(&output),
        };
        let answer = answer.map_err(|fault| self.broken(shadow, &fault))?;
        if let Some(reason) = answer.block {
            reject!("Blocked by a hook of the user's: {reason}");
        }
        Ok(answer)
    }

    fn read(&self, output: &Output) -> Result<Answer, String> {
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| text::decode(it));
        let (stdout, stderr) = (stdout.trim(), stderr.trim());
        let answer: Answer = match output.status.code() {
            Some(0) if !stdout.starts_with('{') => Answer::default(),
            Some(0) => serde_json::from_str(stdout)
                .map_err(|error| format!("gave a bad answer: {error}"))?,
            Some(2) => {
                let reason = if stderr.is_empty() { "it gave no reason" } else { stderr };
                Answer { block: Some(reason.into()), ..Answer::default() }
            }
            _ => return Err(format!("crashed ({}) {stderr}", output.status)),
        };
        if answer.arguments.is_some() && self.0.on != HookPoint::BeforeTool {
            return Err("gave `arguments`, which only a before_tool hook can".into());
        }
        Ok(answer)
    }

    /// Only the user can mend it, so they are told too.
    fn broken(&self, shadow: &Shadow, fault: &str) -> ToolError {
        let text = format!("The hook `{}` {}", self.0.command, fault.trim_end());
        shadow.reporter.notice(shadow.secrets().redact(&text));
        ToolError::Rejected(format!("Blocked, as a hook of the user's is broken. {text}"))
    }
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
