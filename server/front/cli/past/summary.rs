//! A past run in a few words, and as JSON.

use anstyle::Style;
use serde_json::{Value, json};

use crate::agent::past::usage_of;
use crate::front::cli::report;
use crate::journal::StoredRun;
use crate::run::Outcome;
use crate::session::{self, State, Status, Turn};

pub struct Summary<'a> {
    pub stored: &'a StoredRun,
    pub status: Status,
}

impl<'a> Summary<'a> {
    pub fn new(stored: &'a StoredRun) -> Self {
        Self { stored, status: session::past::status(stored, None) }
    }

    /// `None` until the last turn has ended.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.status.outcome.as_ref().filter(|_| self.status.turn == Turn::Ended)
    }

    /// The verdict, or why there is none.
    pub fn word(&self) -> String {
        match self.outcome() {
            Some(outcome) => outcome.evidence.verdict.to_string(),
            None if self.status.turn == Turn::Running => "running".to_owned(),
            None => "interrupted".to_owned(),
        }
    }

    /// As `word`, for people.
    pub fn label(&self) -> String {
        self.outcome().filter(|it| it.is_answer()).map_or_else(|| self.word(), Outcome::word)
    }

    pub fn style(&self) -> Style {
        match self.outcome() {
            Some(outcome) => report::verdict_style(outcome.evidence.verdict),
            None if self.status.turn == Turn::Running => report::BOLD,
            None => report::WARNING,
        }
    }

    /// What the user did with the proposal, if anything.
    pub fn decision(&self) -> Option<String> {
        let words = match self.status.state {
            Some(State::Applied) => "applied",
            Some(State::PartlyApplied) => "partly applied",
            _ if self.status.is_applied => "an earlier proposal is applied",
            Some(State::Undone) => "undone",
            Some(State::Discarded) => "discarded",
            Some(State::Checking | State::Pending) | None => return None,
        };
        let place = if self.status.is_unsaved { " in an editor, not on the disk" } else { "" };
        Some(format!("{words}{place}"))
    }

    pub fn started(&self) -> String {
        let local = self.stored.header.started.to_zoned_datetime(jiff::tz::TimeZone::system());
        local.strftime("%Y-%m-%d %H:%M").to_string()
    }

    pub fn as_json(&self) -> Value {
        let (header, evidence) = (&self.stored.header, self.outcome().map(|it| &it.evidence));
        json!({
            "run": header.run,
            "started": header.started,
            "task": header.task.to_string(),
            "title": self.status.title,
            "parent": header.parent,
            "state": self.word(),
            "proposal_state": self.status.state,
            "verdict": evidence.map(|it| it.verdict),
            "reason": evidence.map(|it| &it.reason),
            "strength": evidence.and_then(|it| it.strength),
            "applied": self.status.is_applied,
            "usage": usage_of(self.stored),
        })
    }
}
