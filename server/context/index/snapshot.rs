//! The index of what is on disk, shared by all of a process's runs and brought up to date by each.
//!
//! Where that would take long, a question gets the files that matter to it, and the rest are read
//! in the background. Invariant: a snapshot may lack a file, but never has an outdated entry.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;

use super::backlog::{self, Backlog, Stale};
use super::entry::Entry;
use super::sources;
use super::store::{self, PARSED};
use crate::run::{Cancelled, Reporter};
use crate::shadow::Stamp;

/// A question waits for up to this many files, which take a second or two.
const MAX_AWAITED_FILES: usize = 2000;
/// If there are more, it gets this many.
const FILES_AT_HAND: usize = 500;
/// Both numbers, for a server that has only begun to index. An editor expects an answer at once.
const FEW_FILES: usize = 50;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);
/// Each later save waits twice as long. They let the next process go on where this one ended.
const FIRST_SAVE_AFTER: Duration = Duration::from_secs(2);

pub type Snapshot = BTreeMap<PathBuf, Arc<Entry>>;

/// Which files a question needs first.
#[derive(Clone, Copy)]
pub enum Focus<'a> {
    /// Those nearest to this path.
    Near(&'a Path),
    /// Those that contain this name.
    Name(&'a str),
    Nothing,
}

#[derive(Default)]
struct Project {
    root: PathBuf,
    /// Held for the length of an update.
    updating: Mutex<()>,
    latest: Mutex<Option<Arc<Snapshot>>>,
    backlog: Backlog,
    /// A thread is working through the backlog.
    is_indexing: AtomicBool,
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

/// Says how much is left, if the index is being built.
pub fn report_progress(root: &Path, reporter: &Reporter) {
    let left = project(root).backlog.len();
    if left > MAX_AWAITED_FILES {
        reporter.advise("This project is large. Rein starts with the nearest files, and indexes the rest as it works");
    }
    if left > 0 {
        reporter.status(progress(left));
    }
}

fn progress(left: usize) -> String {
    format!("Indexing the project: {} to go", crate::text::count(left, "file"))
}

pub fn warm(root: &Path) {
    let project = project(root);
    project.is_served.store(true, Relaxed);
    thread::spawn(move || project.update(Focus::Nothing));
}

pub fn current(root: &Path, focus: Focus) -> Arc<Snapshot> {
    project(root).update(focus).0
}

/// Waits for every file, and shows its progress.
pub fn complete(root: &Path, reporter: &Reporter) -> Result<Arc<Snapshot>, Cancelled> {
    let (project, mut reported) = (project(root), Instant::now());
    loop {
        if let (snapshot, true) = project.update(Focus::Nothing) {
            return Ok(snapshot);
        }
        while project.backlog.work(root) {
            reporter.ensure_running()?;
            if reported.elapsed() > PROGRESS_EVERY {
                reporter.status(progress(project.backlog.len()));
                reported = Instant::now();
            }
        }
    }
}

fn project(root: &Path) -> Arc<Project> {
    static PROJECTS: Mutex<BTreeMap<PathBuf, Arc<Project>>> = Mutex::new(BTreeMap::new());
    let new = || Arc::new(Project { root: root.to_owned(), ..Project::default() });
    PROJECTS.lock().entry(root.to_owned()).or_insert_with(new).clone()
}

impl Project {
    /// Also returns whether the snapshot has every file.
    fn update(self: &Arc<Self>, focus: Focus) -> (Arc<Snapshot>, bool) {
        let (root, _updating) = (self.root.as_path(), self.updating.lock());
        let known = self.latest.lock().clone();
        let is_served = self.is_served.load(Relaxed);
        let is_hurried = is_served && (known.is_none() || self.backlog.len() > 0);
        let stored = || Arc::new(by_path(store::load(root).unwrap_or_default()).collect());
        let (mut snapshot, files) =
            rayon::join(|| known.unwrap_or_else(stored), || sources::list(root));
        let finished = self.backlog.take_finished();
        let mut has_changed = !finished.is_empty();
        if has_changed {
            Arc::make_mut(&mut snapshot).extend(by_path(finished));
        }

        let mut stale: Vec<Stale> =
            files.par_iter().filter_map(|path| if_stale(root, path, &snapshot)).collect();
        tracing::debug!(files = files.len(), changed = stale.len(), "index updated");
        let (max_awaited, at_hand) =
            if is_hurried { (FEW_FILES, FEW_FILES) } else { (MAX_AWAITED_FILES, FILES_AT_HAND) };
        let urgent = match stale.len() <= max_awaited {
            true => std::mem::take(&mut stale),
            false => take_urgent(root, &mut stale, &files, focus, at_hand),
        };
        let is_outdated = stale.iter().any(|it| it.old.is_some());
        if !urgent.is_empty() || is_outdated || snapshot.len() + stale.len() != files.len() {
            let entries = Arc::make_mut(&mut snapshot);
            entries.extend(by_path(backlog::entries(root, &urgent)));
            stale.iter().for_each(|it| _ = entries.remove(&it.path));
            if entries.len() + stale.len() != files.len() {
                entries.retain(|path, _| files.binary_search(path).is_ok());
            }
            has_changed = true;
        }

        let is_whole = stale.is_empty();
        self.backlog.replace(stale);
        *self.latest.lock() = Some(snapshot.clone());
        let project = self.clone();
        if !is_whole && !self.is_indexing.swap(true, Relaxed) {
            thread::spawn(move || project.index_the_rest());
        } else if is_whole && has_changed {
            if is_served { _ = thread::spawn(move || project.save()) } else { project.save() }
        }
        (snapshot, is_whole)
    }

    fn index_the_rest(self: Arc<Self>) {
        let (began, mut next_save) = (Instant::now(), FIRST_SAVE_AFTER);
        while self.backlog.work(&self.root) {
            if began.elapsed() > next_save {
                self.update(Focus::Nothing);
                self.save();
                next_save = 2 * began.elapsed();
            }
        }
        self.is_indexing.store(false, Relaxed);
        self.update(Focus::Nothing);
    }

    /// An index that cannot be stored is only built again.
    fn save(&self) {
        let latest = self.latest.lock().clone().unwrap_or_default();
        _ = store::save(&self.root, latest.values().collect());
    }
}

fn by_path(entries: Vec<Arc<Entry>>) -> impl Iterator<Item = (PathBuf, Arc<Entry>)> {
    entries.into_iter().map(|entry| (entry.path.clone(), entry))
}

fn if_stale(root: &Path, path: &Path, snapshot: &Snapshot) -> Option<Stale> {
    let old = snapshot.get(path);
    let is_current = old.is_some_and(|old| match Stamp::at(&root.join(path)) {
        Some(stamp) => old.stamp.is_some() && old.stamp == stamp.settled(),
        // A folder may let its files be listed, and no more. Trying again would never end.
        None => old.stamp.is_none(),
    });
    (!is_current).then(|| Stale { path: path.to_owned(), old: old.cloned() })
}

/// Takes the files that `focus` needs out of `stale`: all that have its name, or the nearest `limit`
/// of the project's `files`.
fn take_urgent(
    root: &Path,
    stale: &mut Vec<Stale>,
    files: &[PathBuf],
    focus: Focus,
    limit: usize,
) -> Vec<Stale> {
    let wanted: Vec<&Path> = match focus {
        Focus::Nothing => Vec::new(),
        Focus::Name(name) => {
            let found = stale.par_iter().filter(|it| it.contains(root, name));
            found.map(|it| it.path.as_path()).collect()
        }
        // Files that are current count too, so that asking again costs nothing.
        Focus::Near(place) => {
            let rank =
                |path: &Path| (Reverse(sources::shared_depth(place, path)), path.iter().count());
            let mut ranked = Vec::from_iter(files.iter().map(|it| rank(it)).zip(0..));
            ranked.sort_unstable();
            ranked.truncate(limit);
            ranked.into_iter().map(|(_, number): (_, usize)| files[number].as_path()).collect()
        }
    };
    let wanted: foldhash::HashSet<PathBuf> = wanted.into_iter().map(Path::to_owned).collect();
    stale.extract_if(.., |it| wanted.contains(&it.path)).collect()
}
