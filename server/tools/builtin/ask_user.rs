//! `ask_user`: one question, for a real ambiguity.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::run::{Answer, Question};
use crate::tools::error::Reply;
use crate::tools::tool::{Effect, Tool, Workspace};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    question: String,
    /// The likely answers. In some editors the user can only pick one.
    options: Option<Vec<String>>,
}

pub fn tool() -> Tool {
    let description = "Ask the user, only if the task is ambiguous and the code cannot settle it.";
    Tool::new("ask_user", description, Effect::Sequential, run)
}

fn run(workspace: &mut Workspace, Arguments { question, options }: Arguments) -> Reply {
    let question = Question::Choose { text: question, options: options.unwrap_or_default() };
    Ok(match workspace.reporter.ask(&question)? {
        Answer::Text(text) if !text.trim().is_empty() => format!("The user answers: {text}"),
        _ => "Nobody answered. Take the most reasonable reading, and say which in your last reply."
            .into(),
    })
}
