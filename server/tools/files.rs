//! Lists and reads the project's files as the run sees them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ToolError;
use super::tool::{reject, rejected};
use crate::run::{FileChange, Proposal};
use crate::shadow::View;

/// The files under `folder` that no ignore file names, with the buffers and edits, in order.
pub fn under(view: &View, folder: &Path) -> BTreeSet<PathBuf> {
    let entries = walker(view, folder).build().flatten();
    let on_disk = entries.filter(|entry| entry.file_type().is_some_and(|it| it.is_file()));
    let mut files: BTreeSet<PathBuf> = on_disk
        .filter_map(|entry| Some(entry.path().strip_prefix(view.root()).ok()?.to_owned()))
        .collect();
    for (path, content) in view.unsaved().into_iter().filter(|it| it.0.starts_with(folder)) {
        match content {
            Some(_) if path.is_relative() => files.insert(path),
            _ => files.remove(&path),
        };
    }
    files
}

fn walker(view: &View, folder: &Path) -> ignore::WalkBuilder {
    let mut walker = ignore::WalkBuilder::new(view.root().join(folder));
    // A cache marks itself with this tag, and a project without git may not ignore it.
    walker.hidden(false).require_git(false).filter_entry(|entry| {
        let is_folder = entry.file_type().is_some_and(|it| it.is_dir());
        let is_foreign = matches!(entry.file_name().to_str(), Some(".git" | "node_modules"));
        let holds = |name| is_folder && entry.path().join(name).exists();
        !is_foreign && !holds("CACHEDIR.TAG") && !holds("pyvenv.cfg")
    });
    walker
}

/// The text of a file that must exist.
pub fn read(view: &View, path: &Path) -> Result<Arc<str>, ToolError> {
    if is_folder(view, path) {
        reject!("{} is a folder. Use list_dir to see its files.", shown(path));
    }
    view.read(path).map_err(rejected)?.ok_or_else(|| not_found(view, path))
}

pub fn is_folder(view: &View, path: &Path) -> bool {
    let is_inside = |file: &Path| file != path && file.starts_with(path);
    view.root().join(path).is_dir()
        || view.unsaved().iter().any(|(file, content)| content.is_some() && is_inside(file))
}

/// Names the paths that were most likely meant.
pub fn not_found(view: &View, path: &Path) -> ToolError {
    let files = under(view, Path::new(""));
    let known: BTreeSet<&Path> = files.iter().flat_map(|file| file.ancestors()).collect();
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (wanted, wanted_name) = (shown(path), name(path));
    let mut scored: Vec<(f64, String)> = (known.into_iter())
        .map(|it| (strsim::normalized_damerau_levenshtein(&wanted_name, &name(it)), it))
        .filter(|(score, _)| *score >= 0.6)
        .map(|(score, it)| (score + strsim::sorensen_dice(&wanted, &shown(it)), shown(it)))
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest: Vec<String> = scored.into_iter().take(3).map(|it| it.1).collect();
    rejected(match nearest.is_empty() {
        true => format!("{wanted} does not exist. Use list_dir or search to find the file."),
        false => format!("{wanted} does not exist. The nearest: {}", nearest.join(", ")),
    })
}

/// What turns one view of a run into another.
pub fn changes(before: &View, after: &View) -> Proposal {
    let edited = [before, after].into_iter().flat_map(|view| view.proposal().changes);
    let change = |path: PathBuf| {
        let (before, after) = (before.read(&path).ok()?, after.read(&path).ok()?);
        (before != after).then_some(FileChange { path, before, after })
    };
    let paths: BTreeSet<PathBuf> = edited.map(|change| change.path).collect();
    Proposal { changes: paths.into_iter().filter_map(change).collect() }
}

pub fn shown(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".into() } else { path.display().to_string() }
}
