//! The index of what is on disk, shared by all of a process's runs and brought up to date by each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

use rayon::prelude::*;
use serde::Serialize;

use super::scan::{Listing, MAX_SOURCE_BYTES, Stamp};
use super::{Entry, store};
use crate::shadow::Secrets;

/// How many texts this process has outlined.
pub(super) static PARSED: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Snapshot {
    pub entries: BTreeMap<PathBuf, Arc<Entry>>,
}

#[derive(Default)]
struct Project {
    /// Held for the length of an update.
    listing: Mutex<Listing>,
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

pub fn current(root: &Path) -> Arc<Snapshot> {
    let project = project(root);
    if project.is_served.load(Relaxed) && lock(&project.latest).is_none() {
        return Arc::default();
    }
    update(root)
}

fn project(root: &Path) -> Arc<Project> {
    static PROJECTS: Mutex<BTreeMap<PathBuf, Arc<Project>>> = Mutex::new(BTreeMap::new());
    lock(&PROJECTS).entry(root.to_owned()).or_default().clone()
}

pub fn update(root: &Path) -> Arc<Snapshot> {
    let project = project(root);
    let mut listing = lock(&project.listing);
    let known = lock(&project.latest).clone();
    let (old, ()) =
        rayon::join(|| known.unwrap_or_else(|| Arc::new(store::load(root).unwrap_or_default())), {
            let listing = &mut *listing;
            move || {
                if !listing.is_current() {
                    *listing = Listing::new(root);
                }
            }
        });
    let changed =
        |path: &PathBuf| changed_entry(root, path, old.entries.get(path).map(Arc::as_ref));
    let changed: Vec<Entry> = listing.files.par_iter().filter_map(changed).collect();

    let mut new = old.clone();
    if !changed.is_empty() || listing.files.len() != old.entries.len() {
        let kept = listing.files.iter().filter_map(|path| old.entries.get(path).cloned());
        let entries = kept.chain(changed.into_iter().map(Arc::new));
        new = Arc::new(Snapshot { entries: entries.map(|it| (it.path.clone(), it)).collect() });
        let (root, snapshot) = (root.to_owned(), new.clone());
        // An index that cannot be stored is only built again.
        let save = move || _ = store::save(&root, &snapshot);
        if project.is_served.load(Relaxed) { _ = thread::spawn(save) } else { save() }
    }
    *lock(&project.latest) = Some(new.clone());
    new
}

fn changed_entry(root: &Path, path: &Path, old: Option<&Entry>) -> Option<Entry> {
    let full = root.join(path);
    let metadata = fs::symlink_metadata(&full).ok();
    let stamp = metadata.as_ref().and_then(Stamp::of);
    if stamp.is_some() && old.is_some_and(|old| old.stamp == stamp) {
        return None;
    }
    let is_readable = metadata.is_some_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES)
        && !Secrets::of_files(root).is_secret_file(path);
    let mut entry = match (is_readable.then(|| fs::read_to_string(full).ok()).flatten(), old) {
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

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
