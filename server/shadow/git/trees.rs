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

/// The files on the disk that the index does not have as they are.
#[derive(Default)]
pub struct Status {
    /// Tracked, and changed or gone.
    pub modified: BTreeSet<PathBuf>,
    pub untracked: BTreeSet<PathBuf>,
    pub ignored: BTreeSet<PathBuf>,
}

/// As `tree`, but faster, since git reads only the folders in which the commit differs from the index.
pub fn tree_beside(folder: &Path, commit: Option<&str>, index: &Index) -> Result<Tree> {
    let Some(commit) = commit else { return Ok(Tree::new()) };
    let mut command = git(folder);
    command.args(["diff-index", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames"]);
    let listing = stdout(command.args(["--relative", "--ignore-submodules=none", commit, "--"]))?;
    let (mut tree, mut records) = (index.files.clone(), records(&listing));
    while let Some((head, path)) = records.next().zip(records.next()) {
        match Vec::from_iter(head.trim_start_matches(':').split(' '))[..] {
            ["000000", ..] => tree.remove(Path::new(&path)),
            [mode, _, id, ..] => {
                tree.insert(path.into(), Object { mode: mode.into(), id: id.into() })
            }
            _ => None,
        };
    }
    Ok(tree)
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

/// It leaves out other repositories, and what lies in an ignored folder.
pub fn status(folder: &Path) -> Result<Status> {
    let prefix = folder.strip_prefix(top(folder).context("no repository")?)?;
    let mut command = git(folder);
    command.args(["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"]);
    command.args(["--untracked-files=all", "--ignored=matching", "."]);
    let mut status = Status::default();
    for record in records(&stdout(&mut command)?).filter(|it| !it.ends_with('/')) {
        let Some((code, path)) = record.split_at_checked(3) else { continue };
        let list = match code.as_bytes()[1] {
            b' ' => continue,
            b'?' => &mut status.untracked,
            b'!' => &mut status.ignored,
            _ => &mut status.modified,
        };
        list.extend(Path::new(path).strip_prefix(prefix).map(Path::to_owned));
    }
    Ok(status)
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
