//! The jobs that wait, the one at work, and the fixes that are ready.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::job::{self, Done, Job, Project, Ready};
use crate::run::{Cancelled, Diagnostic, Reporter, catch_panic};
use crate::shadow;

const PAUSE_IN_TYPING: Duration = Duration::from_millis(500);
const MAX_WAITING: usize = 8;
const MAX_READY: usize = 8;
const MAX_DONE: usize = 200;

#[derive(Default)]
pub struct Preparer {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The next comes first.
    waiting: VecDeque<Entry>,
    current: Option<Current>,
    /// The jobs that have run on the present text, and the warm-ups of each project.
    done: VecDeque<(PathBuf, Job)>,
    ready: VecDeque<Ready>,
    last_change: Option<Instant>,
    /// How many things that the user has asked for are under way.
    pauses: usize,
    has_thread: bool,
}

#[derive(Clone)]
struct Entry {
    project: Arc<dyn Project>,
    job: Job,
}

struct Current {
    entry: Entry,
    reporter: Reporter,
    is_outdated: bool,
}

/// Keeps background work from running until it is dropped.
pub struct Pause(&'static Preparer);

impl Preparer {
    /// Returns at once. The latest fix is worked on first, since the user is looking at it.
    pub fn add(&'static self, project: Arc<dyn Project>, job: Job) {
        let (entry, mut state) = (Entry { project, job }, self.state.lock());
        let is_at_work = state.current.iter().any(|it| !it.is_outdated && it.entry.is(&entry));
        if is_at_work || state.is_done(&entry) {
            return;
        }
        state.push(entry);
        if !std::mem::replace(&mut state.has_thread, true) {
            // A thread inherits its priority, so those that runs share must exist before this one.
            _ = (rayon::current_num_threads(), crate::run::runtime());
            thread::spawn(move || self.work());
        }
    }

    /// A file or a buffer at or under `path` has changed, or one of a project that holds it.
    pub fn invalidate(&self, path: &Path) {
        let is_affected = |root: &Path| path.starts_with(root) || root.starts_with(path);
        let is_outdated =
            |root: &Path, job: &Job| is_affected(root) && !matches!(job, Job::Warm(_));
        let mut state = self.state.lock();
        state.last_change = Some(Instant::now());
        state.waiting.retain(|it| !is_outdated(it.project.root(), &it.job));
        state.done.retain(|(root, job)| !is_outdated(root, job));
        state.ready.retain(|it| !is_affected(&it.root));
        let current = state.current.as_mut();
        if let Some(current) =
            current.filter(|it| is_outdated(it.entry.project.root(), &it.entry.job))
        {
            current.is_outdated = true;
            current.reporter.cancel();
        }
    }

    /// The fixes that are ready, waiting or at work under `path`, for a save that will outdate them.
    pub fn wanted(&self, root: &Path) -> Vec<Job> {
        let state = self.state.lock();
        let entries = state.current.iter().map(|it| &it.entry).chain(&state.waiting);
        let open = entries.map(|it| (it.project.root(), &it.job));
        let all = open.chain(state.done.iter().rev().map(|it| (&*it.0, &it.1)));
        let fixes = all.filter(|it| it.0 == root && matches!(it.1, Job::Fix(_)));
        fixes.map(|it| it.1.clone()).take(MAX_WAITING).collect()
    }

    /// The title of the fix that is ready for `diagnostic`.
    pub fn title(&self, root: &Path, diagnostic: &Diagnostic) -> Option<String> {
        let state = self.state.lock();
        let ready = state.ready.iter().find(|it| it.root == root && it.fixes(diagnostic))?;
        let title = ready.prepared.fits_disk().then(|| ready.title.clone());
        drop(state);
        if title.is_none() {
            self.invalidate(root);
        }
        title
    }

    pub fn take(&self, root: &Path, diagnostic: &Diagnostic) -> Option<Ready> {
        let mut state = self.state.lock();
        let index = state.ready.iter().position(|it| it.root == root && it.fixes(diagnostic))?;
        state.ready.remove(index)
    }

    /// Stops the job at work, which is done again later.
    pub fn pause(&'static self) -> Pause {
        let mut state = self.state.lock();
        state.pauses += 1;
        state.current.iter().for_each(|it| it.reporter.cancel());
        Pause(self)
    }

    fn work(&self) {
        shadow::lower_priority();
        while let Some((entry, reporter)) = self.next() {
            let done = catch_panic(|| job::run(&*entry.project, &entry.job, &reporter));
            let titles = self.state.lock().finish(done);
            titles.into_iter().for_each(|titles| entry.project.on_idle(titles));
        }
        shadow::release_memory();
    }

    /// `None` ends the thread.
    fn next(&self) -> Option<(Entry, Reporter)> {
        let mut state = self.state.lock();
        self.wait_for_quiet(&mut state);
        let Some(entry) = state.waiting.pop_front() else {
            state.has_thread = false;
            return None;
        };
        let reporter = Reporter::default();
        state.current =
            Some(Current { entry: entry.clone(), reporter: reporter.clone(), is_outdated: false });
        Some((entry, reporter))
    }

    fn wait_for_quiet(&self, state: &mut MutexGuard<State>) {
        while !state.waiting.is_empty() {
            match state.last_change.and_then(|it| PAUSE_IN_TYPING.checked_sub(it.elapsed())) {
                _ if state.pauses > 0 => self.changed.wait(state),
                Some(left) => _ = self.changed.wait_for(state, left),
                None => return,
            }
        }
    }
}

impl State {
    fn push(&mut self, entry: Entry) {
        self.waiting.retain(|it| !it.is(&entry));
        match entry.job {
            Job::Warm(_) => self.waiting.push_back(entry),
            _ => self.waiting.push_front(entry),
        }
        self.waiting.truncate(MAX_WAITING);
    }

    fn is_done(&self, entry: &Entry) -> bool {
        let root = entry.project.root();
        let is_fixed = |it: &Ready| matches!(&entry.job, Job::Fix(wanted) if it.root == root && it.fixes(wanted));
        self.done.iter().any(|it| it.0 == root && is_same(&it.1, &entry.job))
            || self.ready.iter().any(is_fixed)
    }

    /// Gives the titles of the project's ready fixes, if that was its last job.
    fn finish(&mut self, done: anyhow::Result<Done>) -> Option<Vec<String>> {
        let Current { entry, is_outdated, .. } = self.current.take()?;
        let (project, root) = (entry.project.clone(), entry.project.root().to_owned());
        match done {
            _ if is_outdated => {}
            Err(error) if error.is::<Cancelled>() => self.push(entry),
            // The user may allow it at any time.
            Ok(Done::NotAllowed) => {}
            done => {
                self.done.push_back((root.clone(), entry.job));
                match done {
                    Ok(Done::Ready(ready)) => self.ready.push_front(*ready),
                    Ok(Done::Found(jobs)) => {
                        let entries = jobs
                            .into_iter()
                            .rev()
                            .map(|job| Entry { project: project.clone(), job });
                        entries.for_each(|it| self.push(it));
                    }
                    Ok(_) => {}
                    Err(error) => tracing::debug!(error = format!("{error:#}"), "nothing prepared"),
                }
            }
        }
        self.ready.truncate(MAX_READY);
        self.done.drain(..self.done.len().saturating_sub(MAX_DONE));
        let waiting = std::mem::take(&mut self.waiting);
        self.waiting = waiting.into_iter().filter(|it| !self.is_done(it)).collect();
        let titles = self.ready.iter().filter(|it| it.root == root).map(|it| it.title.clone());
        self.waiting.iter().all(|it| it.project.root() != root).then(|| titles.collect())
    }
}

impl Entry {
    fn is(&self, other: &Self) -> bool {
        self.project.root() == other.project.root() && is_same(&self.job, &other.job)
    }
}

/// A project is warmed once for each kind of file.
fn is_same(one: &Job, other: &Job) -> bool {
    match (one, other) {
        (Job::Warm(one), Job::Warm(other)) => one.extension() == other.extension(),
        _ => one == other,
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.state.lock().pauses -= 1;
        self.0.changed.notify_all();
    }
}
