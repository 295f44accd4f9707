//! The slots on disk: locking a free one, and keeping them all under the cap.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::config::folders;
use crate::platform;
use crate::shadow::files::{self, Stamp};
use crate::shadow::sandbox::RUNNING;

const LOCK: &str = "lock";
const SIZE: &str = "size";

/// To measure a slot is to walk its builds, which a short run does too little to change.
const MEASURE_AFTER: Duration = Duration::from_secs(5);
const MEASURE_EVERY: Duration = Duration::from_secs(600);

/// A slot's folder, for as long as it is locked.
pub struct Lease {
    pub folder: PathBuf,
    pub is_abandoned: bool,
    cap_bytes: u64,
    taken: SystemTime,
    _lock: File,
}

impl Lease {
    /// The first slot of this name that no run holds.
    pub fn take(name: &str, cap_bytes: u64) -> Result<Self> {
        let store = platform::real_path(&folders::cache("slots")?);
        for number in 0.. {
            let folder = store.join(format!("{name}-{number}"));
            let lock = fs::create_dir_all(&folder).and_then(|()| try_lock(&folder));
            let lock = lock.with_context(|| format!("cannot lock {}", folder.display()))?;
            if let Some(lock) = lock {
                let taken = SystemTime::now();
                lock.set_modified(taken)?;
                return Ok(Self { folder, is_abandoned: false, cap_bytes, taken, _lock: lock });
            }
        }
        unreachable!("only so many runs can hold a slot")
    }

    pub fn cap_bytes(&self) -> u64 {
        self.cap_bytes
    }

    pub fn empty(&self) -> std::io::Result<()> {
        empty(&self.folder)
    }

    /// Removes the least recently used slots that are free, of any project, down to the cap.
    fn evict(&self) {
        let store = self.folder.parent().unwrap_or(&self.folder);
        let mut slots: Vec<_> = files::entries(store)
            .map(|entry| entry.path())
            .map(|slot| {
                (Stamp::at(&slot.join(LOCK)).map(|it| it.modified_nanos), size(&slot), slot)
            })
            .collect();
        slots.sort();
        let mut total: u64 = slots.iter().map(|slot| slot.1).sum();
        for (_, size, slot) in slots {
            if total <= self.cap_bytes {
                break;
            }
            let is_own = slot == self.folder;
            let lock = if is_own { None } else { try_lock(&slot).ok().flatten() };
            // Renamed first, so that no run can take a slot that is half removed.
            let doomed = store.join(format!("evicted-{:x}", fastrand::u64(..)));
            if lock.is_some() || is_own && size > self.cap_bytes {
                // Windows renames no folder with an open file, as the lock is.
                _ = fs::rename(&slot, &doomed)
                    .map_or_else(|_| empty(&slot), |()| files::remove(&doomed));
                total -= size;
            }
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let record = self.folder.join(SIZE);
        if self.is_abandoned {
            _ = fs::remove_file(record);
            return;
        }
        let age = fs::metadata(&record).ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        let was_long = self.taken.elapsed().is_ok_and(|it| it > MEASURE_AFTER);
        if was_long || age.is_none_or(|age| age > MEASURE_EVERY) {
            _ = fs::write(record, files::size(&self.folder, u64::MAX).to_string());
        }
        self.evict();
    }
}

fn empty(slot: &Path) -> std::io::Result<()> {
    let mut contents = files::entries(slot).filter(|it| it.file_name() != LOCK);
    contents.try_for_each(|entry| files::remove(&entry.path()))
}

/// A slot that was abandoned, or whose first run was killed, has no record, and is measured now.
fn size(slot: &Path) -> u64 {
    let recorded = fs::read_to_string(slot.join(SIZE)).ok().and_then(|it| it.parse().ok());
    recorded.unwrap_or_else(|| files::size(slot, u64::MAX))
}

fn try_lock(slot: &Path) -> std::io::Result<Option<File>> {
    let mut options = File::options();
    options.write(true).create(true);
    let try_one = |name| {
        let file = match options.open(slot.join(name)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        match file.try_lock() {
            Err(fs::TryLockError::Error(error)) => Err(error),
            locked => Ok(locked.ok().map(|()| file)),
        }
    };
    let Some(lock) = try_one(LOCK)? else { return Ok(None) };
    let was_evicted = Stamp::at(&slot.join(LOCK)) != Some(Stamp::of(&lock.metadata()?));
    let running = if was_evicted { None } else { try_one(RUNNING)? };
    // Unlocked by hand, since a child that another thread has just forked shares the descriptor.
    Ok(running.inspect(|running| _ = running.unlock()).map(|_| lock))
}
