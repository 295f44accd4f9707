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
use crate::agent::{Opening, Run};
use crate::config::Config;
use crate::journal::{self, Header, Record};
use crate::run::{Event, Outcome, Reporter, UserMessage, Watcher};
use crate::tools::Grants;

pub struct Tracker {
    pub header: Header,
    pub frontend: Arc<dyn Frontend>,
    live: Mutex<Live>,
    changed: Condvar,
}

pub struct Live {
    pub lifecycle: Lifecycle,
    /// The run, while it has a pending proposal or a turn that has just begun.
    pub run: Option<Run>,
    /// Cancels the turn that is at work.
    pub turn: Option<Reporter>,
    /// What the user has sent during this turn, and the model has yet to get.
    pub waiting: Vec<Opening>,
    /// The user's approvals, which outlive the run.
    pub grants: Grants,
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
            waiting: Vec::new(),
            grants: Grants::default(),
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
        let status = live.status();
        if status.state != before.state {
            tracing::info!(run = %self.header.run, from = ?before.state, to = ?status.state, "proposal");
        }
        if !self.publish(&mut live) && status != before {
            self.frontend.on_update(&status, None);
        }
        self.changed.notify_all();
        result
    }

    /// Tells the front end of the transitions so far, and returns whether there were any.
    pub fn publish(&self, live: &mut Live) -> bool {
        let transitions = std::mem::take(&mut live.transitions);
        transitions.iter().for_each(|it| self.frontend.on_update(&live.status(), Some(it)));
        !transitions.is_empty()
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
        Status {
            is_working: self.turn.is_some(),
            is_applying: attempt.is_some_and(|it| !it.is_preview),
            is_in_preview: attempt.is_some_and(|it| it.is_preview),
            waiting: self.waiting_messages().cloned().collect(),
            ..past::status_of(&self.lifecycle)
        }
    }

    /// Takes a step that is in the journal already, or that the run writes there.
    pub fn step(&mut self, record: &Record) {
        let transition = self.change(|lifecycle| lifecycle.step(Timestamp::now(), record));
        self.transitions.extend(transition);
    }

    fn waiting_messages(&self) -> impl Iterator<Item = &UserMessage> {
        self.waiting.iter().filter_map(|opening| match opening {
            Opening::Message { message, .. } => Some(&**message),
            Opening::Amendment(_) => None,
        })
    }

    pub fn waiting_amendment(&self) -> Option<&Outcome> {
        self.waiting.iter().find_map(|opening| match opening {
            Opening::Amendment(outcome) => Some(&**outcome),
            Opening::Message { .. } => None,
        })
    }

    /// Gives the waiting messages back to the user, since no turn will take them.
    pub fn return_waiting(&mut self) {
        let texts = Vec::from_iter(self.waiting_messages().map(|it| it.text.as_str())).join("\n\n");
        self.transitions.extend((!texts.is_empty()).then_some(Transition::Unsent(texts)));
        self.waiting.clear();
    }

    /// Those that the model at work can take: a message that sets a task needs a turn of its own.
    fn take_messages(&mut self) -> Vec<UserMessage> {
        let is_open = self.lifecycle.state() == Some(State::Checking) && !self.is_stopping();
        let messages = self.waiting_messages().take_while(|it| is_open && it.task.is_none());
        let messages = Vec::from_iter(messages.cloned());
        self.waiting.drain(..messages.len());
        for message in messages.clone() {
            self.step_silently(&Record::Interjected { message, is_at_finish: false });
        }
        messages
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

    fn take_messages(&self) -> Vec<UserMessage> {
        let tracker = self
            .0
            .get()
            .and_then(Weak::upgrade)
            .filter(|it| it.read(|live| !live.waiting.is_empty()));
        tracker.map(|it| it.update(Live::take_messages)).unwrap_or_default()
    }
}
