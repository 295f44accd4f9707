//! The sessions that this server holds: its own, and past runs that the editor has asked about.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;

use super::bridge::Bridge;
use super::client::Client;
use super::presenter::Presenter;
use super::snapshot::Snapshot;
use super::view::{Info, Kind, Request, View};
use super::{check, thread};
use crate::agent::Prepared;
use crate::journal::{self, Record, StoredRun};
use crate::run::{Attachments, FileChange, Reporter, RunId, Scope, Task};
use crate::session::{self, Session, State, Status};
use crate::sort::Sort;

const MAX_PAST_RUNS: usize = 20;
/// So many pending proposals are kept, and as many other sessions. The journal has the rest.
const MAX_KEPT: usize = 20;
/// Opening a journal takes milliseconds. This only keeps a stuck disk from stalling the server.
const MAX_START_TIME: Duration = Duration::from_secs(2);

pub struct Sessions {
    pub client: &'static Client,
    /// Each with the time when it was last used.
    open: Mutex<BTreeMap<RunId, (Entry, Instant)>>,
    /// One for each run that was asked for. It disconnects once the run is open or has failed.
    starting: Mutex<Vec<Receiver<()>>>,
}

#[derive(Clone)]
pub struct Entry {
    pub session: Arc<Session>,
    pub presenter: Arc<Presenter>,
}

/// All that a new session needs.
pub struct Start {
    pub request: Request,
    pub attachments: Attachments,
    pub comment_removal: Option<FileChange>,
    /// The texts that the request refers to.
    pub files: Snapshot,
    pub expected: Option<Sender<()>>,
}

impl Sessions {
    pub fn new(client: &'static Client) -> Self {
        Self { client, open: Mutex::default(), starting: Mutex::default() }
    }

    /// Until the result is dropped, the list of runs waits for one more.
    pub fn expect_run(&self) -> Sender<()> {
        let ((sender, receiver), mut starting) = (mpsc::channel(), self.starting.lock());
        starting.retain(|it| it.try_recv() == Err(TryRecvError::Empty));
        starting.push(receiver);
        sender
    }

    /// Opens a session. `Session::work` must follow.
    pub fn start(
        &self,
        Start { request, attachments, comment_removal, files, expected }: Start,
    ) -> Result<Entry> {
        files.warnings().iter().for_each(|warning| self.client.connection.warn(warning));
        let (bridge, reporter) = self.bridge(request.clone());
        let session = match self.prepared_for(&request, &files)? {
            Some(prepared) => Session::adopt(prepared, bridge.clone(), &reporter)?,
            None => Session::start(
                request.task.clone(),
                attachments,
                comment_removal,
                bridge.clone(),
                &reporter,
            )?,
        };
        let mut view = View::new(self.client, session.id(), request, session.status());
        view.reviewed = (view.request.kind == Kind::Review).then_some(files);
        view.is_offered = true;
        if !self.client.capabilities().options.events {
            self.client.connection.info(format!("{}…", view.title().trim_end_matches('.')));
        }
        let entry = self.add(session, &bridge, view);
        drop(expected);
        entry.presenter.introduce();
        if self.client.capabilities().options.chat {
            self.client.report_fault(entry.presenter.update(|view| thread::watch(view, true)));
        }
        Ok(entry)
    }

    /// The session of this name, from the journal if this server does not hold it.
    pub fn find(&self, name: &str) -> Result<Entry> {
        let held = |id: &RunId| {
            let mut open = self.open.lock();
            let (entry, last_used) = open.get_mut(id)?;
            *last_used = Instant::now();
            Some(entry.clone())
        };
        if let Some(entry) = RunId::parse(name).as_ref().and_then(held) {
            self.observe(&entry);
            return Ok(entry);
        }
        let project = self.client.workspace.lock().projects().into_iter().next();
        let stored = journal::find(&project.map(|it| it.root).unwrap_or_default(), name)?;
        Ok(held(&stored.header.run).unwrap_or_else(|| {
            let (bridge, reporter) = self.bridge(self.request_of(&stored));
            let session = Session::open(&stored, bridge.clone(), &reporter);
            let view = self.view_of(&stored, &bridge, session.status());
            self.add(session, &bridge, view)
        }))
    }

    /// By their latest turns.
    pub fn newest_first(&self) -> Vec<Entry> {
        let mut entries = Vec::from_iter(self.open.lock().values().map(|(entry, _)| entry.clone()));
        entries.stable_sort_by_key(|entry| {
            Reverse(entry.presenter.read(|view| view.status.turn_started))
        });
        entries
    }

    /// The newest that fits, among those that the user has started or been shown in this editor.
    pub fn newest(&self, fits: impl Fn(&View) -> bool) -> Option<Entry> {
        let fits = |view: &View| view.is_offered && fits(view);
        self.newest_first().into_iter().find(|entry| entry.presenter.read(fits))
    }

    /// What a server that has run nothing shows: after a restart, the proposal that was pending.
    pub fn last_past(&self) -> Option<RunId> {
        let past = if self.newest(|_| true).is_none() { self.past_runs() } else { Vec::new() };
        let has_outcome = |it: &StoredRun| session::past::status(it, None).outcome.is_some();
        let last = past.into_iter().find(|it| it.header.parent.is_none() && has_outcome(it));
        last.map(|stored| stored.header.run)
    }

    /// Newest first.
    pub fn list(&self) -> Vec<Info> {
        for run in std::mem::take(&mut *self.starting.lock()) {
            _ = run.recv_timeout(MAX_START_TIME);
        }
        let (past, mut runs) = (self.past_runs(), BTreeMap::new());
        for entry in self.newest_first() {
            self.observe(&entry);
            runs.insert(entry.session.id().clone(), entry.presenter.read(View::info));
        }
        for stored in past {
            runs.entry(stored.header.run.clone()).or_insert_with(|| {
                let (bridge, _) = self.bridge(self.request_of(&stored));
                let status = session::past::status(&stored, Some(&*bridge));
                self.view_of(&stored, &bridge, status).info()
            });
        }
        let mut runs = Vec::from_iter(runs.into_values());
        runs.stable_sort_by_key(|run| Reverse(run.updated));
        runs
    }

    /// A buffer has changed or closed, which may have undone an applied proposal.
    pub fn on_change(&'static self, absolute_path: &Path) {
        for entry in self.newest_first() {
            if entry.presenter.read(|it| it.chat_page.iter().any(|page| page.path == absolute_path))
            {
                entry.presenter.update(|view| thread::schedule(&entry.presenter, view));
            }
            if entry.presenter.read(|it| !it.is_observation_due && it.touches(absolute_path)) {
                entry.presenter.update(|view| view.is_observation_due = true);
                let session = Arc::downgrade(&entry.session);
                entry.presenter.later(Duration::ZERO, move |presenter| {
                    presenter.update(|view| view.is_observation_due = false);
                    let entry = |session| Entry { session, presenter: presenter.clone() };
                    session.upgrade().inspect(|it| self.observe(&entry(it.clone())));
                    Ok(())
                });
            }
        }
    }

    /// Whether there was anything to stop.
    pub fn cancel_all(&self) -> bool {
        let runs = self.newest_first().iter().filter(|entry| entry.session.cancel()).count();
        check::cancel(self.client, None) || runs > 0
    }

    /// Gives the runs time to stop their commands.
    pub fn end_all(&self) {
        self.cancel_all();
        let deadline = Instant::now() + Duration::from_secs(5);
        for entry in self.newest_first() {
            entry.session.wait_until_idle(deadline);
            if entry.presenter.read(|view| view.is_observation_due) {
                self.observe(&entry);
            }
        }
    }

    fn prepared_for(&self, request: &Request, files: &Snapshot) -> Result<Option<Prepared>> {
        let Task::Fix { scope: Scope::Diagnostic(diagnostic), goal: None } = &request.task else {
            return Ok(None);
        };
        let Some(ready) = self.client.preparer.take(&request.project.root, diagnostic) else {
            return Ok(None);
        };
        let config = self.client.config(&request.project, &request.flags)?;
        Ok(ready.is_current(&config, &files.unsaved()).then_some(ready.prepared))
    }

    /// If an undone change is in the buffers again after another run's edit, it is that run's.
    fn observe(&self, Entry { session, presenter }: &Entry) {
        let is_undone = presenter.read(|view| view.status.state == Some(State::Undone));
        if is_undone && self.client.last_edit.lock().as_ref() != Some(session.id()) {
            session.catch_up();
        } else {
            session.observe();
        }
    }

    /// Keeps the session, and lets go of the idle ones that were used longest ago.
    fn add(&self, session: Session, bridge: &Bridge, view: View) -> Entry {
        let session = Arc::new(session);
        let presenter = Arc::new(Presenter::new(&session, view));
        _ = bridge.presenter.set(presenter.clone());
        let mut open = self.open.lock();
        for is_pending in [false, true] {
            let is_alike = |view: &View| {
                !view.status.is_busy()
                    && (view.is_offered && view.status.is_pending()) == is_pending
            };
            let alike = open.iter().filter(|(_, (entry, _))| entry.presenter.read(is_alike));
            let mut uses: Vec<_> = alike.map(|(id, (_, used))| (*used, id.clone())).collect();
            uses.sort();
            for (old, _) in uses.iter().rev().skip(MAX_KEPT).filter_map(|it| open.remove(&it.1)) {
                old.presenter.update(|view| view.is_dropped = is_pending);
            }
        }
        let entry = Entry { session, presenter };
        open.insert(entry.session.id().clone(), (entry.clone(), Instant::now()));
        entry
    }

    fn bridge(&self, request: Request) -> (Arc<Bridge>, Reporter) {
        let bridge = Arc::new(Bridge { client: self.client, request, presenter: OnceLock::new() });
        (bridge.clone(), Reporter::default().with(bridge))
    }

    /// Open files count too: Helix names no folder to a server that is restarted from a page.
    fn past_runs(&self) -> Vec<StoredRun> {
        let uris = self.client.documents.lock().uris();
        let workspace = self.client.workspace.lock();
        let of_files = uris.iter().filter_map(|uri| workspace.project_of(uri).ok());
        let roots: Vec<_> = of_files.chain(workspace.projects()).map(|it| it.root).collect();
        drop(workspace);
        journal::recent(&roots, MAX_PAST_RUNS)
    }

    fn request_of(&self, stored: &StoredRun) -> Request {
        let project = self.client.workspace.lock().project_rooted_at(&stored.header.root);
        let first_change = stored.ending().and_then(|outcome| outcome.proposal.changes.first());
        let origin = first_change.map(|change| self.client.uri(&project, &change.path));
        let task = stored.header.task.clone();
        Request { kind: Kind::Do, task, project, origin, flags: Default::default() }
    }

    fn view_of(&self, stored: &StoredRun, bridge: &Bridge, status: Status) -> View {
        let mut view = View::new(self.client, &stored.header.run, bridge.request.clone(), status);
        view.log.extend(stored.records().filter_map(|record| match record {
            Record::Event(event) => event.headline(),
            _ => None,
        }));
        view
    }
}
