//! The index of what is on disk, shared by all of a process's runs and brought up to date by each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::string::FromUtf8Error;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

use rayon::prelude::*;
use serde::Serialize;

use super::sources::{self, MAX_SOURCE_BYTES};
use super::{Entry, store};
use crate::shadow::{Secrets, Stamp};
use crate::text;

/// So few are parsed in a moment.
const FEW_FILES: usize = 50;

/// How many texts this process has outlined.
pub(super) static PARSED: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Snapshot {
    pub entries: BTreeMap<PathBuf, Arc<Entry>>,
}

impl Snapshot {
    pub(super) fn of(entries: impl IntoIterator<Item = Arc<Entry>>) -> Self {
        Self { entries: entries.into_iter().map(|entry| (entry.path.clone(), entry)).collect() }
    }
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
    let files = lock(&project(root).latest).as_ref().map_or(0, |it| it.entries.len());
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
    let is_cold = project.is_served.load(Relaxed) && lock(&project.latest).is_none();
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
    Arc::new(Snapshot::of(entries.map(Arc::new)))
}

fn project(root: &Path) -> Arc<Project> {
    static PROJECTS: Mutex<BTreeMap<PathBuf, Arc<Project>>> = Mutex::new(BTreeMap::new());
    lock(&PROJECTS).entry(root.to_owned()).or_default().clone()
}

pub fn update(root: &Path) -> Arc<Snapshot> {
    let project = project(root);
    let _updating = lock(&project.updating);
    let known = lock(&project.latest).clone();
    let stored = || Arc::new(store::load(root).unwrap_or_default());
    let (old, files) = rayon::join(|| known.unwrap_or_else(stored), || sources::list(root));
    let changed =
        |path: &PathBuf| changed_entry(root, path, old.entries.get(path).map(Arc::as_ref));
    let changed: Vec<Entry> = files.par_iter().filter_map(changed).collect();

    let mut new = old.clone();
    if !changed.is_empty() || files.len() != old.entries.len() {
        let kept = files.iter().filter_map(|path| old.entries.get(path).cloned());
        let entries = kept.chain(changed.into_iter().map(Arc::new));
        new = Arc::new(Snapshot::of(entries));
        let (root, snapshot) = (root.to_owned(), new.clone());
        // An index that cannot be stored is only built again.
        let save = move || _ = store::save(&root, &snapshot);
        if project.is_served.load(Relaxed) { _ = thread::spawn(save) } else { save() }
    }
    *lock(&project.latest) = Some(new.clone());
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

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
