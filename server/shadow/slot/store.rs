//! The slots on disk: locking a free one, and keeping them all under the cap.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};

use crate::config::folders;
use crate::platform;
use crate::run::Reporter;
use crate::shadow::files::{self, Stamp};
use crate::shadow::sandbox::RUNNING;

const LOCK: &str = "lock";
const SIZE: &str = "size";

/// To measure a slot is to walk its builds, which a short run does too little to change.
const MEASURE_AFTER: Duration = Duration::from_secs(5);
const MEASURE_EVERY: Duration = Duration::from_secs(600);

/// How long a run waits for background work to give up the warm slot.
const YIELD_TIMEOUT: Duration = Duration::from_secs(3);
const YIELD_POLL: Duration = Duration::from_millis(20);
const BACKGROUND_POLL: Duration = Duration::from_millis(250);

/// A slot's folder, for as long as it is locked.
///
/// Background work gives its lock file a length. A run that wants the slot, in any process, empties
/// that file, and the background work is cancelled.
pub struct Lease {
    pub folder: PathBuf,
    pub is_abandoned: bool,
    cap_bytes: u64,
    taken: SystemTime,
    lock: File,
    /// Ends the thread that watches the lock file.
    watch: Option<Sender<()>>,
}

impl Lease {
    /// The first slot of this name that no run holds.
    pub fn take(name: &str, cap_bytes: u64) -> Result<Self> {
        for number in 0.. {
            let folder = folder_of(name, number)?;
            let mut lease = Self::try_take(&folder, cap_bytes)?;
            let (began, mut has_asked) = (Instant::now(), false);
            while lease.is_none() && began.elapsed() < YIELD_TIMEOUT {
                has_asked |= ask_to_yield(&folder);
                if !has_asked {
                    break;
                }
                thread::sleep(YIELD_POLL);
                lease = Self::try_take(&folder, cap_bytes)?;
            }
            if let Some(lease) = lease {
                return Ok(lease);
            }
        }
        unreachable!("only so many runs can hold a slot")
    }

    /// Waits for the first slot, since to warm any other would help no run. `reporter` is cancelled
    /// when a run wants it.
    pub fn take_in_background(name: &str, cap_bytes: u64, reporter: &Reporter) -> Result<Self> {
        let folder = folder_of(name, 0)?;
        let mut lease = loop {
            match Self::try_take(&folder, cap_bytes)? {
                Some(lease) => break lease,
                None => reporter.wait(async { tokio::time::sleep(BACKGROUND_POLL).await })?,
            }
        };
        lease.lock.set_len(1)?;
        let ((watch, has_ended), reporter) = (mpsc::channel(), reporter.clone());
        thread::spawn(move || {
            while has_ended.recv_timeout(YIELD_POLL) == Err(RecvTimeoutError::Timeout) {
                if !is_in_background(&folder) {
                    return reporter.cancel();
                }
            }
        });
        lease.watch = Some(watch);
        Ok(lease)
    }

    fn try_take(folder: &Path, cap_bytes: u64) -> Result<Option<Self>> {
        let lock = fs::create_dir_all(folder).and_then(|()| try_lock(folder));
        let lock = lock.with_context(|| format!("cannot lock {}", folder.display()))?;
        let Some(lock) = lock else { return Ok(None) };
        let (folder, taken) = (folder.to_owned(), SystemTime::now());
        lock.set_len(0)?;
        lock.set_modified(taken)?;
        Ok(Some(Self { folder, is_abandoned: false, cap_bytes, taken, lock, watch: None }))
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
        self.watch.take();
        let record = self.folder.join(SIZE);
        if self.is_abandoned {
            _ = fs::remove_file(record);
            return;
        }
        // Go makes its module cache read-only, which would stop the user's `rm -rf`.
        files::open_up(&self.folder.join("caches"));
        let age = fs::metadata(&record).ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        let was_long = self.taken.elapsed().is_ok_and(|it| it > MEASURE_AFTER);
        if was_long || age.is_none_or(|age| age > MEASURE_EVERY) {
            files::open_up(&self.folder);
            _ = fs::write(record, files::size(&self.folder, u64::MAX).to_string());
        }
        self.evict();
    }
}

fn folder_of(name: &str, number: usize) -> Result<PathBuf> {
    Ok(platform::real_path(&folders::cache("slots")?).join(format!("{name}-{number}")))
}

fn is_in_background(slot: &Path) -> bool {
    slot.join(LOCK).metadata().is_ok_and(|it| it.len() > 0)
}

/// Returns whether background work held the slot.
fn ask_to_yield(slot: &Path) -> bool {
    is_in_background(slot) && File::create(slot.join(LOCK)).is_ok()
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
