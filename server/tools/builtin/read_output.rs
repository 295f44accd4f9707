//! `read_output`: the parts of a long result that were left out.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::error::{Reply, reject};
use crate::tools::output;
use crate::tools::tool::{Effect, Tool, Workspace};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    id: usize,
    start_line: Option<usize>,
    end_line: Option<usize>,
}

pub fn tool() -> Tool {
    Tool::new("read_output", "Read more of a result that was shortened.", Effect::Reads, run)
}

fn run(workspace: &mut Workspace, arguments: Arguments) -> Reply {
    let Some(text) = workspace.memory.outputs.lock().get(arguments.id) else {
        reject!("No output {} is kept. Make the call that gave it again.", arguments.id);
    };
    let (first, last) = (arguments.start_line.unwrap_or(1), arguments.end_line);
    Ok(output::page(&text, first, last.unwrap_or(usize::MAX), workspace.max_bytes))
}
