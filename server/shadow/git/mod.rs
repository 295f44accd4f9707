//! The one place that runs git. It runs outside the sandbox, and only reads.

mod commits;
mod folders;
mod run;
mod trees;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use commits::{
    branch, committed_file, files_changed_since_head, head, is_ancestor, is_merging,
    last_commit_before, merge_base,
};
pub use folders::{LinkedHistory, is_repository, outside_folder, top};
use run::{git, paths, stdout};
pub use trees::{
    Object, Status, Tree, check_out, index, intended, status, tree, tree_beside, trusts_modes,
};

/// A project outside git tracks nothing.
pub fn tracks(folder: &Path, path: &Path) -> bool {
    list(folder, path).contains(path)
}

/// Whether any tracked text file under `folder` holds `text`.
pub fn tracked_text_holds(folder: &Path, text: &str) -> bool {
    // On standard input, other users cannot see it in the list of processes.
    let search = ["grep", "--quiet", "-I", "--fixed-strings", "-f", "-"];
    is_repository(folder) && run::feed(git(folder).args(search), text.as_bytes()).is_ok()
}

/// Relative to `folder`.
pub fn tracked_files(folder: &Path) -> BTreeSet<PathBuf> {
    list(folder, Path::new("."))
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
