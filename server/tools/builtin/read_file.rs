//! `read_file`: numbered lines of one file.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::shadow::View;
use crate::tools::error::{Reply, reject};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{files, output, paths};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    start_line: Option<usize>,
    end_line: Option<usize>,
}

pub fn tool() -> Tool {
    let description =
        "Read a file, or some of its lines. Each line starts with its number and `|`.";
    Tool::new("read_file", description, Effect::Reads, run).with_target(Target::Path)
}

fn run(workspace: &mut Workspace, arguments: Arguments) -> Reply {
    let path = paths::resolve_for_reading(workspace.view.root(), &arguments.path)?;
    // A run's view remembers what it reads, and a dependency is no part of a proposal.
    let apart = path.is_absolute().then(|| View::new(workspace.view.root(), Default::default()));
    let view = apart.as_ref().unwrap_or(&workspace.view);
    let (text, remark) = match view.read(&path).err().and_then(|it| Some((view.skim(&path)?, it))) {
        Some((text, cause)) => {
            (text.into(), format!("[It cannot be edited: {}.]\n", cause.root_cause()))
        }
        None => (files::read(view, &path)?, String::new()),
    };
    let text = workspace.redact(&text);
    if text.contains('\0') {
        reject!("{} is a binary file, and only text can be read.", path.display());
    }
    let (first, last) = (arguments.start_line.unwrap_or(1), arguments.end_line);
    let max_bytes = workspace.max_bytes.saturating_sub(remark.len());
    Ok(remark + &output::page(&text, first, last.unwrap_or(usize::MAX), max_bytes))
}
