//! `task_notes`: the plan and findings that outlast compaction.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::error::{Reply, reject};
use crate::tools::tool::{Effect, Tool, Workspace};

const MAX_NOTES_BYTES: usize = 4000;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Replaces the notes. Leave it out to read them.
    text: Option<String>,
}

pub fn tool() -> Tool {
    let description =
        "Keep your plan and findings on a long task. They stay when older messages are dropped.";
    Tool::new("task_notes", description, Effect::Sequential, run)
}

fn run(workspace: &mut Workspace, arguments: Arguments) -> Reply {
    let limit = MAX_NOTES_BYTES.min(workspace.max_bytes);
    let notes = &mut workspace.notes;
    match arguments.text {
        None if notes.is_empty() => Ok("(empty)".into()),
        None => Ok(notes.clone()),
        Some(text) if text.len() > limit => {
            reject!("Not saved: notes hold at most {limit} bytes. Shorten them.")
        }
        Some(text) => {
            *notes = text;
            Ok("Saved.".into())
        }
    }
}
