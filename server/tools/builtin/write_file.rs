//! `write_file`: creates a file, or replaces all of one.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::{self, BYTE_ORDER_MARK, Lines};
use crate::tools::error::{Reply, reject, rejected};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{files, matching, paths};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    content: String,
}

pub fn tool() -> Tool {
    let description = "Create a file, or replace all of one. For a part, use edit_file.";
    Tool::new("write_file", description, Effect::Writes, run).with_target(Target::Path)
}

fn run(workspace: &mut Workspace, Arguments { path, content }: Arguments) -> Reply {
    let view = &mut workspace.view;
    let names_folder = path.ends_with('/');
    let path = paths::resolve(view.root(), &path)?;
    if names_folder || files::is_folder(view, &path) {
        reject!("{} is a folder. Name a file; its folders are created.", files::shown(&path));
    }
    let unsaved = view.unsaved();
    let is_file = |it: &&std::path::Path| {
        unsaved.get(*it).is_some_and(Option::is_some) || view.root().join(it).is_file()
    };
    if let Some(file) = path.ancestors().skip(1).find(is_file) {
        reject!("{} is a file, so it cannot hold another. Choose another path.", file.display());
    }
    let (verb, content) = match view.read(&path).map_err(rejected)? {
        Some(before) => {
            matching::refuse_placeholders(&before, &content)?;
            ("Replaced", in_form_of(&before, &content))
        }
        None => ("Created", content),
    };
    view.write(&path, &content).map_err(rejected)?;
    Ok(format!(
        "{verb} {} ({}).",
        path.display(),
        text::count(Lines::new(&content).count(), "line")
    ))
}

/// The model is shown neither line endings nor a byte-order mark, so it cannot mean to change them.
fn in_form_of(before: &str, content: &str) -> String {
    let content = match before.trim_start_matches(BYTE_ORDER_MARK).chars().next_back() {
        Some('\n') if !content.is_empty() && !content.ends_with('\n') => &format!("{content}\n"),
        Some('\n') | None => content,
        Some(_) => content.trim_end_matches(['\r', '\n']),
    };
    text::in_form_of(before, content)
}
