//! The one place that runs git. It runs outside the sandbox, and only reads.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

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

/// The files under `folder` that differ from the last commit, and the untracked ones.
pub fn changed_files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let changed = ["diff", "HEAD", "--name-only", "--no-renames", "--relative", "-z"];
    let untracked = ["ls-files", "--others", "--exclude-standard", "-z"];
    let listing = [stdout(git(folder).args(changed))?, stdout(git(folder).args(untracked))?];
    Ok(paths(&listing.concat()).collect())
}

pub fn ensure_has_commit(folder: &Path) -> Result<()> {
    stdout(git(folder).args(["rev-parse", "--verify", "HEAD"])).map(drop)
}

pub fn is_ignored(folder: &Path, path: &Path) -> bool {
    stdout(git(folder).args(["check-ignore", "-q", "--"]).arg(path)).is_ok()
}

/// A file of the last commit as a checkout would write it, with its line endings converted.
pub fn checked_out_text(folder: &Path, path: &Path) -> Option<String> {
    text(git(folder).args(["cat-file", "--filters", &in_head(path)]))
}

fn in_head(path: &Path) -> String {
    format!("HEAD:./{}", path.display())
}

/// Without these options, git would rewrite the user's index, or start a program that the
/// repository's settings name.
fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=false"]);
    command.args(["-c", "core.fsmonitor=false"]).current_dir(folder).stdin(Stdio::null());
    command
}

fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git")?;
    tracing::debug!(?command, code = output.status.code(), "git ended");
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

fn text(command: &mut Command) -> Option<String> {
    Some(String::from_utf8_lossy(&stdout(command).ok()?).into_owned())
}

fn paths(listing: &[u8]) -> impl Iterator<Item = PathBuf> {
    let names = listing.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| PathBuf::from(&*String::from_utf8_lossy(name)))
}
