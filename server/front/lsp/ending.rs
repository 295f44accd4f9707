//! What the end of a run does to its job, wherever the user has got to with the proposal.

use std::time::Duration;

use anyhow::Result;

use super::job::{Job, State};
use super::{findings, jobs, report};
use crate::agent::Run;
use crate::run::{Outcome, Task, Verdict};
use crate::session::tasks;
use crate::text::count;

impl Job {
    pub fn finish(&mut self, run: Run, outcome: Result<Outcome>) -> Result<()> {
        let was_stopped = self.is_stopped();
        self.working = None;
        let mut outcome = outcome.inspect_err(|_| self.take_back(State::Done))?;
        if let Some(instruction) = self.revision.take() {
            self.work(run, jobs::reporter(self.server, &self.id), Some(instruction));
            return Ok(());
        }
        self.errand.complete(&mut outcome.proposal);
        let is_same = self.outcome.as_ref().is_some_and(|it| it.proposal == outcome.proposal);
        match self.state {
            State::Applied | State::PartlyApplied | State::Discarded if was_stopped => {
                self.mark_unfinished()
            }
            State::Applied if !is_same => {
                self.mark_unfinished();
                self.server.editor.warn(
                    "the run ended on another text, so the change that you applied is unverified",
                );
            }
            State::Applied => {
                report::announce(self.server, "the applied change is ", &outcome);
                (self.outcome, self.is_provisional) = (Some(outcome), false);
            }
            State::Pending | State::Applying if is_same && !was_stopped => {
                report::announce(self.server, "", &outcome);
                (self.outcome, self.run, self.is_provisional) = (Some(outcome), Some(run), false);
                return self.renew_page();
            }
            _ => self.conclude(run, outcome),
        }
        Ok(())
    }

    fn mark_unfinished(&mut self) {
        let was_provisional = std::mem::take(&mut self.is_provisional);
        if let Some(outcome) = self.outcome.as_mut().filter(|_| was_provisional) {
            outcome.evidence.reason = "the run was stopped before its tests ended".to_owned();
        }
    }

    fn conclude(&mut self, run: Run, mut outcome: Outcome) {
        let verdict = outcome.evidence.verdict;
        let is_offered = !outcome.proposal.is_empty() && verdict != Verdict::Cancelled;
        let mut is_answer =
            matches!(self.errand.task, Task::Ask { .. }) && verdict == Verdict::Clean;
        if let Some(reviewed) = self.reviewed.take().filter(|_| is_answer) {
            let found = tasks::findings(outcome.answer.as_deref().unwrap_or_default());
            let placed =
                findings::replace(self.server, &reviewed, found.as_deref().unwrap_or_default());
            // What cannot be shown as diagnostics is shown as it was written.
            is_answer = found.is_none_or(|found| found.len() != placed);
            outcome.evidence.reason = match is_answer {
                true => "the review is written; no check ran".to_owned(),
                false => {
                    format!("the model's review has {}; no check ran", count(placed, "finding"))
                }
            };
        }
        self.leave_page();
        // A client that shows an earlier text must close it before it hears this one's verdict.
        if self.outcome.is_some() {
            self.take_back(State::Running);
            report::tell_changes(self);
        }
        self.take_back(if is_offered { State::Pending } else { State::Done });
        if !is_answer {
            report::announce(self.server, "", &outcome);
        }
        (self.outcome, self.run) = (Some(outcome), is_offered.then_some(run));
        let opens_unasked = verdict != Verdict::Failed || !self.has_native_preview();
        if is_answer || (is_offered && opens_unasked) {
            self.later(Duration::ZERO, Self::show);
        }
    }
}
