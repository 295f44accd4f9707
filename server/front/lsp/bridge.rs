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
use super::{details, edits, findings, questions, show, thread};
use crate::config::Config;
use crate::run::{
    Answer, Buffers, Cancelled, Event, Outcome, Proposal, Question, Reporter, Verdict, Watcher,
};
use crate::session::{Delivery, Editor, Frontend, State, Status, Transition, tasks};
use crate::shadow::Content;
use crate::text::list;
use crate::verdict::Circumstance;

/// How long the tests have before the diff opens without their verdict. It is just enough for a
/// result that is remembered, which spares the user a second diff.
const HEAD_START: Duration = Duration::from_millis(25);
/// The editor's own preview cannot be told the verdict once it is open.
const HEAD_START_OF_NATIVE_PREVIEW: Duration = Duration::from_secs(5);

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
        let is_replaced = match transition {
            Some(Transition::Ended) => presenter.read(|it| it.status.is_provisional),
            Some(Transition::Amended) => {
                self.client.capabilities().options.preview != Preview::Client
            }
            _ => false,
        };
        if is_replaced {
            let closed = Status { state: Some(State::Checking), outcome: None, ..status.clone() };
            presenter.update(|view| follow(view, &closed));
        }
        presenter.update(|view| {
            follow(view, status);
            transition.iter().for_each(|transition| announce(presenter, view, transition));
            thread::schedule(presenter, view);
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
            match event {
                Event::ModelText { text } => view.thread.streamed += text,
                Event::ModelAsked { .. } | Event::ModelReplied { .. } | Event::Retrying { .. } => {
                    view.thread.streamed.clear()
                }
                _ => {}
            }
            thread::schedule(presenter, view);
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
        let presenter = self.presenter.get()?;
        presenter.update(|view| thread::schedule(presenter, view));
        Some(questions::ask(presenter, reporter, question))
    }
}

/// Brings the view's pages and progress in line with the session.
fn follow(view: &mut View, status: &Status) {
    if view.status.turn_number != status.turn_number {
        view.log.push(format!("Turn {}: {}", status.turn_number + 1, status.title));
        (view.review, view.reviewed, view.request.kind) = (None, None, Kind::Do);
    }
    if view.status.state != status.state {
        if !status.is_written() {
            show::leave_page(view);
        }
        view.pages.clear();
        view.state_changes += 1;
    }
    let activities = [
        (view.status.is_working, status.is_working, status.title.clone()),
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
            let delay = match view.client.capabilities().options.preview {
                _ if is_tested => Duration::ZERO,
                Preview::Native => HEAD_START_OF_NATIVE_PREVIEW,
                Preview::Diff | Preview::Client => HEAD_START,
            };
            presenter.later(delay, move |it| it.session()?.offer_early(number));
        }
        Transition::Updated => view.client.report_fault(show::refresh(presenter, view)),
        Transition::FlagsAllowed => {
            view.announce("");
            view.client.report_fault(show::refresh(presenter, view));
        }
        Transition::OfferedEarly | Transition::Amended => {
            view.client.report_fault(show::unasked(presenter, view))
        }
        Transition::Withdrawn(reason) => {
            connection.warn(format!("the proposal is withdrawn, and Rein is still working: {reason}"));
        }
        // The thread has the answer, and the user has seen the proposal.
        Transition::Answered if view.thread.told.is_some() || view.chat_page.is_some() => {}
        Transition::Ended | Transition::Answered => conclude(presenter, view),
        Transition::Unsent(text) => {
            view.client.keep_draft(text);
            view.chat_page.iter_mut().for_each(|page| page.returned_draft = Some(text.clone()));
            connection.info("the run has stopped, so your last message was not sent");
        }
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
            .warn("the change that you applied is unverified, because the run ended with a different version"),
        Transition::Restored(Some(error)) => {
            connection.error(format!("{error}. The earlier proposal is still pending"))
        }
        Transition::Restored(None) => {
            view.announce("the revision is cancelled, so the earlier proposal is back; ");
            show::after_typing(presenter, view);
        }
        Transition::FailedAfterApply(reason) => connection
            .error(format!("the change that you applied fails: {reason}. Use Undo to revert it")),
        &Transition::Applied { was_merged } => {
            let written = view.outcome().map(|it| it.proposal).unwrap_or_default();
            let advice = tell_written(view, &written);
            match state {
                Some(State::PartlyApplied) => connection.warn(reason),
                _ if was_merged => {
                    view.announce_with("merged with your edits and applied; ", advice)
                }
                _ => view.announce_with("applied; ", advice),
            }
        }
        Transition::AppliedAfterWithdrawal => {
            connection.warn(format!("{reason}. Use Undo to revert it"))
        }
        Transition::PartlyUndone => connection.warn(reason),
    }
}

/// Tells a client with a plugin what an apply or an undo has changed. Gives the advice to save.
pub fn tell_written(view: &View, written: &Proposal) -> Option<String> {
    if view.client.capabilities().options.events {
        let params = json!({"run": view.id, "title": view.title(), "files": details::written_files(view, written)});
        view.client.connection.notify("rein/written", params);
    }
    let in_buffers = written.changes.iter().filter(|it| it.after.is_some());
    let names = Vec::from_iter(in_buffers.map(|it| it.path.display()));
    (!names.is_empty()).then(|| format!("Save {} to keep that", list(&names)))
}

/// Tells how a turn ended, and opens its proposal or its answer.
fn conclude(presenter: &Arc<Presenter>, view: &mut View) {
    let Some(outcome) = view.outcome() else { return };
    let verdict = outcome.evidence.verdict;
    let mut is_answer = outcome.is_answer();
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
    } else if view
        .chat_page
        .as_ref()
        .is_some_and(|it| view.client.documents.lock().at(&it.path).is_some())
    {
        return;
    }
    // The editor's own preview is one click from applying, so a failed attempt waits to be asked for.
    let is_native = view.client.capabilities().options.preview == Preview::Native;
    if is_answer || (view.status.is_pending() && !(is_native && verdict == Verdict::Failed)) {
        show::after_typing(presenter, view);
    }
}
