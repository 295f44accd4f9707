//! The checks of one task, with what they have said so far.

use std::sync::Arc;

use anyhow::Result;

use super::baseline::{self, Baseline};
use super::driver::Driver;
use super::nearest::{self, Nearest};
use super::plan::{Existing, Plan};
use super::runner::Runner;
use super::tidy::{self, Formatter};
use super::{existing, features, survey};
use crate::checks::finding::Finding;
use crate::checks::{Role, SharedCheck};
use crate::run::{Diagnostic, FileChange, Scope, Task};
use crate::shadow::{Command, Shadow, View};
use crate::verdict::{self, Comparison, Depth, Facts, Judgement, Need, causes};

/// The most that the fast checks may take for a write to wait on them.
const QUICK_SECONDS: f64 = 2.0;

pub struct Verifier {
    plan: Plan,
    runner: Runner,
    formatter: Formatter,
    /// The fingerprints of the views that hold nothing but the tools' own suggestions.
    quick_fixes: Vec<blake3::Hash>,
    second_opinion: Vec<FileChange>,
    /// The text that was judged last, and its facts. A deeper judgement of it starts from them.
    last: Option<(blake3::Hash, Facts)>,
}

impl Verifier {
    /// Chooses the checks for `task`, and runs the baseline on `view` without its edits.
    pub fn start(shadow: Arc<Shadow>, view: &View, task: &Task) -> Result<(Self, Baseline)> {
        let mut plan = Plan::new(&shadow.config, view, task);
        let mut runner = Runner::new(shadow);
        let baseline = baseline::run(&mut plan, &mut runner)?;
        Ok((Self::new(plan, runner), baseline))
    }

    /// For the edits in `view`, where those are a change that exists already.
    pub fn for_change(shadow: Arc<Shadow>, view: &View, change: Existing) -> Result<Self> {
        let mut runner = Runner::new(shadow);
        Ok(Self::new(existing::plan(&mut runner, view, change)?, runner))
    }

    fn new(plan: Plan, runner: Runner) -> Self {
        let (formatter, quick_fixes, second_opinion, last) = Default::default();
        Self { plan, runner, formatter, quick_fixes, second_opinion, last }
    }

    /// Starts over for a session's next turn, and keeps the checks' results. They are about the
    /// files as `start` found them, so once the user has changed any, call `start` instead.
    pub fn restart(&mut self, shadow: Arc<Shadow>, task: &Task) -> Result<Baseline> {
        self.plan = self.plan.next(&shadow.config, task);
        (self.runner.shadow, self.second_opinion, self.last) = (shadow, Vec::new(), None);
        baseline::run(&mut self.plan, &mut self.runner)
    }

    pub fn shadow(&self) -> &Arc<Shadow> {
        &self.runner.shadow
    }

    /// Records that `view` holds nothing but the tools' own suggestions.
    pub fn mark_as_quick_fix(&mut self, view: &View) {
        self.quick_fixes.push(view.fingerprint());
    }

    /// Adds what the project's own tools would add to the edits in `view`: formatting, and lockfiles.
    pub fn tidy(&mut self, view: &mut View) -> Result<()> {
        let is_quick_fix = self.quick_fixes.contains(&view.fingerprint());
        self.formatter.format(&mut self.plan, &self.runner.shadow, view)?;
        tidy::update_lockfiles(&mut self.plan, &mut self.runner, view)?;
        if is_quick_fix {
            self.mark_as_quick_fix(view);
        }
        Ok(())
    }

    /// Adds the further instructions that the user has given, which may ask for what would be a flag.
    pub fn add_requests(&mut self, instructions: &[String]) {
        instructions.iter().for_each(|it| self.plan.request += &format!(" . {it}"));
    }

    /// Sets the tests that a thorough judgement also runs.
    pub fn set_second_opinion(&mut self, tests: Vec<FileChange>) {
        self.second_opinion = tests;
    }

    /// Judges the edits in `view` exactly as they are.
    pub fn judge(&mut self, view: &View, depth: Depth) -> Result<Judgement> {
        self.judge_in_steps(view, depth, |_| Ok(()))
    }

    /// As `judge`. Before each experiment, `on_progress` gets the judgement as it stands.
    pub fn judge_in_steps(
        &mut self,
        view: &View,
        depth: Depth,
        mut on_progress: impl FnMut(Judgement) -> Result<()>,
    ) -> Result<Judgement> {
        features::add_checks(&mut self.plan, &mut self.runner, view)?;
        let mut driver = Driver::new(&mut self.plan, &mut self.runner, view)?;
        let is_same = |it: &(_, Facts)| {
            it.0 == view.fingerprint() && it.1.checks.len() == driver.checks.len()
        };
        if let Some((_, facts)) = self.last.take().filter(is_same) {
            driver.facts = facts;
        }
        driver.facts.is_quick_fix = self.quick_fixes.contains(&view.fingerprint());
        driver.facts.second_opinion.clone_from(&self.second_opinion);
        let judgement = loop {
            driver.facts.depth = depth;
            let need = match verdict::decide(&driver.facts) {
                Ok(judgement) => break judgement,
                Err(need) => need,
            };
            if depth == Depth::Thorough && matches!(need, Need::Run(..)) {
                driver.facts.depth = Depth::Full;
                verdict::decide(&driver.facts).map_or(Ok(()), &mut on_progress)?;
            }
            driver.supply(need)?;
        };
        tracing::debug!(?depth, verdict = %judgement.verdict(), "judged a change");
        self.last = Some((view.fingerprint(), driver.facts));
        Ok(judgement)
    }

    pub fn run_nearest_tests(&mut self, view: &View) -> Result<Nearest> {
        nearest::run(&mut self.plan, &mut self.runner, view)
    }

    /// Asks the user, and runs a package manager's `command`. Gives `view` with what that adds.
    pub fn add_dependency(
        &mut self,
        view: &View,
        line: &str,
        command: Command,
    ) -> Result<Option<View>> {
        self.runner.fetches.add_dependency(&self.runner.shadow, view, line, command)
    }

    /// The errors that `scope` has before any edit.
    pub fn errors_in(&mut self, scope: &Scope) -> Result<Vec<Finding>> {
        survey::errors(&self.plan, &mut self.runner, scope)
    }

    /// The errors of `view` that are no targets, and have the same cause as one.
    pub fn related_errors(&mut self, view: &View) -> Result<Vec<Finding>> {
        let Comparison { remaining, mut preexisting, .. } = self.compare(view)?;
        preexisting.retain(|other| remaining.iter().any(|it| causes::recurs_as(it, other)));
        Ok(preexisting)
    }

    /// Runs the fast checks on `view`, and compares their findings with the baseline's.
    pub fn compare(&mut self, view: &View) -> Result<Comparison> {
        Driver::new(&mut self.plan, &mut self.runner, view)?.ask(verdict::compare)
    }

    /// The targets that `view` still has, where they are now, and the report on them for a model.
    pub fn remaining(&mut self, view: &View) -> Result<(Vec<Diagnostic>, String)> {
        Driver::new(&mut self.plan, &mut self.runner, view)?.ask(verdict::remaining_problems)
    }

    /// How many targets `view` leaves and new problems it brings, by the fast checks.
    pub fn open_problems(&mut self, view: &View) -> Result<usize> {
        Ok(self.compare(view)?.open().count())
    }

    /// The errors that the edits in `view` cause, for a model to read after a write. There are none
    /// unless the fast checks have shown themselves to be quick.
    pub fn quick_errors(&mut self, view: &View) -> Result<Option<String>> {
        let timings = &self.runner.timings.seconds;
        // Choosing the checks can take seconds, which is wasted while none has been timed.
        if timings.is_empty() {
            return Ok(None);
        }
        let checks = self.plan.checks(&self.runner.shadow, view)?;
        let is_fast = |it: &&SharedCheck| {
            it.about().role == Role::Fast || self.plan.targets.of(&***it).count() > 0
        };
        let seconds = checks.iter().filter(is_fast).map(|it| timings.get(&it.about().tool));
        if seconds.sum::<Option<f64>>().is_none_or(|seconds| seconds > QUICK_SECONDS) {
            return Ok(None);
        }
        let errors = self.compare(view)?.new_errors();
        Ok((!errors.is_empty()).then(|| causes::describe(&errors)))
    }
}
