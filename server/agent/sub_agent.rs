//! The `explore` tool: a second conversation, with read-only tools and a window of its own.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::briefing::Brief;
use super::dialogue::Dialogue;
use super::job::Job;
use super::role::Role;
use super::steps::Ending;
use crate::model::Model;
use crate::run::Task;
use crate::tools::{Effect, Tool, ToolError};

const DESCRIPTION: &str = "Have a sub-agent read through many files and return a short answer, which saves your window. It sees only the question.";

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    question: String,
}

pub fn tool(parent: &Job, model: Arc<dyn Model>) -> Tool {
    let shared = parent.shared.clone();
    Tool::new("explore", DESCRIPTION, Effect::Reads, move |workspace, Arguments { question }| {
        let lane = format!("sub-agent {}", &blake3::hash(question.as_bytes()).to_hex()[..4]);
        let mut job =
            Job::new(shared.branch(&lane), workspace.shadow.clone(), workspace.view.clone());
        let mut dialogue = Dialogue::new(Role::SubAgent, &model);
        match dialogue.go_on(&mut job, &Brief::new(&Task::Ask { question, selection: None }))? {
            Ending::Done => Ok(dialogue.last_words().unwrap_or_default()),
            Ending::Stopped(why) => Err(ToolError::Rejected(format!(
                "The sub-agent found no answer: {why}. Ask a narrower question, or look yourself."
            ))),
        }
    })
}
