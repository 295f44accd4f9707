//! The commands that a session takes. Any thread may give them, and the slow ones block.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::amend::{Amendment, amended};
use super::apply::{self, Applied, ApplyMode};
use super::frontend::{Frontend, OnDisk, Status};
use super::lifecycle::{Lifecycle, State};
use super::merge::Checked;
use super::presence::Source;
use super::tracker::{Listener, Live, Tracker};
use super::turns::{self, Accepted};
use super::undo::{self, Undone};
use super::{past, record};
use crate::agent::{self, Opening, Prepared, Run};
use crate::config::Config;
use crate::journal::{self, Record, StoredRun};
use crate::run::{
    Attachments, Cancelled, FileChange, Outcome, Reporter, RunId, Task, UserMessage, catch_panic,
};
use crate::shadow::View;
use crate::verdict::{Circumstance, Judgement};

pub struct Session {
    tracker: Arc<Tracker>,
    /// Each turn, apply and undo gets a child of this, which can be cancelled on its own.
    reporter: Reporter,
}

impl Session {
    /// Checks the settings and opens the journal. [`Self::work`] must follow.
    ///
    /// `comment_removal` takes the `rein:` comment that holds the task out of its file.
    pub fn start(
        task: Task,
        attachments: Attachments,
        comment_removal: Option<FileChange>,
        frontend: Arc<dyn Frontend>,
        reporter: &Reporter,
    ) -> Result<Self> {
        let (config, mut buffers) = (frontend.config()?, frontend.unsaved());
        buffers.extend(comment_removal.iter().flat_map(turns::text_after));
        let id = frontend.new_run_id();
        let start = |reporter: &Reporter| {
            Run::start(&id, config.clone(), task, attachments, buffers, reporter)
        };
        let session = Self::with_run(reporter, start, |_| frontend)?;
        if let Some(removal) = comment_removal {
            session.record(Some(&config), Record::CommentRemoved(removal))?;
        }
        Ok(session)
    }

    /// As `start`, with a fix that has been worked out already.
    pub fn adopt(
        prepared: Prepared,
        frontend: Arc<dyn Frontend>,
        reporter: &Reporter,
    ) -> Result<Self> {
        let config = frontend.config()?;
        Self::with_run(reporter, |reporter| prepared.into_run(config, reporter), |_| frontend)
    }

    /// Takes up a past run on the disk. [`Self::work`] must follow.
    pub fn resume(
        stored: StoredRun,
        instruction: Option<String>,
        flags: Map<String, Value>,
        reporter: &Reporter,
    ) -> Result<Self> {
        let resume =
            |reporter: &Reporter| agent::past::resume(stored, instruction, flags, reporter);
        Self::with_run(reporter, resume, |run| Arc::new(OnDisk(run.config().clone())))
    }

    /// A past run, to show, apply, undo or go on with.
    pub fn open(stored: &StoredRun, frontend: Arc<dyn Frontend>, reporter: &Reporter) -> Self {
        let (lifecycle, _) = past::load(stored, frontend.editor());
        let tracker = Arc::new(Tracker::new(stored.header.clone(), frontend, lifecycle));
        let listener = Listener(Arc::downgrade(&tracker).into());
        Self { tracker, reporter: reporter.with(Arc::new(listener)) }
    }

    fn with_run(
        reporter: &Reporter,
        open: impl FnOnce(&Reporter) -> Result<Run>,
        frontend: impl FnOnce(&Run) -> Arc<dyn Frontend>,
    ) -> Result<Self> {
        let listener = Arc::new(Listener::default());
        let reporter = reporter.with(listener.clone());
        let turn = reporter.child();
        let run = open(&turn)?;
        let mut stored = journal::load(run.id())?;
        // The journal's copy of the task has its secrets masked.
        stored.header.task = run.first_task().clone();
        let lifecycle = Lifecycle::of(&stored);
        let tracker = Arc::new(Tracker::new(stored.header, frontend(&run), lifecycle));
        _ = listener.0.set(Arc::downgrade(&tracker));
        tracker.update(|live| {
            (live.grants, live.run, live.turn) = (run.grants(), Some(run), Some(turn))
        });
        Ok(Self { tracker, reporter })
    }

    pub fn id(&self) -> &RunId {
        &self.tracker.header.run
    }

    pub fn root(&self) -> &Path {
        &self.tracker.header.root
    }

    pub fn status(&self) -> Status {
        self.tracker.read(Live::status)
    }

    /// The outcome that an apply would start from.
    pub fn proposed(&self) -> Option<Outcome> {
        self.tracker.read(|live| Some(live.lifecycle.proposed()?.0.clone()))
    }

    /// Whether there is a model that could revise the proposal.
    pub fn has_model(&self) -> Result<bool> {
        Ok(turns::config_with_model(&self.tracker)?.settings.names_a_model())
    }

    /// Works on the turn that has begun, and on those that follow from what the user sends
    /// meanwhile. Returns how the last one ended, which is not always the session's outcome.
    pub fn work(&self) -> Result<Outcome> {
        turns::work(&self.tracker, &self.reporter, || self.observe())
    }

    /// Goes on with the conversation, whatever has become of its proposal. A model that is at work
    /// gets the message at its next step.
    pub fn send(&self, message: UserMessage) -> Result<Accepted> {
        self.observe();
        self.tracker.update(|live| {
            ensure_not_applying(live)?;
            turns::submit(&self.tracker, live, turns::message(message), &self.reporter)
        })
    }

    /// Changes the pending proposal, and has the checks judge what is left. With nothing left, the
    /// proposal is discarded.
    pub fn amend(&self, amendment: &Amendment) -> Result<Accepted> {
        let config = self.tracker.frontend.config()?;
        let files = View::new(&config.root, self.tracker.frontend.unsaved());
        let accepted = self.tracker.update(|live| {
            ensure_pending(live)?;
            let earlier = live.waiting_amendment().or(live.lifecycle.proposed().map(|it| it.0));
            let earlier = earlier.context(NOTHING_PENDING)?;
            let proposal =
                amended(&earlier.proposal, amendment, |it| files.read(it).ok().flatten())?;
            if proposal.is_empty() || proposal == earlier.proposal {
                return Ok((!proposal.is_empty()).then_some(Accepted::Handled));
            }
            let outcome = Outcome {
                proposal: record::unmask(self.id(), &config, &proposal)?,
                evidence: Judgement::of(Circumstance::Amended).evidence(),
                with_flags_allowed: None,
                is_quick_fix: false,
                // Text that the user has written is no guess of Rein's.
                is_guess: earlier.is_guess && matches!(amendment, Amendment::DropHunks(_)),
                error: None,
                ..earlier.clone()
            };
            record::ensure_unmasked(self.id(), &outcome.proposal)?;
            turns::submit(&self.tracker, live, Opening::Amendment(outcome.into()), &self.reporter)
                .map(Some)
        })?;
        accepted.map_or_else(|| self.discard().map(|()| Accepted::Handled), Ok)
    }

    /// Offers a text ahead of its tests, unless the turn has moved on from it.
    pub fn offer_early(&self, number: u64) -> Result<()> {
        let config = self.tracker.frontend.config()?;
        self.tracker.update(|live| {
            let is_current = live.ready_early.0 == number && !live.is_stopping();
            if let Some(outcome) = live.ready_early.1.take_if(|_| is_current) {
                let record = Record::OfferedEarly(Box::new(outcome));
                // A journal that cannot be written is reported with the turn's outcome.
                _ = self.tracker.record(live, Some(&config), record);
            }
        });
        Ok(())
    }

    /// Applies the proposal, whatever became of it before. The merge finds what is left to write.
    pub fn apply(&self, mode: &ApplyMode) -> Result<Applied> {
        let (reporter, is_preview) = (self.reporter.child(), *mode == ApplyMode::Preview);
        let (outcome, checked, attempt) = self.tracker.update(|live| {
            match is_preview {
                true => ensure_pending(live)?,
                false => ensure_not_applying(live)?,
            }
            ensure!(
                live.waiting_amendment().is_none(),
                "your change to the proposal has not been checked yet"
            );
            let is_on_offer = live.lifecycle.state() != Some(State::Checking);
            let proposed =
                live.lifecycle.proposed().filter(|it| is_on_offer && !it.0.proposal.is_empty());
            let (outcome, started) = proposed.context(NOTHING_PENDING)?;
            let is_beside_run =
                self.tracker.frontend.editor().is_some_and(|it| !it.waits_for_checks())
                    && (live.run.is_some() || live.turn.is_some());
            let checked =
                || Checked { since: started, originals: live.lifecycle.originals().clone() };
            let (outcome, checked) = (outcome.clone(), (!is_beside_run).then(checked));
            anyhow::Ok((outcome, checked, live.begin_attempt(reporter.clone(), is_preview)))
        })?;
        let applied =
            catch_panic(|| apply::apply(&self.tracker, &outcome, mode, checked, &reporter));
        let was_current = self.tracker.update(|live| live.end_attempt(attempt));
        if matches!(applied, Ok(Applied::Discarded)) {
            // A preview that was closed because something replaced it says nothing of the user's wish.
            ensure!(was_current, Cancelled);
            self.discard()?;
        }
        applied
    }

    pub fn undo(&self) -> Result<Undone> {
        let reporter = self.reporter.child();
        let attempt = self.tracker.update(|live| {
            ensure_not_applying(live).map(|()| live.begin_attempt(reporter.clone(), false))
        })?;
        let undone = catch_panic(|| undo::undo(&self.tracker, &reporter));
        self.tracker.update(|live| {
            live.end_attempt(attempt);
            // A pending proposal was checked on top of what is now gone, so its apply must check again.
            live.run.take_if(|_| live.turn.is_none() && undone.is_ok());
        });
        undone
    }

    pub fn discard(&self) -> Result<()> {
        self.tracker.update(|live| {
            ensure_pending(live)?;
            live.stop_turn();
            live.return_waiting();
            _ = self.tracker.record(live, None, Record::Discarded {});
            Ok(())
        })
    }

    /// Accepts every flag of the pending proposal.
    pub fn allow_flags(&self) -> Result<()> {
        self.tracker.update(|live| {
            ensure_pending(live)?;
            let has_flags =
                live.lifecycle.proposed().is_some_and(|it| it.0.with_flags_allowed.is_some());
            ensure!(has_flags && live.turn.is_none(), "this proposal has no flag to accept");
            self.tracker.record(live, None, Record::FlagsAllowed {})
        })
    }

    /// Makes a proposal that was discarded, undone or cancelled pending again.
    pub fn reopen(&self) {
        self.observe();
        self.tracker.update(|live| {
            if live.lifecycle.can_reopen() {
                _ = self.tracker.record(live, None, Record::Reopened {});
            }
        });
    }

    /// Stops the turn, and an apply that has yet to write. Returns whether there was either.
    pub fn cancel(&self) -> bool {
        self.tracker.update(|live| {
            live.stop_turn();
            live.return_waiting();
            live.attempt.iter().for_each(|attempt| attempt.reporter.cancel());
            live.status().is_busy()
        })
    }

    pub fn wait_until_idle(&self, deadline: Instant) {
        self.tracker.wait_until_idle(deadline);
    }

    /// Takes in what other processes have added to the journal.
    pub fn catch_up(&self) {
        self.tracker.update(|_| ());
    }

    /// Catches up with the journal, and with how much of an applied change is still in the files.
    pub fn observe(&self) {
        let Tracker { header, frontend, .. } = &*self.tracker;
        self.tracker.update(|live| {
            let applied = live.lifecycle.applied().filter(|_| live.attempt.is_none());
            let may_be_unsaved = live.lifecycle.editor().is_some_and(|it| journal::is_live(&it.0));
            let source = Source::Files { editor: frontend.editor(), may_be_unsaved };
            let presence = applied.map(|write| past::find(header, write, source));
            if let Some(extent) = presence.and_then(|presence| presence.extent())
                && live.lifecycle.state() != Some(live.lifecycle.state_with(extent))
            {
                _ = self.tracker.record(live, None, Record::Observed { extent });
            }
        });
    }

    fn record(&self, config: Option<&Config>, record: Record) -> Result<()> {
        self.tracker.update(|live| self.tracker.record(live, config, record))
    }
}

const NOTHING_PENDING: &str = "this run has no pending proposal";

fn ensure_not_applying(live: &Live) -> Result<()> {
    ensure!(!live.status().is_applying, "this proposal is being applied");
    Ok(())
}

fn ensure_pending(live: &Live) -> Result<()> {
    ensure_not_applying(live)?;
    ensure!(live.lifecycle.state() == Some(State::Pending), NOTHING_PENDING);
    Ok(())
}
