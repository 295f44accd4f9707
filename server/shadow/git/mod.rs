//! The one place that runs git. It runs outside the sandbox, and only reads.

mod commits;
mod run;
mod trees;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub use commits::{head, is_merging, merge_base};
use run::{git, paths, stdout};
pub use trees::{
    Object, Tree, check_out, index, intended, modified, tree, trusts_modes, untracked,
};

/// A project outside git tracks nothing.
pub fn tracks(folder: &Path, path: &Path) -> bool {
    list(folder, path).contains(path)
}

/// Relative to `folder`.
pub fn tracked_files(folder: &Path) -> BTreeSet<PathBuf> {
    list(folder, Path::new("."))
}

pub fn is_repository(folder: &Path) -> bool {
    folder.ancestors().any(|folder| folder.join(".git").exists())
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

fn list(folder: &Path, path: &Path) -> BTreeSet<PathBuf> {
    if !is_repository(folder) {
        return BTreeSet::new();
    }
    let list = ["--literal-pathspecs", "ls-files", "--recurse-submodules", "-z", "--"];
    // A submodule that cannot be read makes git fail, and the rest of its list is still right.
    let output = git(folder).args(list).arg(path).output();
    paths(&output.map(|output| output.stdout).unwrap_or_default()).collect()
}

pub fn is_ignored(folder: &Path, path: &Path) -> bool {
    stdout(git(folder).args(["check-ignore", "-q", "--"]).arg(path)).is_ok()
}
