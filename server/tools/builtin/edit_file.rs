//! `edit_file`: replaces one passage of a file.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::{self, Lines};
use crate::tools::error::{Reply, reject, rejected};
use crate::tools::matching::{self, Places};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{files, paths};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    /// Copied from the file, without line numbers. It must match one place only.
    old_text: String,
    new_text: String,
    /// Replace every match.
    replace_all: Option<bool>,
}

pub fn tool() -> Tool {
    Tool::new("edit_file", "Replace a passage of a file.", Effect::Writes, run)
        .with_target(Target::Path)
}

fn run(workspace: &mut Workspace, arguments: Arguments) -> Reply {
    let Arguments { path, old_text, new_text, replace_all } = arguments;
    let path = paths::resolve(workspace.view.root(), &path)?;
    let before = files::read(&workspace.view, &path)?;
    let places = if replace_all == Some(true) { Places::All } else { Places::One };
    let edits = matching::edits(&before, &old_text, &new_text, places)?;
    matching::refuse_placeholders(&old_text, &new_text)?;
    let Some(after) = text::apply(&before, &edits) else {
        reject!("The matches overlap. Edit them one at a time.");
    };
    if *after == *before {
        reject!("This edit changes nothing: the file already reads as new_text.");
    }
    workspace.view.write(&path, &after).map_err(rejected)?;
    let line = Lines::new(&before).point(edits[0].byte_range.start).line;
    Ok(match edits.len() {
        1 => format!("Edited {} at line {line}.", path.display()),
        count => format!("Edited {} in {count} places, from line {line} on.", path.display()),
    })
}
