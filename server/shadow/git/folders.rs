//! Finds a repository's folders, without running git.

use std::fs;
use std::path::{Path, PathBuf};

/// The top of the work tree that holds `folder`.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join(".git").exists())
}

pub fn is_repository(folder: &Path) -> bool {
    top(folder).is_some()
}

/// The folder with the index of the work tree that holds `folder`.
pub fn index_folder(folder: &Path) -> Option<PathBuf> {
    let top = top(folder)?;
    dunce::canonicalize(LinkedHistory::of(top).map_or(top.join(".git"), |it| it.own)).ok()
}

/// Where a linked work tree or a submodule keeps its history.
pub struct LinkedHistory {
    /// Holds its `HEAD` and its index.
    pub own: PathBuf,
    /// Holds the objects and the branches.
    pub common: PathBuf,
}

impl LinkedHistory {
    pub fn of(folder: &Path) -> Option<Self> {
        let pointer = fs::read_to_string(folder.join(".git")).ok()?;
        let own = folder.join(pointer.strip_prefix("gitdir:")?.trim());
        let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
        let common = dunce::canonicalize(own.join(common.trim())).ok()?;
        common.join("objects").is_dir().then_some(Self { own, common })
    }
}

pub fn outside_folder(folder: &Path) -> Option<PathBuf> {
    LinkedHistory::of(folder).map(|history| history.common)
}
