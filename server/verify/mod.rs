//! Chooses and runs the checks, and gives the verdict.
//!
//! Invariant: `verified` comes only from here, and only from checks that ran on exactly that text.

mod baseline;
pub mod case;
pub mod causes;
mod changes;
mod fast_verdict;
mod format;
mod judge;
mod memory;
mod pairing;
mod plan;
mod runner;
mod targets;
mod test_runs;
mod trial;
mod turns;
mod unread;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::plan::Plan;
use self::runner::Runner;
use self::targets::Targets;
use crate::checks;
use crate::run::{Diagnostic, Task};
use crate::shadow::{Shadow, View};
use crate::verdict::Judgement;

pub use crate::checks::Tool;

/// The most that the fast checks may take for a write to wait on them.
const QUICK_SECONDS: f64 = 2.0;

/// The checks of one run, fixed when it starts, with what they said before any edit.
pub struct Verifier {
    task: Task,
    /// The project with no edits.
    origin: View,
    plan: Plan,
    runner: Runner,
    targets: Targets,
    /// The fingerprints of the views that hold nothing but the tools' own suggestions.
    quick_fixed: Vec<blake3::Hash>,
    /// What the formatter made of each text of a file.
    formattings: HashMap<(PathBuf, blake3::Hash), Option<String>>,
}

pub enum Baseline {
    /// The checks that read the scope found nothing to fix; or, `unverified`, none could tell and
    /// there is nothing to show a model. The run ends with this judgement.
    NothingToFix(Judgement),
    /// There is work to do. For an instruction, `targets` and `report` are empty.
    Work {
        /// The problems to remove. An editor's diagnostic that did not reproduce is here too.
        targets: Vec<Diagnostic>,
        /// The whole problem, for a model to read.
        report: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Compilers, linters and type checkers. Here `verified` only means that nothing has gone wrong
    /// so far.
    Fast,
    /// The fast checks, whose results are remembered, then the goal and the tests.
    Full,
}

impl Verifier {
    /// Chooses the checks for `task` and runs the baseline on `view`, which has no edits yet.
    pub fn start(shadow: Arc<Shadow>, view: &View, task: &Task) -> Result<(Self, Baseline)> {
        let mut verifier = Self {
            task: task.clone(),
            origin: view.without_edits(),
            plan: Plan::new(&shadow.config, task),
            runner: Runner::new(shadow),
            targets: Targets::default(),
            quick_fixed: Vec::new(),
            formattings: HashMap::new(),
        };
        let baseline = verifier.baseline()?;
        Ok((verifier, baseline))
    }

    /// Starts over for a session's next turn, and keeps the checks' results. They are about the
    /// files as `start` found them, so once the user has changed any, call `start` instead.
    pub fn restart(&mut self, shadow: Arc<Shadow>, task: &Task) -> Result<Baseline> {
        let toolchains = std::mem::take(&mut self.plan.toolchains);
        self.plan = Plan::new(&shadow.config, task);
        (self.plan.toolchains, self.runner.shadow) = (toolchains, shadow);
        (self.task, self.targets) = (task.clone(), Targets::default());
        self.baseline()
    }

    pub fn shadow(&self) -> &Arc<Shadow> {
        &self.runner.shadow
    }

    /// Records that `view` holds nothing but the tools' own suggestions.
    pub fn mark_as_quick_fix(&mut self, view: &View) {
        self.quick_fixed.push(view.fingerprint());
    }

    /// Adds what the project's own tools would add to the edits in `view`: formatting, and lockfiles.
    pub fn tidy(&mut self, view: &mut View) -> Result<()> {
        let is_quick_fix = self.quick_fixed.contains(&view.fingerprint());
        self.format(view)?;
        self.update_lockfiles(view)?;
        if is_quick_fix {
            self.quick_fixed.push(view.fingerprint());
        }
        Ok(())
    }

    /// The targets that `view` still has, where they are now, and the report on them for a model.
    pub fn remaining(&mut self, view: &View) -> Result<(Vec<Diagnostic>, String)> {
        let trial = self.trial(view)?;
        let findings = causes::first_causes_first([trial.remaining, trial.doubtful].concat());
        let mut report = vec![causes::describe(&findings)];
        let mut targets: Vec<_> = findings.into_iter().map(|it| it.diagnostic).collect();
        if let Some(diagnostic) = &self.targets.unreproduced {
            let text = diagnostic.full_text();
            report.push(format!("The editor shows this, and no check reproduces it:\n{text}"));
            targets.push(diagnostic.clone());
        }
        for check in self.targets.commands.clone() {
            let result = self.runner.report(&*check, view)?;
            report.extend((!result.succeeded).then(|| case::failure_text(&*check, &result)));
        }
        Ok((targets, report.join("\n\n").trim().to_owned()))
    }

    /// How many targets `view` leaves and new problems it brings, by the fast checks.
    pub fn open_problems(&mut self, view: &View) -> Result<usize> {
        Ok(self.trial(view)?.against().count())
    }

    /// The errors that the edits in `view` cause, for a model to read after a write. There are none
    /// to tell unless the fast checks have shown themselves to be quick.
    pub fn quick_errors(&mut self, view: &View) -> Result<Option<String>> {
        // To choose the checks can take seconds, which is wasted while none has been timed.
        if self.runner.memory.seconds.is_empty() {
            return Ok(None);
        }
        let checks = self.fast_checks(view)?;
        let seconds: Option<f64> = checks.iter().map(|it| self.runner.last_seconds(&**it)).sum();
        if seconds.is_none_or(|seconds| seconds > QUICK_SECONDS) {
            return Ok(None);
        }
        let trial = self.trial(view)?;
        let errors = [trial.caused, trial.doubtful].concat();
        Ok((!errors.is_empty()).then(|| causes::describe(&causes::first_causes_first(errors))))
    }
}

/// What activates the project's own Python environment, if it has one.
pub fn project_variables(view: &View) -> Vec<(std::ffi::OsString, std::ffi::OsString)> {
    crate::project::python::Environment::find(view, "".as_ref()).variables()
}

/// The commands that would check a fix in `folder`. Choosing them builds nothing.
pub fn commands(shadow: &Shadow, view: &View, folder: &Path) -> Result<Vec<String>> {
    let scope = crate::run::Scope::Package(folder.to_owned());
    let mut plan = Plan::new(&shadow.config, &Task::Fix { scope: scope.clone(), goal: None });
    for toolchain in &mut plan.toolchains {
        plan.fixed.extend(toolchain.for_scope(shadow, view, &scope)?.checks);
    }
    Ok(plan.fixed.iter().map(|check| check.about().command.clone()).collect())
}

/// The programs that a project's checks would use, and how to get those that are missing.
pub fn tools(shadow: &Shadow, view: &View) -> Vec<Tool> {
    checks::toolchains().iter().flat_map(|toolchain| toolchain.tools(shadow, view)).collect()
}
