//! The `explore` tool: a second conversation, with read-only tools and a window of its own.

use anyhow::Result;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::assignment::Assignment;
use super::client::Ending;
use super::role::Role;
use super::run::Run;
use crate::run::Task;
use crate::tools::{Effect, Tool, ToolError};

const DESCRIPTION: &str = "Have a sub-agent read through many files and return a short answer, which saves your window. It sees only the question.";

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    question: String,
}

/// `run_model` is the loop that offers this tool, which a sub-agent runs in turn.
pub fn tool(parent: &Run, run_model: fn(&mut Run) -> Result<Ending>) -> Tool {
    let model = parent.model.clone();
    let parent = Mutex::new(parent.fork(Role::SubAgent, None));
    Tool::new("explore", DESCRIPTION, Effect::Reads, move |workspace, Arguments { question }| {
        let mut run = parent.lock().fork(Role::SubAgent, model.as_ref());
        let hash = blake3::hash(question.as_bytes()).to_hex();
        run.recorder.branch(&format!("sub-agent {}", &hash[..4]));
        run.assignment = Assignment::new(Task::Ask { question, selection: None });
        run.view = workspace.view.clone();
        match run_model(&mut run)?.fault() {
            None => Ok(run.conversation.answer().unwrap_or_default()),
            Some(why) => Err(ToolError::Rejected(format!(
                "The sub-agent found no answer: {why}. Ask a narrower question, or look yourself."
            ))),
        }
    })
}
