//! Lists and reads the project's files as the run sees them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{ToolError, reject, rejected};
use super::paths;
use crate::run::{FileChange, Proposal};
use crate::shadow::View;
use crate::sort::Sort;

const MAX_INSTALLED_FILES: usize = 20_000;

/// The text of a file that must exist.
pub fn read(view: &View, path: &Path) -> Result<Arc<str>, ToolError> {
    if is_folder(view, path) {
        reject!("{} is a folder. Use list_dir to see its files.", shown(path));
    }
    view.read(path).map_err(rejected)?.ok_or_else(|| not_found(view, path))
}

/// The files under `path`. The project's ignore rules say nothing of a dependency's files.
pub fn under(view: &View, path: &Path) -> Vec<PathBuf> {
    if path.as_os_str().is_empty() || !paths::is_installed(view.root(), path) {
        return view.files(path);
    }
    let mut walk = ignore::WalkBuilder::new(view.root().join(path));
    let entries = walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    let files = entries
        .filter(|it| it.file_type().is_some_and(|it| it.is_file()))
        .take(MAX_INSTALLED_FILES);
    files.map(|it| it.path().strip_prefix(view.root()).unwrap_or(it.path()).to_owned()).collect()
}

pub fn is_folder(view: &View, path: &Path) -> bool {
    let is_inside = |file: &Path| file != path && file.starts_with(path);
    view.root().join(path).is_dir()
        || view.unsaved().iter().any(|(file, content)| content.is_some() && is_inside(file))
}

/// Names the paths that were most likely meant.
pub fn not_found(view: &View, path: &Path) -> ToolError {
    let files = view.files(Path::new(""));
    let known: BTreeSet<&Path> = files.iter().flat_map(|file| file.ancestors()).collect();
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (wanted, wanted_name) = (shown(path), name(path));
    let mut scored: Vec<(f64, String)> = (known.into_iter())
        .map(|it| (strsim::normalized_damerau_levenshtein(&wanted_name, &name(it)), it))
        .filter(|(score, _)| *score >= 0.6)
        .map(|(score, it)| (score + strsim::sorensen_dice(&wanted, &shown(it)), shown(it)))
        .collect();
    scored.stable_sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest: Vec<String> = scored.into_iter().take(3).map(|it| it.1).collect();
    rejected(match nearest.is_empty() {
        true => format!("{wanted} does not exist. Use list_dir or search to find the file."),
        false => format!("{wanted} does not exist. The nearest: {}", nearest.join(", ")),
    })
}

/// What turns one view of a run into another.
pub fn changes(before: &View, after: &View) -> Proposal {
    let edited = [before, after].map(|view| view.proposal().changes);
    let change = |path: PathBuf| {
        let (before, after) = (before.read(&path).ok()?, after.read(&path).ok()?);
        let [old_bit, new_bit] = edited
            .each_ref()
            .map(|all| all.iter().find(|it| it.path == path).and_then(|it| it.run_bit));
        let run_bit = new_bit.or(old_bit.map(|it| !it)).filter(|_| old_bit != new_bit);
        (before != after || run_bit.is_some()).then_some(FileChange {
            path,
            before,
            after,
            run_bit,
        })
    };
    let paths: BTreeSet<PathBuf> = edited.iter().flatten().map(|it| it.path.clone()).collect();
    Proposal { changes: paths.into_iter().filter_map(change).collect() }
}

pub fn shown(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".into() } else { path.display().to_string() }
}
