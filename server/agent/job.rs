//! The text that a run works on, and what the checks have said of each attempt.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::budget::Budget;
use crate::run::{Event, Evidence, Outcome, Reporter, RunId, Verdict};
use crate::shadow::{Shadow, View};
use crate::verify::{Depth, Verifier};

pub struct Job {
    pub run: RunId,
    pub shadow: Arc<Shadow>,
    pub budget: Arc<Budget>,
    pub view: View,
    /// A question has none.
    pub verifier: Option<Verifier>,
    /// A hook has refused to let the run finish, and has not been satisfied since.
    pub is_held_back: bool,
    attempts: Vec<Attempt>,
    quick_fixes: Option<QuickFixes>,
}

struct Attempt {
    view: View,
    evidence: Evidence,
    feedback: Option<String>,
}

struct QuickFixes {
    fingerprint: blake3::Hash,
    notes: Vec<String>,
}

impl Job {
    pub fn new(run: RunId, shadow: Arc<Shadow>, budget: Arc<Budget>, view: View) -> Self {
        let attempts = Vec::new();
        Self {
            run,
            shadow,
            budget,
            view,
            verifier: None,
            is_held_back: false,
            attempts,
            quick_fixes: None,
        }
    }

    pub fn reporter(&self) -> &Reporter {
        &self.shadow.reporter
    }

    pub fn verifier(&mut self) -> Result<&mut Verifier> {
        self.verifier.as_mut().context("a question runs no checks")
    }

    pub fn take_quick_fixes(&mut self, view: View, notes: Vec<String>) {
        let earlier = self.quick_fixes.take().map(|fixes| fixes.notes).unwrap_or_default();
        self.quick_fixes =
            Some(QuickFixes { fingerprint: view.fingerprint(), notes: [earlier, notes].concat() });
        self.view = view;
    }

    pub fn is_quick_fix(&self) -> bool {
        let is_untouched = |fixes: &QuickFixes| fixes.fingerprint == self.view.fingerprint();
        self.quick_fixes.as_ref().is_some_and(is_untouched) && !self.view.proposal().is_empty()
    }

    /// Runs the checks on the view, unless they have run on this very text. Gives what to tell the
    /// model, where it could do better.
    pub fn judge(&mut self) -> Result<Option<String>> {
        Ok(self.attempt()?.feedback.clone())
    }

    /// Whether there is a change, and nothing that a model could add to it.
    pub fn is_settled(&mut self) -> Result<bool> {
        Ok(!self.view.proposal().is_empty() && self.judge()?.is_none())
    }

    /// The verdict on the view as it is now.
    pub fn evidence(&mut self) -> Result<Evidence> {
        let evidence = self.attempt()?.evidence.clone();
        Ok(self.with_notes(evidence))
    }

    /// Goes back to the attempt with the best verdict: of equals, the latest.
    pub fn keep_best_attempt(&mut self) -> Result<Evidence> {
        self.attempt()?;
        let best = self.attempts.iter().max_by_key(|attempt| {
            (!attempt.view.proposal().is_empty(), attempt.evidence.verdict.rank())
        });
        self.view = best.map_or(&self.view, |attempt| &attempt.view).clone();
        self.evidence()
    }

    fn attempt(&mut self) -> Result<&Attempt> {
        let fingerprint = self.view.fingerprint();
        let attempt = match self.attempts.iter().position(|it| it.view.fingerprint() == fingerprint)
        {
            Some(index) => self.attempts.remove(index),
            None => self.run_checks()?,
        };
        Ok(self.attempts.push_mut(attempt))
    }

    fn run_checks(&mut self) -> Result<Attempt> {
        let mut assessment = self.assess(Depth::Fast)?;
        if assessment.feedback.is_none() && assessment.evidence.verdict != Verdict::Failed {
            self.preview(assessment.evidence);
            assessment = self.assess(Depth::Full)?;
            if assessment.feedback.is_some() {
                self.reporter()
                    .emit(Event::Withdrawn { reason: assessment.evidence.reason.clone() });
            }
        }
        Ok(Attempt {
            view: self.view.clone(),
            evidence: assessment.evidence,
            feedback: assessment.feedback,
        })
    }

    fn assess(&mut self, depth: Depth) -> Result<crate::verify::Assessment> {
        let (was_quick_fix, mut view) = (self.is_quick_fix(), self.view.clone());
        let assessment = self.verifier()?.assess(&mut view, depth)?;
        // The verifier may have formatted it, which makes it no less a quick fix.
        if was_quick_fix {
            self.take_quick_fixes(view, Vec::new());
        } else {
            self.view = view;
        }
        Ok(assessment)
    }

    fn preview(&self, fast: Evidence) {
        let reason = format!("the tests are still running; so far, {}", fast.reason);
        let outcome = Outcome {
            run: self.run.clone(),
            evidence: self.with_notes(Evidence { verdict: Verdict::Unverified, reason, ..fast }),
            proposal: self.view.proposal(),
            answer: None,
            is_quick_fix: self.is_quick_fix(),
            error: None,
            usage: self.budget.usage(),
            seconds: self.budget.elapsed().as_secs_f64(),
        };
        self.reporter().emit(Event::Preview { outcome: Box::new(outcome) });
    }

    fn with_notes(&self, mut evidence: Evidence) -> Evidence {
        if let Some(fixes) = self.quick_fixes.as_ref().filter(|_| self.is_quick_fix()) {
            evidence.notes.splice(..0, fixes.notes.iter().cloned());
        }
        evidence
    }
}
