//! The files of a commit, of the index and of the working tree. Paths start at the given folder.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::folders::top;
use super::run::{feed, git, paths, records, stdout, word};
use crate::platform::NULL_DEVICE;

#[derive(Debug, Clone, PartialEq)]
pub struct Object {
    mode: String,
    pub id: String,
}

impl Object {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

pub type Tree = HashMap<PathBuf, Object>;

#[derive(Default)]
pub struct Index {
    pub files: Tree,
    pub unmerged: BTreeSet<PathBuf>,
    /// Marked `assume-unchanged` or `skip-worktree`, so git does not say when they change.
    pub unwatched: BTreeSet<PathBuf>,
}

/// Without a commit, it is empty.
pub fn tree(folder: &Path, commit: Option<&str>) -> Result<Tree> {
    let Some(commit) = commit else { return Ok(Tree::new()) };
    let listing = stdout(git(folder).args(["ls-tree", "-r", "-z", commit]))?;
    let entry = |record: String| {
        let (head, path) = record.split_once('\t')?;
        let [mode, _, id] = Vec::from_iter(head.split(' '))[..] else { return None };
        Some((path.into(), Object { mode: mode.into(), id: id.into() }))
    };
    Ok(records(&listing).filter_map(entry).collect())
}

pub fn index(folder: &Path) -> Result<Index> {
    let mut index = Index::default();
    for record in records(&stdout(git(folder).args(["ls-files", "-z", "--stage", "-v"]))?) {
        let Some((head, path)) = record.split_once('\t') else { continue };
        let [tag, mode, id, stage] = Vec::from_iter(head.split(' '))[..] else { continue };
        index.unmerged.extend((stage != "0").then(|| path.into()));
        index.unwatched.extend((stage == "0" && tag != "H").then(|| path.into()));
        index.files.insert(path.into(), Object { mode: mode.into(), id: id.into() });
    }
    Ok(index)
}

/// Those that `git add -N` has put into the index, and that a commit would leave out.
pub fn intended(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let list = ["diff-files", "-z", "--name-only", "--relative", "--diff-filter=A"];
    Ok(paths(&stdout(git(folder).args(list))?).collect())
}

/// The tracked files that differ from the index, or are gone.
pub fn modified(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    Ok(paths(&stdout(git(folder).args(["ls-files", "-z", "--modified"]))?).collect())
}

/// It leaves out what is ignored, and other repositories.
pub fn untracked(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let listing = stdout(git(folder).args(["ls-files", "-z", "--others", "--exclude-standard"]))?;
    Ok(records(&listing).filter(|it| !it.ends_with('/')).map(PathBuf::from).collect())
}

/// The ignored files that lie in no ignored folder.
pub fn ignored(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let listing = stdout(git(folder).args(list))?;
    Ok(records(&listing).filter(|it| !it.ends_with('/')).map(PathBuf::from).collect())
}

/// Whether the run bits on this disk mean anything.
pub fn trusts_modes(folder: &Path) -> bool {
    !word(git(folder).args(["config", "--type=bool", "core.fileMode"]))
        .is_ok_and(|it| it == "false")
}

/// Writes files under the empty folder `into` as a checkout would, with their line endings converted
/// and their filters run. Returns where `folder` lies in there.
pub fn check_out(folder: &Path, files: &[(&Path, &Object)], into: &Path) -> Result<PathBuf> {
    let top = top(folder).context("no repository")?;
    let (prefix, tree) = (folder.strip_prefix(top)?, into.join("tree"));
    let mut entries = String::new();
    for (path, Object { mode, id }) in files {
        let name = Vec::from_iter(prefix.iter().chain(*path).map(|it| it.to_string_lossy()));
        write!(entries, "{mode} {id}\t{}\0", name.join("/"))?;
    }
    let with_own_index = || {
        let mut command = git(top);
        command.args(["-c", "core.splitIndex=false", "-c", "index.sparse=false", "-c"]);
        command
            .arg(format!("core.hooksPath={NULL_DEVICE}"))
            .env("GIT_INDEX_FILE", into.join("index"));
        command
    };
    feed(with_own_index().args(["update-index", "-z", "--index-info"]), entries.as_bytes())?;
    stdout(
        with_own_index()
            .args(["checkout-index", "--all"])
            .arg(format!("--prefix={}/", tree.display())),
    )?;
    Ok(tree.join(prefix))
}
