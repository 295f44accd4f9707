//! Starts git, and reads what it prints.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::folders::index_folder;

/// Without these options, git would rewrite the user's index, or start a program that the
/// repository's settings name.
pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=false"]);
    command.args(["-c", "core.fsmonitor=false"]).current_dir(folder).stdin(Stdio::null());
    // A commit hook is given these for its own repository, and they would mislead git in a submodule.
    // The index counts where it belongs, since `git commit -a` makes one for the commit alone.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let index = std::env::var_os("GIT_INDEX_FILE").and_then(|it| dunce::canonicalize(it).ok());
    if let Some(index) = index.filter(|it| it.parent() == index_folder(folder).as_deref()) {
        command.env("GIT_INDEX_FILE", index);
    }
    command
}

/// An error holds what git printed, which is nothing after `--quiet`.
pub fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git")?;
    tracing::debug!(?command, code = output.status.code(), "git ended");
    let words = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", words.trim().trim_start_matches("fatal: "));
    Ok(output.stdout)
}

/// For a command that prints one word.
pub fn word(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&stdout(command)?).trim().to_owned())
}

pub fn feed(command: &mut Command, input: &[u8]) -> Result<()> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    std::io::Seek::rewind(&mut file)?;
    stdout(command.stdin(file)).map(drop)
}

/// The records of a listing that was made with `-z`.
pub fn records(listing: &[u8]) -> impl Iterator<Item = String> {
    let records = listing.split(|&byte| byte == 0).filter(|it| !it.is_empty());
    records.map(|it| String::from_utf8_lossy(it).into_owned())
}

pub fn paths(listing: &[u8]) -> impl Iterator<Item = PathBuf> {
    records(listing).map(PathBuf::from)
}
