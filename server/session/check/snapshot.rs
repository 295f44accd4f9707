//! The project at one moment: a commit, and copies of the files that differed from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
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
            folder: dunce::canonicalize(folder)?,
            files,
            unseen: found.unseen.into_keys().collect(),
        };
        snapshot.remove_other_copies()?;
        Ok(snapshot)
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
                "Rein has no copy of it from before, since the uncommitted files were over {} MiB",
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
