//! A live session's state behind one lock: its lifecycle, its run, and the work that is under way.
//!
//! Invariant: the lock is never held while a check runs or the user is asked.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

use super::frontend::{Frontend, Status};
use super::lifecycle::{Lifecycle, State, Transition};
use super::{past, record};
use crate::agent::Run;
use crate::config::Config;
use crate::journal::{self, Header, Record};
use crate::run::{Event, Outcome, Reporter, Watcher};

pub struct Tracker {
    pub header: Header,
    pub frontend: Arc<dyn Frontend>,
    live: Mutex<Live>,
    changed: Condvar,
}

pub struct Live {
    pub lifecycle: Lifecycle,
    /// The run, while it waits for a further instruction or for its first turn.
    pub run: Option<Run>,
    /// Cancels the turn that is at work.
    pub turn: Option<Reporter>,
    /// An instruction that waits for the turn to stop.
    pub next_instruction: Option<String>,
    /// The text whose tests are running, and its number among such texts.
    pub ready_early: (u64, Option<Outcome>),
    pub attempt: Option<Attempt>,
    attempts: u64,
    /// The journal's size when `lifecycle` last held all of it.
    journal_bytes: u64,
    transitions: Vec<Transition>,
}

/// An apply or an undo that is under way.
pub struct Attempt {
    pub number: u64,
    pub reporter: Reporter,
    pub is_preview: bool,
}

impl Tracker {
    pub fn new(header: Header, frontend: Arc<dyn Frontend>, lifecycle: Lifecycle) -> Self {
        let live = Live {
            lifecycle,
            run: None,
            turn: None,
            next_instruction: None,
            ready_early: (0, None),
            attempt: None,
            attempts: 0,
            journal_bytes: journal::size(&header.run),
            transitions: Vec::new(),
        };
        Self { header, frontend, live: Mutex::new(live), changed: Condvar::new() }
    }

    pub fn read<T>(&self, read: impl FnOnce(&Live) -> T) -> T {
        read(&self.live.lock())
    }

    /// Changes the session, and tells the front end. Another process may have applied or undone
    /// the proposal meanwhile, so what it added to the journal comes first.
    pub fn update<T>(&self, change: impl FnOnce(&mut Live) -> T) -> T {
        let mut live = self.live.lock();
        let before = live.status();
        if live.turn.is_none()
            && live.journal_bytes != journal::size(&self.header.run)
            && let Ok(stored) = journal::load(&self.header.run)
        {
            live.lifecycle = past::load(&stored, self.frontend.editor()).0;
        }
        let result = change(&mut live);
        live.journal_bytes = journal::size(&self.header.run);
        if live.turn.is_none() && live.lifecycle.state() != Some(State::Pending) {
            live.run = None;
        }
        let (status, transitions) = (live.status(), std::mem::take(&mut live.transitions));
        if status.state != before.state {
            tracing::info!(run = %self.header.run, from = ?before.state, to = ?status.state, "proposal");
        }
        transitions.iter().for_each(|it| self.frontend.on_update(&status, Some(it)));
        if transitions.is_empty() && status != before {
            self.frontend.on_update(&status, None);
        }
        self.changed.notify_all();
        result
    }

    pub fn wait_until_idle(&self, deadline: Instant) {
        self.changed.wait_while_until(&mut self.live.lock(), |it| it.status().is_busy(), deadline);
    }

    /// Takes a step, and writes it to the journal. The step holds even if that fails.
    pub fn record(&self, live: &mut Live, config: Option<&Config>, record: Record) -> Result<()> {
        let changes_buffers =
            matches!(record, Record::Applying(_) | Record::Observed { .. } | Record::Undone { .. });
        if changes_buffers && self.frontend.editor().is_some() {
            _ = self.record(live, None, Record::InEditor { server: journal::process_id() });
        }
        live.step(&record);
        record::append(&self.header.run, config, &record)
    }

    fn on_event(&self, event: &Event) {
        match event {
            Event::Preview { outcome } if !outcome.proposal.is_empty() => self.update(|live| {
                match live.lifecycle.state() {
                    _ if live.is_stopping() => return,
                    state
                        if live.lifecycle.is_on_offer(outcome)
                            && state != Some(State::Discarded) =>
                    {
                        let record = Record::OfferedEarly(outcome.clone());
                        // A journal that cannot be written is reported with the turn's outcome.
                        _ = self
                            .frontend
                            .config()
                            .and_then(|it| self.record(live, Some(&it), record));
                        return;
                    }
                    // The turn has moved on to another text.
                    Some(State::Pending) => live.withdraw_silently(),
                    Some(State::Checking) => {}
                    _ => return live.stop_turn(),
                }
                live.ready_early = (live.ready_early.0 + 1, Some(Outcome::clone(outcome)));
                live.transitions.push(Transition::ReadyEarly {
                    number: live.ready_early.0,
                    is_tested: !outcome.evidence.checking,
                });
            }),
            // Once the user has decided, no other text is of any use.
            Event::Reconsidering => self.update(|live| {
                if !matches!(live.lifecycle.state(), Some(State::Checking | State::Pending)) {
                    live.stop_turn();
                }
            }),
            Event::Withdrawn { .. } => self.update(|live| {
                live.ready_early.1 = None;
                live.step(&Record::Event(event.clone()));
                if live.lifecycle.state() != Some(State::Checking) {
                    live.stop_turn();
                }
            }),
            _ => {}
        }
    }
}

impl Live {
    pub fn status(&self) -> Status {
        let attempt = self.attempt.as_ref();
        let is_pending = self.lifecycle.state() == Some(State::Pending);
        Status {
            is_working: self.turn.is_some(),
            is_applying: attempt.is_some_and(|it| !it.is_preview),
            is_in_preview: attempt.is_some_and(|it| it.is_preview),
            can_revise: is_pending
                && attempt.is_none_or(|it| it.is_preview)
                && (self.run.is_some() || self.turn.is_some()),
            ..past::status_of(&self.lifecycle)
        }
    }

    /// Takes a step that is in the journal already, or that the run writes there.
    pub fn step(&mut self, record: &Record) {
        let transition = self.change(|lifecycle| lifecycle.step(Timestamp::now(), record));
        self.transitions.extend(transition);
    }

    pub fn step_silently(&mut self, record: &Record) {
        self.change(|lifecycle| lifecycle.step(Timestamp::now(), record));
    }

    pub fn change<T>(&mut self, change: impl FnOnce(&mut Lifecycle) -> T) -> T {
        let offer = |it: &Lifecycle| (it.state(), it.proposed().map(|it| it.0.proposal.clone()));
        let before = offer(&self.lifecycle);
        let result = change(&mut self.lifecycle);
        // Whatever was under way is about a proposal that is no longer on offer.
        if before != offer(&self.lifecycle) {
            self.attempt.take().inspect(|attempt| attempt.reporter.cancel());
        }
        result
    }

    /// Takes back the early offer, where the user needs no reason.
    pub fn withdraw_silently(&mut self) {
        self.step_silently(&Record::Event(Event::Withdrawn { reason: String::new() }));
    }

    /// A later attempt replaces a preview that is still open.
    pub fn begin_attempt(&mut self, reporter: Reporter, is_preview: bool) -> u64 {
        self.attempts += 1;
        let attempt = Attempt { number: self.attempts, reporter, is_preview };
        self.attempt.replace(attempt).inspect(|earlier| earlier.reporter.cancel());
        self.attempts
    }

    /// Returns whether nothing had replaced or ended it.
    pub fn end_attempt(&mut self, number: u64) -> bool {
        self.attempt.take_if(|attempt| attempt.number == number).is_some()
    }

    pub fn stop_turn(&mut self) {
        self.next_instruction = None;
        self.turn.iter().for_each(Reporter::cancel);
    }

    pub fn is_stopping(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.ensure_running().is_err())
    }
}

/// Passes a run's events to its session, which comes into being after the run.
#[derive(Default)]
pub struct Listener(pub OnceLock<Weak<Tracker>>);

impl Watcher for Listener {
    fn on_event(&self, event: &Event) {
        self.0.get().and_then(Weak::upgrade).inspect(|tracker| tracker.on_event(event));
    }
}
