//! The commands that a session takes. Any thread may give them, and the slow ones block.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::apply::{self, Applied, ApplyMode};
use super::frontend::{Frontend, OnDisk, Status};
use super::lifecycle::{Lifecycle, State};
use super::merge::{Checked, with_allowed_flags};
use super::past;
use super::presence::Source;
use super::tracker::{Listener, Live, Tracker};
use super::undo::{self, Undone};
use crate::agent::{self, Revision, Run, rebase};
use crate::config::Config;
use crate::journal::{self, Record, StoredRun};
use crate::run::{Buffers, Cancelled, FileChange, Outcome, Reporter, RunId, Task, catch_panic};
use crate::shadow::View;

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
        comment_removal: Option<FileChange>,
        frontend: Arc<dyn Frontend>,
        reporter: &Reporter,
    ) -> Result<Self> {
        let (config, mut buffers) = (frontend.config()?, frontend.unsaved());
        buffers.extend(comment_removal.iter().flat_map(text_after));
        let start = |reporter: &Reporter| Run::start(config.clone(), task, buffers, reporter);
        let session = Self::with_run(reporter, start, |_| frontend)?;
        if let Some(removal) = comment_removal {
            session.record(Some(&config), Record::CommentRemoved(removal))?;
        }
        Ok(session)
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

    /// A past run, to show, apply or undo.
    pub fn open(stored: &StoredRun, frontend: Arc<dyn Frontend>, reporter: &Reporter) -> Self {
        let (lifecycle, _) = past::load(stored, frontend.editor());
        let tracker = Tracker::new(stored.header.clone(), frontend, lifecycle);
        Self { tracker: Arc::new(tracker), reporter: reporter.clone() }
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
        let stored = journal::load(run.id())?;
        let lifecycle = Lifecycle::of(&stored);
        // The journal's copy of the task has its secrets masked.
        let header = journal::Header { task: run.task().clone(), ..stored.header };
        let tracker = Arc::new(Tracker::new(header, frontend(&run), lifecycle));
        _ = listener.0.set(Arc::downgrade(&tracker));
        tracker.update(|live| (live.run, live.turn) = (Some(run), Some(turn)));
        Ok(Self { tracker, reporter })
    }

    pub fn id(&self) -> &RunId {
        &self.tracker.header.run
    }

    pub fn root(&self) -> &Path {
        &self.tracker.header.root
    }

    pub fn task(&self) -> &Task {
        &self.tracker.header.task
    }

    pub fn status(&self) -> Status {
        self.tracker.read(Live::status)
    }

    /// The outcome that an apply would start from.
    pub fn proposed(&self) -> Option<Outcome> {
        self.tracker.read(|live| Some(live.lifecycle.proposed()?.0.clone()))
    }

    /// Whether the settings name a model that could revise the proposal.
    pub fn has_model(&self) -> Result<bool> {
        let settings = &self.tracker.frontend.config()?.settings;
        Ok(settings.model.is_some() || settings.roles.edit.is_some())
    }

    /// Works on the first turn. Returns how that ended, which is not always the session's outcome.
    pub fn work(&self) -> Result<Outcome> {
        let run = self.tracker.update(|live| live.run.take());
        self.take_turns(run.context("this run has been started already")?, None)
    }

    /// Goes on from the pending proposal. If its tests are still running, this stops them and
    /// returns `None`: the thread that works on that turn goes on to the next.
    pub fn revise(&self, instruction: String) -> Result<Option<Outcome>> {
        let run = self.tracker.update(|live| {
            ensure_pending(live)?;
            let why = "this run has ended, so it cannot be revised; start a new one";
            ensure!(live.status().can_revise, why);
            if live.turn.is_some() {
                live.stop_turn();
                live.withdraw_silently();
                live.next_instruction = Some(instruction.clone());
                return Ok(None);
            }
            self.begin_turn(live);
            Ok(live.run.take())
        })?;
        run.map(|run| self.take_turns(run, Some(instruction))).transpose()
    }

    fn begin_turn(&self, live: &mut Live) {
        live.turn = Some(self.reporter.child());
        live.change(|lifecycle| lifecycle.begin_turn(Timestamp::now()));
    }

    fn take_turns(&self, mut run: Run, mut instruction: Option<String>) -> Result<Outcome> {
        loop {
            let outcome = catch_panic(|| match instruction.take() {
                Some(instruction) => self.take_revision(&mut run, instruction),
                None => Ok(run.work()),
            });
            // The verdict is about to be announced, so what the user has undone must be known.
            self.observe();
            let unfinished = self.tracker.update(|live| {
                (live.turn, live.ready_early.1) = (None, None);
                instruction = live.next_instruction.take().filter(|_| outcome.is_ok());
                let finished = outcome.as_ref().map(|it| Record::Finished(Box::new(it.clone())));
                match (finished, &instruction) {
                    (Ok(record), Some(_)) => {
                        live.step_silently(&record);
                        self.begin_turn(live);
                        return Some(run);
                    }
                    (Ok(record), None) => live.step(&record),
                    (Err(_), _) => live.change(Lifecycle::interrupt),
                }
                live.run = Some(run);
                None
            });
            match unfinished {
                Some(next) => run = next,
                None => return outcome,
            }
        }
    }

    fn take_revision(&self, run: &mut Run, instruction: String) -> Result<Outcome> {
        let (config, mut buffers) =
            (self.tracker.frontend.config()?, self.tracker.frontend.unsaved());
        let (reporter, removal) = self.tracker.read(|live| {
            (live.turn.clone().unwrap_or_default(), live.lifecycle.comment_removal().cloned())
        });
        let config = match self.tracker.read(|live| live.lifecycle.finished().cloned()) {
            Some(earlier) => with_allowed_flags(&config, &earlier),
            None => config,
        };
        // The user may have typed around the comment, or rewritten it.
        if let Some(removal) = removal {
            let before = View::new(&config.root, buffers.clone()).read(&removal.path)?;
            let after = rebase::merge(&removal, before.clone()).unwrap_or(before.clone());
            let removal = FileChange { before, after, ..removal };
            buffers.extend(text_after(&removal));
            self.record(Some(&config), Record::CommentRemoved(removal))?;
        }
        Ok(run.revise(Revision { instruction, config, buffers }, &reporter))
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
            let is_on_offer = live.lifecycle.state() != Some(State::Checking);
            let proposed =
                live.lifecycle.proposed().filter(|it| is_on_offer && !it.0.proposal.is_empty());
            let (outcome, started) = proposed.context(NOTHING_PENDING)?;
            // Someone who types beside a live run should not wait for checks because of other files.
            let is_beside_run = self.tracker.frontend.editor().is_some()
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
        self.tracker.update(|live| live.end_attempt(attempt));
        undone
    }

    pub fn discard(&self) -> Result<()> {
        self.tracker.update(|live| {
            ensure_pending(live)?;
            live.stop_turn();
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

fn text_after(change: &FileChange) -> Buffers {
    change.after.iter().map(|text| (change.path.clone(), text.clone())).collect()
}
