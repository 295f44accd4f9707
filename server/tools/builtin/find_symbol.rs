//! `find_symbol`: the definitions of a name, from the symbol index.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::context;
use crate::tools::error::{Reply, rejected};
use crate::tools::tool::{Effect, Tool, Workspace};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Such as `parse` or `Config.load`.
    name: String,
}

pub fn tool() -> Tool {
    Tool::new(
        "find_symbol",
        "Show the definitions of a function, type or constant.",
        Effect::Reads,
        run,
    )
}

fn run(workspace: &mut Workspace, Arguments { name }: Arguments) -> Reply {
    let mut snippets = context::definitions(&workspace.view, name.trim(), workspace.max_bytes / 5)
        .map_err(rejected)?;
    snippets.retain(|snippet| !workspace.shadow.secrets().is_secret_file(&snippet.path));
    Ok(match snippets.is_empty() {
        true => format!(
            "The project has no definition of {name}. Use search for a part of the name, or for its uses."
        ),
        false => context::render(&snippets),
    })
}
