//! The index of what is on disk, shared by all of a process's runs and brought up to date by each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::string::FromUtf8Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;

use super::entry::Entry;
use super::sources::{self, MAX_SOURCE_BYTES};
use super::store::{self, PARSED};
use crate::shadow::{Secrets, Stamp};
use crate::text;

/// So few are parsed in a moment.
const FEW_FILES: usize = 50;

pub type Snapshot = BTreeMap<PathBuf, Arc<Entry>>;

fn by_path(entries: impl IntoIterator<Item = Arc<Entry>>) -> Arc<Snapshot> {
    Arc::new(entries.into_iter().map(|entry| (entry.path.clone(), entry)).collect())
}

#[derive(Default)]
struct Project {
    /// Held for the length of an update.
    updating: Mutex<()>,
    latest: Mutex<Option<Arc<Snapshot>>>,
    /// Whether a long-lived process keeps it, which does slow work in the background.
    is_served: AtomicBool,
}

#[derive(Serialize)]
pub struct Statistics {
    pub files: usize,
    /// By this process.
    pub parsed: usize,
}

pub fn statistics(root: &Path) -> Statistics {
    let files = project(root).latest.lock().as_ref().map_or(0, |it| it.len());
    Statistics { files, parsed: PARSED.load(Relaxed) }
}

pub fn warm(root: &Path) {
    let (project, root) = (project(root), root.to_owned());
    project.is_served.store(true, Relaxed);
    thread::spawn(move || update(&root));
}

/// While a server's index is cold, a few files that hold `word` stand in for it.
pub fn current(root: &Path, word: Option<&str>) -> Arc<Snapshot> {
    let project = project(root);
    let is_cold = project.is_served.load(Relaxed) && project.latest.lock().is_none();
    let files = if is_cold { sources::list(root) } else { Vec::new() };
    if files.len() < FEW_FILES {
        return update(root);
    }
    let Some(word) = word else { return Arc::default() };
    let holds_word = |path: &&PathBuf| read(root, path).is_some_and(|text| text.contains(word));
    let entries = files
        .iter()
        .filter(holds_word)
        .take(FEW_FILES)
        .filter_map(|it| changed_entry(root, it, None));
    by_path(entries.map(Arc::new))
}

fn project(root: &Path) -> Arc<Project> {
    static PROJECTS: Mutex<BTreeMap<PathBuf, Arc<Project>>> = Mutex::new(BTreeMap::new());
    PROJECTS.lock().entry(root.to_owned()).or_default().clone()
}

pub fn update(root: &Path) -> Arc<Snapshot> {
    let project = project(root);
    let _updating = project.updating.lock();
    let known = project.latest.lock().clone();
    let stored = || by_path(store::load(root).unwrap_or_default());
    let (old, files) = rayon::join(|| known.unwrap_or_else(stored), || sources::list(root));
    let changed = |path: &PathBuf| changed_entry(root, path, old.get(path).map(Arc::as_ref));
    let changed: Vec<Entry> = files.par_iter().filter_map(changed).collect();

    tracing::debug!(files = files.len(), changed = changed.len(), "index updated");
    let mut new = old.clone();
    if !changed.is_empty() || files.len() != old.len() {
        let kept = files.iter().filter_map(|path| old.get(path).cloned());
        let entries = kept.chain(changed.into_iter().map(Arc::new));
        new = by_path(entries);
        let (root, snapshot) = (root.to_owned(), new.clone());
        // An index that cannot be stored is only built again.
        let save = move || _ = store::save(&root, snapshot.values().collect());
        if project.is_served.load(Relaxed) { _ = thread::spawn(save) } else { save() }
    }
    *project.latest.lock() = Some(new.clone());
    new
}

fn changed_entry(root: &Path, path: &Path, old: Option<&Entry>) -> Option<Entry> {
    let stamp = Stamp::at(&root.join(path)).and_then(Stamp::settled);
    if stamp.is_some() && old.is_some_and(|old| old.stamp == stamp) {
        return None;
    }

    let mut entry = match (read(root, path), old) {
        (None, _) => Entry::blank(path),
        (Some(text), Some(old)) if old.is_of(&text) => old.clone(),
        (Some(text), _) => {
            PARSED.fetch_add(1, Relaxed);
            Entry::new(path, &text)
        }
    };
    entry.stamp = stamp;
    Some(entry)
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
