//! What git says about a project. A project outside git tracks nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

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
    // This runs outside the sandbox, and a repository's own settings can name a monitor to start.
    let output = Command::new("git")
        .args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files"])
        .args(["--recurse-submodules", "-z", "--"])
        .arg(path)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output();
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).split_terminator('\0').map(PathBuf::from).collect()
}
