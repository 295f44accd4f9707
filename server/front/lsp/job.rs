//! One run as the editor sees it, and what the run's own progress does to it.
//!
//! Invariant: every method is called with the jobs locked, so none of them waits.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::documents::Snapshot;
use super::launch::{Errand, Kind};
use super::progress::Progress;
use super::questions::Asked;
use super::{Server, report};
use crate::agent::{Revision, Run};
use crate::run::{Event, Evidence, Outcome, Reporter, RunId, Verdict, runtime};

/// How long the tests have before the diff opens without their verdict.
const HEAD_START: Duration = Duration::from_secs(5);

pub const PARTLY_APPLIED: &str =
    "only a part of the proposal was applied, so its verdict no longer holds";

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    Pending,
    Applying,
    Applied,
    PartlyApplied,
    Discarded,
    Done,
}

pub struct Job {
    pub server: &'static Server,
    pub id: RunId,
    pub errand: Errand,
    pub state: State,
    pub outcome: Option<Outcome>,
    /// The outcome is a preview, whose tests are still running.
    pub is_provisional: bool,
    /// Counts the times that the proposal was replaced or taken back. A timer or an application
    /// that was started for an earlier one is stale.
    pub generation: u64,
    pub log: Vec<String>,
    /// The pages that show the present proposal, and only these offer Apply.
    pub pages: Vec<PathBuf>,
    pub question: Option<Asked>,
    /// The run, while no thread works on it.
    pub run: Option<Run>,
    pub working: Option<Activity>,
    pub applying: Option<Activity>,
    /// An instruction that waits for the run to stop.
    pub revision: Option<String>,
    /// The texts that a review's line numbers refer to.
    pub reviewed: Option<Snapshot>,
    pub last_told: Option<report::Info>,
    pub last_used: Instant,
}

/// Work that is going on in another thread.
pub struct Activity {
    pub reporter: Reporter,
    pub progress: Option<Progress>,
}

impl Job {
    pub fn new(server: &'static Server, id: RunId, errand: Errand) -> Self {
        Self {
            server,
            id,
            errand,
            state: State::Done,
            outcome: None,
            is_provisional: false,
            generation: 0,
            log: Vec::new(),
            pages: Vec::new(),
            question: None,
            run: None,
            working: None,
            applying: None,
            revision: None,
            reviewed: None,
            last_told: None,
            last_used: Instant::now(),
        }
    }

    pub fn title(&self) -> String {
        self.errand.task.to_string()
    }

    pub fn is_working(&self) -> bool {
        self.working.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.is_working() || self.applying.is_some()
    }

    pub fn can_revise(&self) -> bool {
        self.state == State::Pending && (self.run.is_some() || self.is_working())
    }

    pub fn work(&mut self, mut run: Run, reporter: Reporter, revision: Option<String>) {
        let (server, id) = (self.server, self.id.clone());
        let errand = self.errand.clone();
        self.take_back(State::Running);
        let progress = Progress::begin(server, &id, &self.title());
        self.working = Some(Activity { reporter: reporter.clone(), progress });
        server.spawn(move || {
            let outcome = super::contain(|| match revision {
                Some(instruction) => {
                    let config = run.config().clone();
                    let mut buffers = Snapshot::take(server, &errand.project).unsaved();
                    let removal = errand.comment_removal.into_iter();
                    buffers.extend(removal.filter_map(|it| Some((it.path, it.after?))));
                    Ok(run.revise(Revision { instruction, config, buffers }, &reporter))
                }
                None => Ok(run.work()),
            });
            server.jobs.try_with(&id, |job| job.finish(run, outcome))
        });
    }

    pub fn on_event(&mut self, event: &Event) {
        let line = event.headline();
        if self.server.capabilities().options.events {
            self.server
                .editor
                .notify("rein/log", json!({"run": self.id, "line": line, "event": event}));
        }
        if let Some(line) = line {
            let activities = self.working.iter().chain(&self.applying);
            activities.flat_map(|it| &it.progress).for_each(|progress| progress.report(&line));
            self.log.push(line);
        }
        match event {
            Event::Notice { text } => self.server.editor.warn(text),
            // New tests are worth nothing until they have run.
            Event::Preview { outcome } if self.errand.kind != Kind::Test => self.preview(outcome),
            Event::Withdrawn { reason } => self.withdraw(reason),
            _ => {}
        }
    }

    /// Forgets the proposal, and whatever was under way for it.
    pub fn take_back(&mut self, state: State) {
        self.state = state;
        self.generation += 1;
        self.pages.clear();
        self.applying.take().inspect(|it| it.reporter.cancel());
        if state == State::Running {
            (self.outcome, self.is_provisional) = (None, false);
        }
    }

    /// Calls `then` after `delay` and a pause in the typing, unless the proposal has changed.
    pub fn later(
        &self,
        delay: Duration,
        then: impl FnOnce(&mut Self) -> Result<()> + Send + 'static,
    ) {
        let (server, id, generation) = (self.server, self.id.clone(), self.generation);
        runtime().spawn(async move {
            tokio::time::sleep(delay).await;
            server.pause_in_typing().await;
            let then =
                move |job: &mut Self| if job.generation == generation { then(job) } else { Ok(()) };
            server.spawn(move || server.jobs.with(&id, then).unwrap_or(Ok(())));
        });
    }

    /// The tests failed on a text that is in the buffers already.
    pub fn fail_after_apply(&mut self, reason: &str) {
        self.server
            .editor
            .error(format!("the change that you applied fails: {reason}. Undo takes it back"));
        if let Some(outcome) = &mut self.outcome {
            outcome.evidence = Evidence::without_checks(Verdict::Failed, reason);
        }
        self.is_provisional = false;
        self.stop_work();
    }

    pub fn void_verdict_of_part(&mut self) {
        if let Some(outcome) = &mut self.outcome {
            outcome.evidence = Evidence::without_checks(Verdict::Unverified, PARTLY_APPLIED);
        }
    }

    pub fn stop_work(&mut self) {
        self.revision = None;
        self.working.iter().for_each(|it| it.reporter.cancel());
    }

    pub fn is_stopped(&self) -> bool {
        self.working.as_ref().is_some_and(|it| it.reporter.ensure_running().is_err())
    }

    fn preview(&mut self, outcome: &Outcome) {
        if self.is_stopped() || outcome.proposal.is_empty() {
            return;
        }
        let mut outcome = outcome.clone();
        self.errand.complete(&mut outcome.proposal);
        match self.state {
            State::Applied => return self.stop_work(),
            _ => self.take_back(State::Running),
        }
        self.later(HEAD_START, |job| {
            if job.state != State::Running || job.is_stopped() {
                return Ok(());
            }
            (job.state, job.outcome, job.is_provisional) = (State::Pending, Some(outcome), true);
            job.show()
        });
    }

    fn withdraw(&mut self, reason: &str) {
        match self.state {
            _ if self.is_stopped() => {}
            State::Applied => self.fail_after_apply(reason),
            State::Pending | State::Applying => {
                self.server
                    .editor
                    .warn(format!("the proposal is withdrawn, and the run goes on: {reason}"));
                self.leave_page();
                self.take_back(State::Running);
            }
            _ => self.take_back(State::Running),
        }
    }
}
