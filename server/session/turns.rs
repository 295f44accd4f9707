//! Begins a session's turns, and works through them.
//!
//! Invariant: input waits only while a turn is at work. What no turn takes goes back to the user.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::lifecycle::{Lifecycle, State};
use super::merge::with_allowed_flags;
use super::tracker::{Live, Tracker};
use crate::agent::{self, Opening, Revision, Run, rebase};
use crate::config::Config;
use crate::journal::{Fate, Record};
use crate::run::{Buffers, FileChange, Outcome, Reporter, Task, UserMessage, Verdict, catch_panic};
use crate::shadow::View;

/// Whether a turn has begun, so that the caller must call `Session::work`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub enum Accepted {
    Begun,
    /// Nothing is left for the caller to do, as when the turn at work takes it over.
    Handled,
}

/// Begins a turn on `opening`, or leaves that to the turn which is at work.
pub fn submit(
    tracker: &Tracker,
    live: &mut Live,
    opening: Opening,
    reporter: &Reporter,
) -> Result<Accepted> {
    if live.turn.is_none() {
        return begin(tracker, live, opening, reporter).map(|()| Accepted::Begun);
    }
    // The tests of a text that is about to be replaced are not worth waiting for.
    if live.lifecycle.state() == Some(State::Pending) {
        live.stop_turn();
        if matches!(opening, Opening::Message { .. }) {
            live.withdraw_silently();
        }
    }
    if matches!(opening, Opening::Amendment(_)) {
        live.waiting.retain(|it| !matches!(it, Opening::Amendment(_)));
    }
    live.waiting.push(opening);
    Ok(Accepted::Handled)
}

/// Works on the turn that has begun, and then on whatever has been waiting. `observe` catches up
/// with the user's files.
pub fn work(tracker: &Tracker, reporter: &Reporter, observe: impl Fn()) -> Result<Outcome> {
    loop {
        let mut run = tracker.update(|live| live.run.take()).context("no turn has begun")?;
        let outcome = catch_panic(|| Ok(run.work()));
        // The verdict is about to be announced, so what the user has undone must be known.
        observe();
        let goes_on = tracker.update(|live| {
            let is_replaced = live.is_stopping() && !live.waiting.is_empty();
            (live.turn, live.ready_early.1, live.run) = (None, None, Some(run));
            match outcome.as_ref().map(|it| Record::Finished(Box::new(it.clone()))) {
                Ok(record) if is_replaced => live.step_silently(&record),
                Ok(record) => live.step(&record),
                Err(_) => live.change(Lifecycle::interrupt),
            }
            if live.waiting.is_empty() {
                return Ok(false);
            }
            tracker.publish(live);
            begin(tracker, live, live.waiting[0].clone(), reporter)
                .inspect_err(|_| live.return_waiting())?;
            live.waiting.remove(0);
            anyhow::Ok(true)
        })?;
        if !goes_on {
            return outcome;
        }
    }
}

fn begin(tracker: &Tracker, live: &mut Live, opening: Opening, reporter: &Reporter) -> Result<()> {
    let (turn, revision) = (reporter.child(), revision(tracker, live, opening)?);
    let record = catch_panic(|| match &mut live.run {
        Some(run) => run.revise(revision, &turn),
        None => {
            let mut run = Run::reopen(
                &tracker.header.run,
                revision.config.clone(),
                live.grants.clone(),
                &turn,
            )?;
            run.revise(revision, &turn).inspect(|_| live.run = Some(run))
        }
    })?;
    live.turn = Some(turn);
    live.step(&record);
    Ok(())
}

fn revision(tracker: &Tracker, live: &mut Live, mut opening: Opening) -> Result<Revision> {
    let (mut config, mut buffers) = (config_with_model(tracker)?, tracker.frontend.unsaved());
    let mut keeps_comment_out = false;
    if let Opening::Message { message, fate } = &mut opening {
        *fate = fate_of(live.lifecycle.state());
        if message.task.is_none() && (fate.is_some() || !has_open_task(&live.lifecycle)) {
            message.task = Some(Task::Chat { message: message.text.clone() });
        }
        keeps_comment_out = fate.is_none();
    }
    if let Some(earlier) =
        live.lifecycle.finished().filter(|_| fate_of(live.lifecycle.state()).is_none())
    {
        config = with_allowed_flags(&config, earlier);
    }
    // The user may have typed around the `rein:` comment that held the task, or rewritten it.
    if let Some(removal) = live.lifecycle.comment_removal().cloned().filter(|_| keeps_comment_out) {
        let before = View::new(&config.root, buffers.clone()).read(&removal.path)?;
        let after = rebase::merge(&removal, before.clone()).unwrap_or(before.clone());
        let removal = FileChange { before, after, ..removal };
        buffers.extend(text_after(&removal));
        tracker.record(live, Some(&config), Record::CommentRemoved(removal))?;
    }
    Ok(Revision { opening, config, buffers })
}

/// The front end's settings or, if they name no model, those that the session last had.
pub fn config_with_model(tracker: &Tracker) -> Result<Arc<Config>> {
    let own = tracker.frontend.config()?;
    let stored =
        (!own.settings.names_a_model()).then(|| agent::stored_config(&tracker.header.run).ok());
    Ok(stored.flatten().filter(|it| it.settings.names_a_model()).map_or(own, Arc::new))
}

fn fate_of(state: Option<State>) -> Option<Fate> {
    match state? {
        State::Applied => Some(Fate::Applied),
        State::PartlyApplied => Some(Fate::PartlyApplied),
        State::Undone => Some(Fate::Undone),
        State::Discarded => Some(Fate::Discarded),
        State::Checking | State::Pending => None,
    }
}

/// Whether a message adds to the task: there are edits for it, or a problem that is still not fixed.
fn has_open_task(lifecycle: &Lifecycle) -> bool {
    let outcome = lifecycle.finished();
    match lifecycle.requests().task {
        Task::Fix { .. } => outcome.is_none_or(|it| it.evidence.verdict != Verdict::Clean),
        _ => outcome.is_some_and(|it| !it.proposal.is_empty()),
    }
}

pub fn message(message: UserMessage) -> Opening {
    Opening::Message { message: Box::new(message), fate: None }
}

pub fn text_after(change: &FileChange) -> Buffers {
    change.after.iter().map(|text| (change.path.clone(), text.clone())).collect()
}
