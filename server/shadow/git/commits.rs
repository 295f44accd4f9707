//! Finds the commit that a change is measured against.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::run::{git, paths, stdout, word};

/// `None` in a repository that has no commit yet.
pub fn head(folder: &Path) -> Result<Option<String>> {
    commit(folder, "HEAD")
}

/// `None` where `HEAD` is detached.
pub fn branch(folder: &Path) -> Option<String> {
    word(git(folder).args(["symbolic-ref", "--quiet", "HEAD"])).ok()
}

/// The newest commit along the first parents of `HEAD` that was made before this second.
pub fn last_commit_before(folder: &Path, second: i64) -> Option<String> {
    let limit = format!("--min-age={}", second - 1);
    let found = word(git(folder).args(["rev-list", "--first-parent", "-1", &limit, "HEAD", "--"]));
    found.ok().filter(|it| !it.is_empty())
}

pub fn is_ancestor(folder: &Path, ancestor: &str, commit: &str) -> bool {
    word(git(folder).args(["merge-base", "--is-ancestor", ancestor, commit])).is_ok()
}

pub fn is_merging(folder: &Path) -> bool {
    commit(folder, "MERGE_HEAD").is_ok_and(|it| it.is_some())
}

/// The tracked files that may differ from `HEAD`. Git compares only their stamps, and so runs no filter.
pub fn files_changed_since_head(folder: &Path) -> Vec<PathBuf> {
    let list =
        ["diff-index", "--name-only", "-z", "--relative", "--ignore-submodules", "HEAD", "--"];
    paths(&stdout(git(folder).args(list)).unwrap_or_default()).collect()
}

/// `None` where `HEAD` has no such file.
pub fn committed_file(folder: &Path, path: &Path) -> Option<Vec<u8>> {
    let name = format!("HEAD:./{}", path.to_str()?.replace('\\', "/"));
    stdout(git(folder).args(["cat-file", "blob", &name])).ok()
}

/// Where the history of `HEAD` leaves that of `name`.
pub fn merge_base(folder: &Path, name: &str) -> Result<String> {
    let (other, head) = (commit(folder, name)?, head(folder)?);
    if let Some((other, head)) = other.as_ref().zip(head.as_ref())
        && let Ok(base) = word(git(folder).args(["merge-base", other, head]))
    {
        return Ok(base);
    }
    let is_shallow = word(git(folder).args(["rev-parse", "--is-shallow-repository"]))? == "true";
    let fetch = "run `git fetch --unshallow`, or give the checkout step `fetch-depth: 0`";
    match (other, head) {
        (_, None) => bail!("this branch has no commit yet, so it has no base; leave out --base"),
        (None, _) if is_shallow => bail!("this clone is shallow, and lacks {name}; {fetch}"),
        (None, _) => {
            bail!("git knows no commit or branch named {name}; check the name, or fetch it")
        }
        _ if is_shallow => {
            bail!("this clone is shallow, and lacks the commit where HEAD left {name}; {fetch}")
        }
        _ => bail!("HEAD and {name} have no commit in common"),
    }
}

/// Asked for its object, git tells a name that it lacks from a repository that it cannot read.
fn commit(folder: &Path, name: &str) -> Result<Option<String>> {
    let mut command = git(folder);
    command.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
    match word(command.arg(format!("{name}^{{commit}}"))) {
        Err(error) if error.to_string().is_empty() => Ok(None),
        id => id.map(Some),
    }
}
