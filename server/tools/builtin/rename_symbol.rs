//! `rename_symbol`: renames a definition and its uses, by the language server or else by the index.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::{self, Edit};
use crate::tools::error::{Reply, reject};
use crate::tools::symbols::{Symbol, render};
use crate::tools::tool::{Effect, Target, Tool, Workspace};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    name: String,
    new_name: String,
    /// With `line`, which definition is meant.
    path: Option<String>,
    line: Option<usize>,
}

pub fn tool() -> Tool {
    Tool::new("rename_symbol", "Rename a definition and all its uses.", Effect::Writes, run)
        .with_target(Target::Path)
}

fn run(workspace: &mut Workspace, Arguments { name, new_name, path, line }: Arguments) -> Reply {
    let symbol = Symbol::find(workspace, name.trim(), path.as_deref(), line)?;
    let is_name = new_name.starts_with(|it: char| !it.is_ascii_digit())
        && new_name.chars().all(text::is_word);
    if !is_name || new_name == symbol.name {
        reject!("`new_name` must be a plain name, and another than {}.", symbol.name);
    }
    let edits = symbol.at(workspace).rename(&new_name)?.unwrap_or_else(|| {
        let edit = |byte_range| Edit { byte_range, new_text: new_name.clone() };
        symbol
            .references_in_index(workspace)
            .into_iter()
            .map(|(path, bytes)| (path, edit(bytes)))
            .collect()
    });
    let Some(renamed) = workspace.view.with_edits(&edits).filter(|_| !edits.is_empty()) else {
        reject!("Nothing here can follow {name}. Use search and edit_file.");
    };
    workspace.view = renamed;
    let files = BTreeSet::from_iter(edits.iter().map(|it| it.0.display().to_string()));
    let left = match render(workspace, &symbol.other_mentions(workspace, &Vec::new())) {
        none if none.is_empty() => none,
        lines => format!(
            "\nThe old name still stands here. Edit those that mean the same thing:\n{lines}"
        ),
    };
    Ok(format!("Renamed in {}.{left}", Vec::from_iter(files).join(", ")))
}
