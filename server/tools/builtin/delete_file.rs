//! `delete_file`: removes one file.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::error::{Reply, reject, rejected};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{files, paths};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
}

pub fn tool() -> Tool {
    Tool::new("delete_file", "Delete a file.", Effect::Writes, run).with_target(Target::Entry)
}

fn run(workspace: &mut Workspace, arguments: Arguments) -> Reply {
    let view = &mut workspace.view;
    let path = paths::resolve(view.root(), &arguments.path)?;
    if view.root().join(&arguments.path).is_symlink() {
        reject!(
            "{} is a link to {}, and a proposal cannot remove a link. Tell the user.",
            arguments.path,
            files::shown(&path)
        );
    }
    if files::is_folder(view, &path) {
        reject!("{} is a folder. Delete its files one by one.", files::shown(&path));
    }
    files::read(view, &path)?;
    view.set(&path, None).map_err(rejected)?;
    Ok(format!("Deleted {}.", path.display()))
}
