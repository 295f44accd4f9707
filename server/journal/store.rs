//! The folder of journals: where each lies, which are in use, and which must go.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use super::files::{explain, private_file};
use crate::config::folders;
use crate::run::RunId;
use crate::sort::Sort;

const EXTENSION: &str = "jsonl";
/// A journal whose header is still being written.
pub(super) const UNBORN: &str = "new";
/// A claim that is younger than this may be about to be locked.
const CLAIM_GRACE: Duration = Duration::from_secs(60);

pub(super) fn path_of(run: &RunId) -> Result<PathBuf> {
    Ok(folders::state("runs")?.join(format!("{run}.{EXTENSION}")))
}

fn lock_of(run: &RunId) -> Result<PathBuf> {
    Ok(folders::state("claims")?.join(run.to_string()))
}

/// The right to work on a run. The system takes it back when the process ends, however it ends.
pub struct Claim {
    _lock: File,
}

impl Claim {
    pub fn take(run: &RunId) -> Result<Self> {
        let path = lock_of(run)?;
        let file = private_file(&path)?;
        // Whoever only asks whether the run is live holds the lock for a moment.
        for _ in 0..25 {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _lock: file }),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(explain(error, &path)),
            }
        }
        bail!(
            "run {run} is still going, or waits for an answer in another Rein; `rein show {run} --follow` watches it"
        )
    }
}

/// An id for this process, which [`is_live`] knows for as long as the process runs.
pub fn process_id() -> RunId {
    static OWN: LazyLock<(RunId, Option<Claim>)> = LazyLock::new(|| {
        let id = RunId::generate();
        (id.clone(), Claim::take(&id).ok())
    });
    OWN.0.clone()
}

pub fn is_live(run: &RunId) -> bool {
    let file = lock_of(run).ok().and_then(|path| File::open(path).ok());
    file.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// In bytes, or 0 if the journal is gone.
pub fn size(run: &RunId) -> u64 {
    path_of(run).ok().and_then(|path| path.metadata().ok()).map_or(0, |it| it.len())
}

pub(super) fn newest_first() -> Result<Vec<RunId>> {
    let journals = files()?.into_iter().filter(|(_, path)| has_extension(path, EXTENSION));
    Ok(journals.map(|(run, _)| run).collect())
}

/// Removes the oldest journals until the rest fit in `max_bytes`. A live run's always stays.
pub fn prune(max_bytes: u64) -> Result<()> {
    let (mut total, mut kept) = (0, BTreeSet::new());
    for (run, path) in files()? {
        total += path.metadata().map_or(0, |it| it.len());
        if (total > max_bytes || has_extension(&path, UNBORN)) && !is_live(&run) {
            // Another Rein may have been quicker.
            _ = fs::remove_file(path);
            _ = fs::remove_file(lock_of(&run)?);
        } else {
            kept.insert(run);
        }
    }
    // A claim with no journal is that of a run which is gone, or that of a process.
    for claim in fs::read_dir(folders::state("claims")?)?.flatten() {
        let Some(id) = claim.file_name().to_str().and_then(RunId::parse) else { continue };
        let age = claim.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if !kept.contains(&id) && age > Some(CLAIM_GRACE) && !is_live(&id) {
            _ = fs::remove_file(claim.path());
        }
    }
    Ok(())
}

/// The newest first.
fn files() -> Result<Vec<(RunId, PathBuf)>> {
    let paths = fs::read_dir(folders::state("runs")?)?.flatten().map(|entry| entry.path());
    let own = paths.filter(|path| has_extension(path, EXTENSION) || has_extension(path, UNBORN));
    let mut files: Vec<_> =
        own.filter_map(|path| Some((RunId::parse(path.file_stem()?.to_str()?)?, path))).collect();
    files.stable_sort_by(|a, b| b.cmp(a));
    Ok(files)
}

fn has_extension(path: &std::path::Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it == extension)
}
