//! The files that the index has yet to read, and the entries that were made from them meanwhile.

use std::fs;
use std::path::{Path, PathBuf};
use std::string::FromUtf8Error;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::entry::Entry;
use super::sources::MAX_SOURCE_BYTES;
use super::store::PARSED;
use crate::shadow::{Secrets, Stamp};
use crate::text;

/// Few enough that other work on the thread pool does not wait long.
const BATCH_FILES: usize = 64;

/// A file that is new or may have changed, with its old entry.
pub struct Stale {
    pub path: PathBuf,
    pub old: Option<Arc<Entry>>,
}

#[derive(Default)]
pub struct Backlog {
    waiting: Mutex<Vec<Stale>>,
    finished: Mutex<Vec<Arc<Entry>>>,
}

impl Backlog {
    pub fn len(&self) -> usize {
        self.waiting.lock().len()
    }

    pub fn replace(&self, files: Vec<Stale>) {
        *self.waiting.lock() = files;
    }

    pub fn take_finished(&self) -> Vec<Arc<Entry>> {
        std::mem::take(&mut self.finished.lock())
    }

    /// Returns false if nothing was left to do.
    pub fn work(&self, root: &Path) -> bool {
        let mut waiting = self.waiting.lock();
        let rest = waiting.len().saturating_sub(BATCH_FILES);
        let batch = waiting.split_off(rest);
        drop(waiting);
        let entries = entries(root, &batch);
        self.finished.lock().extend(entries);
        !batch.is_empty()
    }
}

pub fn entries(root: &Path, files: &[Stale]) -> Vec<Arc<Entry>> {
    files.par_iter().map(|file| Arc::new(file.entry(root))).collect()
}

impl Stale {
    pub fn contains(&self, root: &Path, word: &str) -> bool {
        read(root, &self.path).is_some_and(|it| !text::occurrences(&it, word).is_empty())
    }

    fn entry(&self, root: &Path) -> Entry {
        let stamp = Stamp::at(&root.join(&self.path)).and_then(Stamp::settled);
        let mut entry = match (read(root, &self.path), &self.old) {
            (None, _) => Entry::blank(&self.path),
            (Some(text), Some(old)) if old.is_of(&text) => Entry::clone(old),
            (Some(text), _) => {
                PARSED.fetch_add(1, Relaxed);
                Entry::new(&self.path, &text)
            }
        };
        entry.stamp = stamp;
        entry
    }
}

fn read(root: &Path, path: &Path) -> Option<String> {
    let metadata = fs::symlink_metadata(root.join(path)).ok()?;
    let is_source = metadata.is_file() && metadata.len() <= MAX_SOURCE_BYTES;
    let may_read = is_source && !Secrets::of_files(root).is_secret_file(path);
    let bytes = may_read.then(|| fs::read(root.join(path)).ok())??;
    // The same text as `View::show` gives, since an outline holds offsets.
    let decoded = |error: FromUtf8Error| text::decode(error.as_bytes()).into_owned();
    Some(String::from_utf8(bytes).unwrap_or_else(decoded)).filter(|text| !text.contains('\0'))
}
