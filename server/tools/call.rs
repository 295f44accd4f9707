//! One call on its way through the guards and hooks, and the approvals that they ask for.

use serde_json::Value;

use super::error::{ToolError, reject};
use super::tool::{Tool, Workspace};

pub struct Call<'a> {
    pub tool: &'a Tool,
    pub arguments: Value,
    pub text: String,
    pub is_error: bool,
    pub approvals: Vec<Approval>,
    /// What guards and hooks add to the result.
    pub remarks: Vec<String>,
}

pub struct Approval {
    pub question: String,
    /// With this key, a yes also holds for every later call that has the same key.
    pub grant: Option<String>,
}

impl<'a> Call<'a> {
    pub fn new(tool: &'a Tool, arguments: Value) -> Self {
        let (text, is_error, approvals, remarks) = Default::default();
        Self { tool, arguments, text, is_error, approvals, remarks }
    }

    pub fn argument(&self, name: &str) -> &str {
        self.arguments[name].as_str().unwrap_or_default()
    }

    pub fn ask_for_approvals(&mut self, workspace: &Workspace) -> Result<(), ToolError> {
        let grants = &workspace.memory.grants;
        for Approval { question, grant } in std::mem::take(&mut self.approvals) {
            if !grant.as_ref().is_some_and(|grant| grants.lock().contains(grant)) {
                confirm(workspace, &question)?;
                grants.lock().extend(grant);
            }
        }
        Ok(())
    }
}

pub fn confirm(workspace: &Workspace, question: &str) -> Result<(), ToolError> {
    // The model wrote part of it, and a control character could hide that part from the user.
    let visible = |letter: char| match letter.is_control() && letter != '\n' {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    let question: String = workspace.redact(question).chars().map(visible).collect();
    if !workspace.reporter.approve(&question)? {
        reject!(
            "This needs the user's approval, which was not given. Do not try it again: go on without it, or say what you need. The question was: {question}"
        );
    }
    Ok(())
}
