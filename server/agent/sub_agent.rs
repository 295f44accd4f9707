//! The `explore` tool: a second conversation, with read-only tools and a window of its own.

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::briefing::{self, Problem};
use super::conversation::Conversation;
use super::job::Job;
use super::role::Role;
use super::steps::{self, Agent, Ending};
use crate::model::Model;
use crate::run::Task;
use crate::tools::{Effect, Tool, ToolError};

const DESCRIPTION: &str = "Have a sub-agent read through many files and return a short answer, which saves your window. It sees only the question.";

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    question: String,
}

pub fn tool(parent: &Job, model: Arc<dyn Model>) -> Tool {
    let (run, budget) = (parent.run.clone(), parent.budget.clone());
    Tool::new("explore", DESCRIPTION, Effect::Reads, move |workspace, Arguments { question }| {
        let mut job =
            Job::new(run.clone(), workspace.shadow.clone(), budget.clone(), workspace.view.clone());
        match explore(&mut job, model.clone(), question)? {
            (Ending::Done, answer) => Ok(answer.unwrap_or_default()),
            (Ending::Stopped(why), _) => Err(ToolError::Rejected(format!(
                "The sub-agent found no answer: it {why}. Ask a narrower question, or look yourself."
            ))),
        }
    })
}

fn explore(
    job: &mut Job,
    model: Arc<dyn Model>,
    question: String,
) -> Result<(Ending, Option<String>)> {
    let mut agent = Agent::new(job, model, Role::SubAgent)?;
    let task = Task::Ask { question: question.clone(), selection: None };
    let opening = briefing::open(job, &agent.window, &task, question, &Problem::default())?;
    let mut conversation = Conversation::new(opening);
    let ending = steps::take(&mut agent, &mut conversation, job)?;
    Ok((ending, conversation.last_words()))
}
