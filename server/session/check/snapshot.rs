//! The project at one moment: a commit, and copies of the files that differed from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::differences::Search;
use super::files::Side;
use crate::platform;
use crate::shadow::{Stamp, git};

/// Beyond this, a file is known only by its stamp.
const MAX_COPIED_BYTES: u64 = 256 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub commit: Option<String>,
    branch: Option<String>,
    taken: Timestamp,
    /// Holds the copies.
    folder: PathBuf,
    files: BTreeMap<PathBuf, Entry>,
    /// What could not be read even then.
    pub unseen: BTreeSet<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Entry {
    Absent,
    /// The stamp is missing for a file so fresh that another write could get the same one.
    Copied {
        name: String,
        stamp: Option<Stamp>,
    },
    NotCopied(Stamp),
}

impl Snapshot {
    /// Copies into `folder`, where it keeps those of `earlier` that are still right.
    pub fn take(root: &Path, folder: &Path, earlier: Option<Self>) -> Result<Self> {
        let commit = git::head(root)?;
        let found =
            Search { root, is_staged: false, also: &BTreeSet::new() }.since(commit.as_deref())?;
        fs::create_dir_all(folder)?;
        let (earlier, mut files, mut bytes) = (earlier.unwrap_or_default(), BTreeMap::new(), 0);
        for (path, difference) in found.files.into_iter().filter(|it| !it.1.is_sparse) {
            let file = root.join(&path);
            let stamp = Stamp::at(&file)
                .filter(|_| difference.is_on_disk && (file.is_symlink() || file.is_file()));
            let copied = |stamp: &Stamp| bytes + stamp.size <= MAX_COPIED_BYTES;
            let entry = match stamp {
                None => Entry::Absent,
                Some(stamp) if !copied(&stamp) => Entry::NotCopied(stamp),
                Some(_) if earlier.is_untouched(root, &path) => earlier.files[&path].clone(),
                Some(stamp) => {
                    let (name, stamp) = (format!("{:016x}", fastrand::u64(..)), stamp.settled());
                    copy(&file, &folder.join(&name))
                        .with_context(|| format!("cannot copy {}", path.display()))?;
                    Entry::Copied { name, stamp }
                }
            };
            bytes += stamp.filter(copied).map_or(0, |it| it.size);
            files.insert(path, entry);
        }
        let snapshot = Self {
            commit,
            branch: git::branch(root),
            taken: Timestamp::now(),
            folder: dunce::canonicalize(folder)?,
            files,
            unseen: found.unseen.into_keys().collect(),
        };
        snapshot.remove_other_copies()?;
        Ok(snapshot)
    }

    /// Moves on to the commit that a pull or a switch of branch has brought, since commits that are
    /// older than the snapshot are somebody else's work. Returns whether it has moved.
    pub fn follow_head(&mut self, root: &Path) -> Result<bool> {
        let head = git::head(root)?;
        let Some(old) = self.commit.clone().filter(|_| head != self.commit) else {
            return Ok(false);
        };
        // A reset or an amend goes back on the same branch, and brings nothing.
        let is_switch =
            |new: &String| Some(new) == head.as_ref() && git::branch(root) != self.branch;
        let is_brought = |new: &String| is_switch(new) || !git::is_ancestor(root, new, &old);
        let brought = git::last_commit_before(root, self.taken.as_second()).filter(is_brought);
        Ok(brought.map(|it| self.commit = Some(it)).is_some())
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys()
    }

    pub fn is_untouched(&self, root: &Path, path: &Path) -> bool {
        match self.files.get(path) {
            Some(Entry::Copied { stamp: Some(stamp), .. } | Entry::NotCopied(stamp)) => {
                Stamp::at(&root.join(path)) == Some(*stamp)
            }
            _ => false,
        }
    }

    /// `None` for a file that was as the commit has it.
    pub fn read(&self, path: &Path) -> Option<Result<Side>> {
        Some(match self.files.get(path)? {
            Entry::Absent => Ok(Side::default()),
            Entry::Copied { name, .. } => Side::read(&self.folder, Path::new(name)),
            Entry::NotCopied(_) => Err(anyhow::anyhow!(
                "Rein has no earlier copy to compare it with, because the uncommitted files were over {} MiB",
                MAX_COPIED_BYTES >> 20
            )),
        })
    }

    fn remove_other_copies(&self) -> Result<()> {
        let name = |entry: &Entry| match entry {
            Entry::Copied { name, .. } => Some(self.folder.join(name)),
            _ => None,
        };
        let kept = BTreeSet::from_iter(self.files.values().filter_map(name));
        for entry in fs::read_dir(&self.folder)?.flatten().filter(|it| !kept.contains(&it.path())) {
            platform::remove_file(&entry.path())?;
        }
        Ok(())
    }
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    match from.is_symlink() {
        true => platform::symlink(fs::read_link(from)?, to),
        false => reflink_copy::reflink_or_copy(from, to).map(drop),
    }
}
