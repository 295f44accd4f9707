//! The text that a run works on, and what the checks have said of each attempt.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::budget::Budget;
use super::cast::Cast;
use super::past::Recorder;
use crate::model::{Model, Reply, Request};
use crate::run::{Event, Outcome, Reporter, RunId, Task, Verdict};
use crate::shadow::{Shadow, View};
use crate::tools;
use crate::verdict::{Circumstance, Judgement};
use crate::verify::{Baseline, Depth, Verifier};

/// What all the jobs of one run have in common.
#[derive(Clone)]
pub struct Shared {
    pub id: RunId,
    pub budget: Arc<Budget>,
    pub cast: Option<Cast>,
    pub recorder: Recorder,
}

impl Shared {
    /// The only way in which a run gets a model's reply. Fails with `Exhausted` at a limit.
    pub fn request(
        &self,
        reporter: &Reporter,
        model: &dyn Model,
        request: &Request,
    ) -> Result<Reply> {
        let send = || self.budget.request(reporter, model, request);
        self.recorder.exchange(reporter, model, request, send)
    }

    /// For requests that are not made in turn with this job's.
    pub fn branch(&self, name: &str) -> Self {
        Self { recorder: self.recorder.branch(name), ..self.clone() }
    }

    pub fn is_spent(&self) -> bool {
        match self.recorder.is_replay() {
            true => self.recorder.has_run_out(),
            false => self.budget.is_spent(),
        }
    }
}

pub struct Job {
    pub shared: Shared,
    pub shadow: Arc<Shadow>,
    pub view: View,
    /// A question has none.
    pub verifier: Option<Verifier>,
    /// A hook has refused to let the run finish, and has not been satisfied since.
    pub is_held_back: bool,
    /// Lines for the evidence that come from the workflow, and not from the checks.
    pub notes: Vec<String>,
    attempts: Vec<Attempt>,
    quick_fixes: Option<QuickFixes>,
}

struct Attempt {
    view: View,
    judgement: Judgement,
    open_problems: usize,
}

struct QuickFixes {
    fingerprint: blake3::Hash,
    notes: Vec<String>,
}

impl Job {
    pub fn new(shared: Shared, shadow: Arc<Shadow>, view: View) -> Self {
        let (verifier, is_held_back, notes, attempts, quick_fixes) = Default::default();
        Self { shared, shadow, view, verifier, is_held_back, notes, attempts, quick_fixes }
    }

    pub fn run_baseline(&mut self, task: &Task) -> Result<Baseline> {
        let (verifier, baseline) =
            Verifier::start(self.shadow.clone(), &self.view.without_edits(), task)?;
        self.verifier = Some(verifier);
        Ok(baseline)
    }

    /// Takes over the text of another job of this run, and what the checks said of it.
    pub fn adopt(&mut self, other: Self) {
        (self.view, self.is_held_back) = (other.view, other.is_held_back);
        self.attempts.extend(other.attempts);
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

    pub fn forget_quick_fixes(&mut self) {
        self.quick_fixes = None;
    }

    pub fn is_quick_fix(&self) -> bool {
        let is_untouched = |fixes: &QuickFixes| fixes.fingerprint == self.view.fingerprint();
        self.quick_fixes.as_ref().is_some_and(is_untouched) && !self.view.proposal().is_empty()
    }

    /// Runs the checks on the view, unless they have run on this very text. Gives what to tell the
    /// model, where it could do better.
    pub fn judge(&mut self) -> Result<Option<String>> {
        Ok(self.attempt()?.judgement.feedback())
    }

    /// Whether there is a change, and nothing that a model could add to it.
    pub fn is_settled(&mut self) -> Result<bool> {
        Ok(!self.is_held_back && !self.view.proposal().is_empty() && self.judge()?.is_none())
    }

    /// The verdict on the view as it is now.
    pub fn judgement(&mut self) -> Result<Judgement> {
        let mut judgement = self.attempt()?.judgement.clone();
        if self.is_held_back {
            judgement = judgement.with(Circumstance::HookRefused);
        }
        Ok(self.with_notes(judgement))
    }

    /// Goes back to the attempt with the best verdict, then the fewest problems, then the latest.
    pub fn keep_best_attempt(&mut self) -> Result<()> {
        self.attempt()?;
        let best = self.attempts.iter().max_by_key(|attempt| {
            (
                !attempt.view.proposal().is_empty(),
                attempt.judgement.verdict().rank(),
                Reverse(attempt.open_problems),
            )
        });
        self.view = best.map_or(&self.view, |attempt| &attempt.view).clone();
        Ok(())
    }

    /// Why the `before_finish` hooks refuse to let the run end with `answer`, if they do.
    pub fn consult_hooks(&mut self, answer: &str) -> Result<Option<String>> {
        let reason = tools::before_finish(&self.shadow, &self.view, answer)?;
        self.is_held_back = reason.is_some();
        reason.iter().for_each(|reason| self.reporter().notice(reason));
        Ok(reason)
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
        let mut judgement = self.assess(Depth::Fast)?;
        if judgement.feedback().is_none() && judgement.verdict() != Verdict::Failed {
            self.preview(judgement);
            judgement = self.assess(Depth::Full)?;
            if judgement.feedback().is_some() {
                self.reporter().emit(Event::Withdrawn { reason: judgement.evidence().reason });
            }
        } else {
            judgement = judgement.with(Circumstance::TestsNotRun);
        }
        let view = self.view.clone();
        Ok(Attempt { open_problems: self.verifier()?.open_problems(&view)?, view, judgement })
    }

    fn assess(&mut self, depth: Depth) -> Result<Judgement> {
        let (was_quick_fix, mut view) = (self.is_quick_fix(), self.view.clone());
        self.verifier()?.tidy(&mut view)?;
        let judgement = self.verifier()?.judge(&view, depth)?;
        // The verifier may have formatted it, which makes it no less a quick fix.
        if was_quick_fix {
            self.take_quick_fixes(view, Vec::new());
        } else {
            self.view = view;
        }
        Ok(judgement)
    }

    /// A user may apply a preview, so there is none of a text that a later step may still replace.
    fn preview(&self, fast: Judgement) {
        let settings = &self.shadow.config.settings;
        if !settings.review && !settings.add_test && settings.attempts.get() == 1 {
            let judgement = self.with_notes(fast.with(Circumstance::TestsRunning));
            self.reporter().emit(Event::Preview { outcome: Box::new(self.outcome(&judgement)) });
        }
    }

    pub fn outcome(&self, judgement: &Judgement) -> Outcome {
        Outcome {
            run: self.shared.id.clone(),
            evidence: judgement.evidence(),
            proposal: self.view.proposal(),
            answer: None,
            is_quick_fix: self.is_quick_fix(),
            error: None,
            usage: self.shared.budget.usage(),
            seconds: self.shared.budget.elapsed().as_secs_f64(),
        }
    }

    fn with_notes(&self, judgement: Judgement) -> Judgement {
        let fixes = self.quick_fixes.iter().filter(|_| self.is_quick_fix());
        let judgement = judgement.with_leading_notes(fixes.flat_map(|it| it.notes.clone()));
        judgement.with_notes(self.notes.clone())
    }
}
