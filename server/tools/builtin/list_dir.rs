//! `list_dir`: what a folder holds, as the run sees it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::shadow::View;
use crate::tools::error::{Reply, reject, rejected};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{files, paths};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The default is the project's root.
    path: Option<String>,
    /// List every file below it, but for ignored ones.
    recursive: Option<bool>,
}

pub fn tool() -> Tool {
    Tool::new("list_dir", "List a folder.", Effect::Reads, run).with_target(Target::Path)
}

fn run(workspace: &mut Workspace, arguments: Arguments) -> Reply {
    let view = &workspace.view;
    let folder = paths::resolve_for_reading(view.root(), arguments.path.as_deref().unwrap_or("."))?;
    if !files::is_folder(view, &folder) {
        if view.read(&folder).is_ok_and(|content| content.is_none()) {
            return Err(files::not_found(view, &folder));
        }
        reject!("{} is a file. Use read_file.", folder.display());
    }
    let mut names = match arguments.recursive {
        Some(true) => files::under(view, &folder).iter().map(|path| files::shown(path)).collect(),
        _ => {
            entries(view, &folder).map_err(|error| rejected(format!("cannot list it: {error}")))?
        }
    };
    let prefix = if arguments.recursive == Some(true) { Path::new("") } else { &folder };
    names.retain(|name| !workspace.shadow.secrets().is_secret_file(&prefix.join(name)));
    Ok(if names.is_empty() { "(empty)".into() } else { Vec::from_iter(names).join("\n") })
}

/// A folder's name ends with a slash.
fn entries(view: &View, folder: &Path) -> std::io::Result<BTreeSet<String>> {
    let name = |name: &std::ffi::OsStr, is_folder| {
        format!("{}{}", name.display(), if is_folder { "/" } else { "" })
    };
    let (on_disk, mut names) = (view.root().join(folder), BTreeSet::new());
    if on_disk.is_dir() {
        names.extend(
            fs::read_dir(on_disk)?.flatten().map(|it| name(&it.file_name(), it.path().is_dir())),
        );
    }
    for (path, content) in view.unsaved().iter().filter(|it| it.0.is_relative()) {
        let mut parts = path.strip_prefix(folder).unwrap_or(Path::new("")).iter();
        match (parts.next(), parts.next().is_some(), content) {
            (Some(first), is_folder, Some(_)) => names.insert(name(first, is_folder)),
            (Some(first), false, None) => names.remove(&name(first, false)),
            (Some(first), true, None) if view.files(&folder.join(first)).is_empty() => {
                names.remove(&name(first, true))
            }
            _ => false,
        };
    }
    names.remove(".git/");
    Ok(names)
}
