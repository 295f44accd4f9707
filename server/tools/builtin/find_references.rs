//! `find_references`: the uses of a definition, from the language server or else from the index.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::sort::Sort;
use crate::tools::error::Reply;
use crate::tools::symbols::{Symbol, render};
use crate::tools::tool::{Effect, Target, Tool, Workspace};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    name: String,
    /// With `line`, which definition is meant.
    path: Option<String>,
    line: Option<usize>,
}

pub fn tool() -> Tool {
    Tool::new("find_references", "List the uses of a name.", Effect::Reads, run)
        .with_target(Target::Path)
}

fn run(workspace: &mut Workspace, Arguments { name, path, line }: Arguments) -> Reply {
    let symbol = Symbol::find(workspace, name.trim(), path.as_deref(), line)?;
    let found = symbol.at(workspace).references()?;
    let mut found = found.unwrap_or_else(|| symbol.references_in_index(workspace));
    found.stable_sort_by(|a, b| (&a.0, a.1.start).cmp(&(&b.0, b.1.start)));
    let others = match render(workspace, &symbol.other_mentions(workspace, &found)) {
        none if none.is_empty() => none,
        lines => format!("\nThe same word, which may mean something else:\n{lines}"),
    };
    Ok(render(workspace, &found) + &others)
}
