//! Small operations on files that the rest of the shadow shares. None follows a link unasked.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::platform;

/// Changes whenever a file does, even if its mtime is put back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified_nanos: i64,
    pub changed_nanos: i64,
    pub inode: u64,
}

impl Stamp {
    pub fn at(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().as_ref().map(Self::of)
    }

    pub fn of(metadata: &Metadata) -> Self {
        let modified_nanos = metadata.modified().map_or(0, nanos);
        let changed_nanos = platform::change_time(metadata).map_or(0, |it| it.as_nanos() as i64);
        Self {
            size: metadata.len(),
            modified_nanos,
            changed_nanos,
            inode: platform::inode(metadata),
        }
    }

    /// `None` for a file so fresh that another write could still get the same time.
    pub fn settled(self) -> Option<Self> {
        let tick_nanos = if self.changed_nanos % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        let age_nanos = nanos(SystemTime::now()).abs_diff(self.changed_nanos);
        (age_nanos > tick_nanos.unsigned_abs()).then_some(self)
    }
}

pub const SECOND: i64 = 1_000_000_000;

pub fn nanos(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |it| it.as_nanos() as i64)
}

/// The entries of a folder, or none where it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}

/// Removes whatever is at `path`, even where a command has taken the permissions away.
pub fn remove(path: &Path) -> io::Result<()> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if !metadata.is_dir() {
        return platform::remove_file(path);
    }
    platform::open_up(path, &metadata)?;
    entries(path).try_for_each(|entry| remove(&entry.path()))?;
    fs::remove_dir(path)
}

/// Gives the owner full access to every folder under `path`, so that they can be deleted.
pub fn open_up(path: &Path) {
    for entry in entries(path).filter(|it| it.file_type().is_ok_and(|it| it.is_dir())) {
        _ = entry.metadata().and_then(|it| platform::open_up(&entry.path(), &it));
        open_up(&entry.path());
    }
}

/// Makes `base/path` a real folder, and removes any file or link that is in the way.
pub fn make_folder(base: &Path, path: &Path) -> io::Result<()> {
    let mut folder = base.to_owned();
    for part in path {
        folder.push(part);
        if !is_folder(&folder) {
            remove(&folder)?;
            fs::create_dir(&folder)?;
        }
    }
    Ok(())
}

/// Clears the way for something new at `base/path`, and returns that.
pub fn make_room(base: &Path, path: &Path) -> io::Result<PathBuf> {
    make_folder(base, path.parent().unwrap_or(path))?;
    remove(&base.join(path))?;
    Ok(base.join(path))
}

/// Copies a file with its mode, as a reflink where the file system has them.
pub fn copy(from: &Path, to: &Path, modified: SystemTime) -> io::Result<()> {
    reflink_copy::reflink_or_copy(from, to)?;
    platform::set_modified(to, modified)
}

/// As git does, lets those run the file who can read it.
pub fn set_run_bit(path: &Path, is_executable: bool) -> io::Result<()> {
    let file = fs::File::open(path)?;
    let Some(mode) = platform::mode(&file.metadata()?) else { return Ok(()) };
    platform::set_mode(
        &file,
        if is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 },
    )
}

/// Where the absolute `path` lies in a tree under `base` that mirrors the whole file system.
pub fn under(base: &Path, path: &Path) -> PathBuf {
    let parts = path.components().filter(|part| matches!(part, Component::Normal(_)));
    parts.fold(base.to_owned(), |path, part| path.join(part))
}

/// The bytes under `path`. Counting stops soon after `limit`.
pub fn size(path: &Path, limit: u64) -> u64 {
    size_changed_since(path, 0, limit)
}

/// As `size`, for the files that have been written since that time.
pub fn size_changed_since(path: &Path, since_nanos: i64, limit: u64) -> u64 {
    let mut total = 0;
    for entry in entries(path) {
        total += match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => {
                size_changed_since(&entry.path(), since_nanos, limit - total)
            }
            Ok(metadata) if Stamp::of(&metadata).changed_nanos >= since_nanos => metadata.len(),
            _ => 0,
        };
        if total > limit {
            break;
        }
    }
    total
}
