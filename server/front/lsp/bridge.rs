//! The editor as a session's front end: it supplies the buffers, and displays what happens.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::capabilities::Preview;
use super::client::Client;
use super::presenter::Presenter;
use super::progress::Progress;
use super::view::{Kind, Request, View};
use super::{edits, findings, questions, show};
use crate::config::Config;
use crate::run::{
    Answer, Buffers, Cancelled, Event, Outcome, Proposal, Question, Reporter, Task, Verdict,
    Watcher,
};
use crate::session::{Delivery, Editor, Frontend, State, Status, Transition, tasks};
use crate::shadow::Content;
use crate::verdict::Circumstance;

/// How long the tests have before the diff opens without their verdict.
const HEAD_START: Duration = Duration::from_secs(5);

pub struct Bridge {
    pub client: &'static Client,
    pub request: Request,
    /// Set once the session has been opened, before it does any work.
    pub presenter: OnceLock<Arc<Presenter>>,
}

impl Frontend for Bridge {
    fn config(&self) -> Result<Arc<Config>> {
        self.client.config(&self.request.project, &self.request.flags)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn on_update(&self, status: &Status, transition: Option<&Transition>) {
        let Some(presenter) = self.presenter.get() else { return };
        // A client that shows an earlier text must close it before it hears this one's verdict.
        if transition == Some(&Transition::Ended) && presenter.read(|it| it.status.is_provisional) {
            let closed = Status { state: Some(State::Checking), outcome: None, ..status.clone() };
            presenter.update(|view| follow(view, &closed));
        }
        presenter.update(|view| {
            follow(view, status);
            transition.iter().for_each(|transition| announce(presenter, view, transition));
        });
    }
}

impl Editor for Bridge {
    fn unsaved(&self) -> Buffers {
        self.client.snapshot(&self.request.project).unsaved()
    }

    fn shown(&self, path: &Path) -> Option<Content> {
        self.client.snapshot(&self.request.project).shown(path)
    }

    fn write(
        &self,
        changes: &Proposal,
        preview: Option<&Outcome>,
        reporter: &Reporter,
    ) -> Result<Delivery> {
        edits::send(self.presenter.get().ok_or(Cancelled)?, changes, preview, reporter)
    }
}

impl Watcher for Bridge {
    fn on_event(&self, event: &Event) {
        let connection = &self.client.connection;
        if let Event::Notice { text } = event {
            connection.warn(text);
        }
        let Some(presenter) = self.presenter.get() else { return };
        presenter.update(|view| {
            let line = event.headline();
            if self.client.capabilities().options.events {
                connection
                    .notify("rein/log", json!({"run": view.id, "line": line, "event": event}));
            }
            if let Some(line) = line {
                view.progress.iter().flatten().for_each(|progress| progress.report(&line));
                view.log.push(line);
            }
        });
    }

    fn ask(&self, reporter: &Reporter, question: &Question) -> Option<Answer> {
        Some(questions::ask(self.presenter.get()?, reporter, question))
    }
}

/// Brings the view's pages and progress in line with the session.
fn follow(view: &mut View, status: &Status) {
    if view.status.state != status.state {
        if !status.is_written() {
            show::leave_page(view);
        }
        view.pages.clear();
        view.state_changes += 1;
    }
    let activities = [
        (view.status.is_working, status.is_working, view.title()),
        (view.status.is_applying, status.is_applying, "Applying".to_owned()),
    ];
    for (progress, (was_on, is_on, message)) in view.progress.iter_mut().zip(activities) {
        if was_on != is_on {
            *progress = is_on.then(|| Progress::begin(view.client, &view.id, &message)).flatten();
        }
    }
    view.status = status.clone();
}

fn announce(presenter: &Arc<Presenter>, view: &mut View, transition: &Transition) {
    let (connection, state) = (&view.client.connection, view.status.state);
    let reason = view.outcome().map(|it| it.evidence.reason).unwrap_or_default();
    match transition {
        // New tests are worth nothing until they have run.
        Transition::ReadyEarly { is_tested: false, .. } if view.request.kind == Kind::Test => {}
        &Transition::ReadyEarly { number, is_tested } => {
            let delay = if is_tested { Duration::ZERO } else { HEAD_START };
            presenter.later(delay, move |it| it.session()?.offer_early(number));
        }
        Transition::Updated => view.client.report_fault(show::refresh(presenter, view)),
        Transition::FlagsAllowed => {
            view.announce("");
            view.client.report_fault(show::refresh(presenter, view));
        }
        Transition::OfferedEarly => view.client.report_fault(show::unasked(presenter, view)),
        Transition::Withdrawn(reason) => {
            connection.warn(format!("the proposal is withdrawn, and the run goes on: {reason}"));
        }
        Transition::Ended => conclude(presenter, view),
        Transition::Confirmed => match state {
            Some(State::Pending) => {
                view.announce("");
                view.client.report_fault(show::refresh(presenter, view));
            }
            Some(State::Applied) => view.announce("the applied change is "),
            Some(State::PartlyApplied) => {
                connection.warn(format!("the tests have ended, but {reason}"))
            }
            _ => {}
        },
        Transition::EndedOnAnotherText => connection
            .warn("the run ended on another text, so the change that you applied is unverified"),
        Transition::Restored => {
            view.announce("the revision is cancelled, so the earlier proposal is back; ");
            show::after_typing(presenter, view);
        }
        Transition::FailedAfterApply(reason) => connection
            .error(format!("the change that you applied fails: {reason}. Undo takes it back")),
        Transition::Applied { .. } if state == Some(State::PartlyApplied) => {
            connection.warn(reason)
        }
        Transition::Applied { was_merged: true } => {
            view.announce("merged with your edits and applied; ");
        }
        Transition::Applied { was_merged: false } => view.announce("applied; "),
        Transition::AppliedAfterWithdrawal => {
            connection.warn(format!("{reason}. Undo takes it back"))
        }
        Transition::PartlyUndone => connection.warn(reason),
    }
}

/// Tells how a turn ended, and opens its proposal or its answer.
fn conclude(presenter: &Arc<Presenter>, view: &mut View) {
    let Some(outcome) = view.outcome() else { return };
    let verdict = outcome.evidence.verdict;
    let mut is_answer = matches!(view.request.task, Task::Ask { .. }) && verdict == Verdict::Clean;
    if let Some(reviewed) = view.reviewed.take().filter(|_| is_answer) {
        let found = tasks::findings(outcome.answer.as_deref().unwrap_or_default());
        let all = Vec::from_iter(found.iter().flatten().cloned().map(Into::into));
        let placed = findings::replace(view.client, &reviewed, &all);
        // What cannot be shown as diagnostics is shown as it was written.
        is_answer = found.is_none_or(|found| found.len() != placed);
        view.review = Some(Circumstance::Reviewed((!is_answer).then_some(placed)));
    }
    if !is_answer {
        view.announce("");
    }
    // The editor's own preview is one click from applying, so a failed attempt waits to be asked for.
    let is_native = view.client.capabilities().options.preview == Preview::Native;
    if is_answer || (view.status.is_pending() && !(is_native && verdict == Verdict::Failed)) {
        show::after_typing(presenter, view);
    }
}
