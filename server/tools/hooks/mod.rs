//! The one path that every call takes: `before_tool`, the tool, `after_tool`.
//!
//! Invariant: the built-in guards see a call after the user's hooks have rewritten it, and see its
//! result before they do.

mod guards;
mod script;

use anyhow::Result;
use serde_json::Value;

use super::tool::{Reply, reject};
use super::{Tool, ToolError, Workspace};
use crate::shadow::{Shadow, View};

type Ruling = Result<(), ToolError>;

/// A built-in guard, or a command of the user's. To block, it returns `Rejected`.
trait Hook: Send + Sync {
    fn before_tool(&self, _workspace: &Workspace, _call: &mut Call) -> Ruling {
        Ok(())
    }

    /// `before` is the view as the call found it.
    fn after_tool(&self, _workspace: &mut Workspace, _before: &View, _call: &mut Call) -> Ruling {
        Ok(())
    }

    fn before_finish(&self, _shadow: &Shadow, _view: &View, _answer: &str) -> Ruling {
        Ok(())
    }
}

pub struct Call<'a> {
    pub tool: &'a Tool,
    pub arguments: Value,
    pub text: String,
    pub is_error: bool,
    approvals: Vec<Approval>,
    /// What hooks add to the result.
    remarks: Vec<String>,
}

struct Approval {
    question: String,
    /// With this, a yes holds for every later call that has the same one.
    grant: Option<String>,
}

impl<'a> Call<'a> {
    pub fn new(tool: &'a Tool, arguments: Value) -> Self {
        let (text, is_error, approvals, remarks) = Default::default();
        Self { tool, arguments, text, is_error, approvals, remarks }
    }

    fn argument(&self, name: &str) -> &str {
        self.arguments[name].as_str().unwrap_or_default()
    }
}

pub struct Hooks(Vec<Box<dyn Hook>>);

impl Hooks {
    pub fn new(shadow: &Shadow) -> Self {
        let mut hooks: Vec<Box<dyn Hook>> = vec![Box::new(guards::RealPaths)];
        hooks.extend([Box::new(guards::Changes) as _, Box::new(guards::Redaction) as _]);
        let scripts = shadow.config.settings.hook.iter().cloned().map(script::Script);
        hooks.extend(scripts.map(|script| Box::new(script) as _));
        hooks.push(Box::new(guards::Arguments));
        Self(hooks)
    }

    /// The user is asked last, and so never about a call that a guard refuses.
    pub fn before_tool(&self, workspace: &Workspace, call: &mut Call) -> Ruling {
        self.0.iter().try_for_each(|hook| hook.before_tool(workspace, call))?;
        approve(workspace, call)
    }

    /// The text for the model. If a hook blocks, the workspace's view is `before` again.
    pub fn after_tool(&self, workspace: &mut Workspace, before: &View, mut call: Call) -> Reply {
        let ruling =
            self.0.iter().try_for_each(|hook| hook.after_tool(workspace, before, &mut call));
        let ruling = ruling.and_then(|()| approve(workspace, &mut call));
        if ruling.is_err() || call.is_error {
            workspace.view = before.clone();
        }
        ruling?;
        let text = call.remarks.iter().fold(call.text, |text, remark| text + "\n" + remark);
        if call.is_error { Err(ToolError::Rejected(text)) } else { Ok(text) }
    }
}

/// Why the run may not finish yet, if a hook says so.
pub fn before_finish(shadow: &Shadow, view: &View, answer: &str) -> anyhow::Result<Option<String>> {
    match Hooks::new(shadow).0.iter().try_for_each(|it| it.before_finish(shadow, view, answer)) {
        Ok(()) => Ok(None),
        Err(ToolError::Rejected(reason)) => Ok(Some(shadow.secrets().redact(&reason))),
        Err(ToolError::Fatal(error)) => Err(error),
    }
}

fn approve(workspace: &Workspace, call: &mut Call) -> Ruling {
    for Approval { question, grant } in std::mem::take(&mut call.approvals) {
        if grant.as_ref().is_some_and(|grant| workspace.memory().grants.contains(grant)) {
            continue;
        }
        confirm(workspace.shadow, &question)?;
        workspace.memory().grants.extend(grant);
    }
    Ok(())
}

fn confirm(shadow: &Shadow, question: &str) -> Ruling {
    // The model wrote part of it, and a control character could hide that part from the user.
    let visible = |letter: char| match letter.is_control() && letter != '\n' {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    let question: String = shadow.secrets().redact(question).chars().map(visible).collect();
    if !shadow.reporter.approve(&question)? {
        reject!(
            "This needs the user's approval, which was not given. Do not try it again: go on without it, or say what you need. The question was: {question}"
        );
    }
    Ok(())
}
