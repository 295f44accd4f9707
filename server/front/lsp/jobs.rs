//! All the jobs of this server, past runs that were asked for among them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::documents::Snapshot;
use super::job::{Job, State};
use super::launch::{Errand, Kind};
use super::shared::Shared;
use super::{Server, questions, report};
use crate::agent::Run;
use crate::config::Config;
use crate::journal::{self, Extent, Record, StoredRun};
use crate::run::{Answer, Event, Question, Reporter, RunId, Watcher};

const MAX_PAST_RUNS: usize = 20;
/// So many pending jobs are kept, and as many that have ended. The journal has the others.
const MAX_KEPT_JOBS: usize = 20;

#[derive(Default)]
pub struct Jobs(Shared<BTreeMap<RunId, Job>>);

impl Jobs {
    /// Changes a job, and tells the client what has changed.
    pub fn with<T>(&self, id: &RunId, change: impl FnOnce(&mut Job) -> T) -> Option<T> {
        self.0.update(|jobs| {
            let job = jobs.get_mut(id)?;
            job.last_used = Instant::now();
            let result = change(job);
            report::tell_changes(job);
            Some(result)
        })
    }

    pub fn try_with<T>(&self, id: &RunId, change: impl FnOnce(&mut Job) -> Result<T>) -> Result<T> {
        self.with(id, change).with_context(|| format!("there is no run named {id}"))?
    }

    pub fn each_newest_first(&self, visit: impl FnMut(&Job)) {
        self.0.lock().values().rev().for_each(visit);
    }

    /// Whether there was anything to stop.
    pub fn cancel_all(&self) -> bool {
        self.0.lock().values_mut().map(Job::cancel).filter(|was_busy| *was_busy).count() > 0
    }

    /// Keeps `job`, unless one of its name is there, and forgets those that were used longest ago.
    fn add(&self, job: Job) {
        let mut jobs = self.0.lock();
        for is_pending in [false, true] {
            let idle = jobs.values().filter(|it| !it.is_busy() && it.state != State::Running);
            let alike = idle.filter(|it| (it.state == State::Pending) == is_pending);
            let mut uses: Vec<_> = alike.map(|it| (it.last_used, it.id.clone())).collect();
            uses.sort();
            for mut old in uses.iter().rev().skip(MAX_KEPT_JOBS).filter_map(|it| jobs.remove(&it.1))
            {
                if is_pending {
                    old.take_back(State::Done);
                    report::tell_changes(&mut old);
                }
            }
        }
        jobs.entry(job.id.clone()).or_insert(job);
    }

    /// Gives the runs time to stop their commands.
    pub fn end_all(&self) {
        self.cancel_all();
        self.0.wait_until(Duration::from_secs(5), |jobs| !jobs.values().any(Job::is_busy));
    }
}

pub fn start(
    server: &'static Server,
    errand: Errand,
    config: Arc<Config>,
    snapshot: Snapshot,
) -> Result<()> {
    let mut buffers = snapshot.unsaved();
    if let Some(removal) = &errand.comment_removal {
        buffers.extend(removal.after.clone().map(|text| (removal.path.clone(), text)));
    }
    let line = Arc::new(Line { server, run: Shared::default() });
    let reporter = Reporter::default().with(line.clone());
    let run = Run::start(config, errand.task.clone(), buffers, &reporter)?;
    let id = run.id().clone();
    *line.run.lock() = Some(id.clone());
    let mut job = Job::new(server, id.clone(), errand);
    job.reviewed = (job.errand.kind == Kind::Review).then_some(snapshot);
    if !server.capabilities().options.events {
        server.editor.info(format!("{}…", job.title().trim_end_matches('.')));
    }
    job.last_told = Some(report::info(&job));
    server.jobs.add(job);
    server.jobs.with(&id, |job| job.work(run, reporter, None));
    Ok(())
}

/// The job of this name, from the journal if this server did not run it.
pub fn recall(server: &'static Server, name: &str) -> Result<RunId> {
    if let Some(id) = RunId::parse(name).filter(|id| server.jobs.with(id, |_| ()).is_some()) {
        return Ok(id);
    }
    let project = server.workspace.lock().projects().into_iter().next();
    let job =
        from_journal(server, journal::find(&project.map(|it| it.root).unwrap_or_default(), name)?);
    let id = job.id.clone();
    server.jobs.add(job);
    Ok(id)
}

/// What a server that has run nothing shows: after a restart, the proposal that was pending.
pub fn last_past(server: &Server) -> Option<RunId> {
    let is_new = server.jobs.0.lock().is_empty();
    let past = if is_new { past_runs(server) } else { Vec::new() };
    let ended = past.into_iter().find(|it| it.header.parent.is_none() && it.outcome().is_some());
    ended.map(|stored| stored.header.run)
}

/// Open files count too: Helix names no folder to a server that is restarted from a page.
fn past_runs(server: &Server) -> Vec<StoredRun> {
    let uris = server.documents.lock().uris();
    let workspace = server.workspace.lock();
    let of_files = uris.iter().filter_map(|uri| workspace.project_of(uri).ok());
    let roots: Vec<_> = of_files.chain(workspace.projects()).map(|it| it.root).collect();
    drop(workspace);
    journal::recent(&roots, MAX_PAST_RUNS)
}

/// Newest first.
pub fn list(server: &'static Server) -> Vec<report::Info> {
    let past = past_runs(server).into_iter().map(|stored| from_journal(server, stored));
    let mut runs: BTreeMap<_, _> = past.map(|job| (job.id.clone(), report::info(&job))).collect();
    server.jobs.each_newest_first(|job| _ = runs.insert(job.id.clone(), report::info(job)));
    runs.into_values().rev().collect()
}

fn from_journal(server: &'static Server, stored: StoredRun) -> Job {
    let (header, outcome) = (&stored.header, stored.outcome().cloned());
    let project = server.workspace.lock().project_rooted_at(&header.root);
    let first_change = outcome.iter().flat_map(|it| &it.proposal.changes).next();
    let origin = first_change.map(|change| project.uri(server, &change.path));
    let errand = Errand {
        kind: Kind::Do,
        task: header.task.clone(),
        origin,
        project,
        flags: Default::default(),
        comment_removal: None,
    };
    let mut job = Job::new(server, header.run.clone(), errand);
    let events = stored.records().filter_map(|record| match record {
        Record::Event(event) => event.headline(),
        _ => None,
    });
    (job.outcome, job.log) = (outcome, events.collect());
    if stored.applied() == Some(Extent::Part) {
        job.state = State::PartlyApplied;
        job.void_verdict_of_part();
    }
    job.last_told = Some(report::info(&job));
    job
}

/// A new line to a job, with a cancellation of its own.
pub fn reporter(server: &'static Server, id: &RunId) -> Reporter {
    let line = Line { server, run: Shared::default() };
    *line.run.lock() = Some(id.clone());
    Reporter::default().with(Arc::new(line))
}

struct Line {
    server: &'static Server,
    /// A run gives its notices about the settings before it has an id.
    run: Shared<Option<RunId>>,
}

impl Watcher for Line {
    fn on_event(&self, event: &Event) {
        let run = self.run.lock().clone();
        match (run, event) {
            (Some(id), _) => _ = self.server.jobs.with(&id, |job| job.on_event(event)),
            (None, Event::Notice { text }) => self.server.editor.warn(text),
            (None, _) => {}
        }
    }

    fn ask(&self, reporter: &Reporter, question: &Question) -> Option<Answer> {
        let id = self.run.lock().clone()?;
        Some(questions::ask(self.server, &id, reporter, question))
    }
}
