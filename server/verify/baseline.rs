//! Runs the checks before any edit: to find the targets, or to show that there are none.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::driver::Driver;
use super::plan::Plan;
use super::runner::Runner;
use super::targets;
use crate::checks::finding::{Finding, Stage};
use crate::checks::{Further, Obstacle, Report, Role, Selection, SharedCheck, When};
use crate::run::{Checked, Diagnostic, Event, Scope, Task};
use crate::verdict::{self, Facts, Judgement, Need, Survey, causes};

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

/// Adds the task's checks and targets to `plan`.
pub fn run(plan: &mut Plan, runner: &mut Runner) -> Result<Baseline> {
    let Task::Fix { scope, .. } = plan.task.clone() else {
        return Ok(Baseline::Work { targets: Vec::new(), report: String::new() });
    };
    plan.targets.area = targets::area(&plan.origin, &scope);
    let (goal, origin) = (plan.with_role(Role::Goal).pop(), plan.origin.clone());
    let (scope, wider) = match scope {
        Scope::Everywhere(ref first) => (Scope::clone(first), Some(scope)),
        scope => (scope, None),
    };
    let mut search = TargetSearch { plan, runner, scope, reports: Vec::new(), notes: Vec::new() };
    let ending = match goal {
        Some(goal) => search.reproduce_goal(goal)?,
        None => search.reproduce_findings()?,
    };
    if let Some(judgement) = ending {
        return Ok(Baseline::NothingToFix(judgement));
    }
    wider.map_or(Ok(()), |scope| search.look_everywhere(scope))?;
    let (targets, report) = Driver::new(plan, runner, &origin)?.ask(verdict::remaining_problems)?;
    tracing::debug!(targets = targets.len(), "the baseline found work to do");
    if plan.targets.unreproduced.is_none() {
        runner.shadow.reporter.emit(Event::Reproduced { targets: targets.clone() });
    }
    Ok(Baseline::Work { targets, report })
}

struct TargetSearch<'a> {
    plan: &'a mut Plan,
    runner: &'a mut Runner,
    scope: Scope,
    /// The checks that have run.
    reports: Vec<(SharedCheck, Arc<Report>)>,
    notes: Vec<String>,
}

impl TargetSearch<'_> {
    /// The fast checks' findings are then only leads, for the quick fixes and the model.
    fn reproduce_goal(&mut self, goal: SharedCheck) -> Result<Option<Judgement>> {
        let report = self.run(&goal)?;
        if let Some(Obstacle::NotInstalled { remedy: words } | Obstacle::Unrunnable(words)) =
            &report.obstacle
        {
            bail!("{} cannot be run: {words}", goal.about().tool);
        }
        if let Some(judgement) = self.ask(verdict::decide_baseline)? {
            return Ok(Some(judgement));
        }
        self.reports.clear();
        for Further { check, when, .. } in self.run_default_checks()? {
            let is_named =
                check.about().tool.split(' ').all(|it| goal.about().command.contains(it));
            if when == When::NothingFound && is_named {
                self.run_further(&check)?;
                self.plan.add(check);
            }
        }
        let output = report.whole_output();
        let is_lead = |(_, it): &(String, Finding)| {
            let name = it.path().file_name().unwrap_or_default().to_string_lossy();
            let is_named = output.contains(&format!("{name}:{}:", it.line()));
            it.path().is_relative()
                && (is_named || (it.is_required && it.stage < Stage::Lint && it.is_error()))
        };
        self.plan.targets.findings = self.findings().into_iter().filter(is_lead).collect();
        self.plan.targets.commands.push(goal);
        Ok(None)
    }

    fn reproduce_findings(&mut self) -> Result<Option<Judgement>> {
        let further = self.run_default_checks()?;
        self.select_targets();
        for Further { check, tests, when } in further {
            let is_empty = self.plan.targets.findings.is_empty();
            let is_due = match when {
                When::Blocked => self.reports.iter().any(|(_, it)| it.may_lack_dependencies),
                When::Always => true,
                When::NothingFound => is_empty,
                When::FileUnread => is_empty && self.ask(verdict::scope_readers)?.is_empty(),
            };
            if is_due && self.run_further(&check)? {
                self.select_targets();
                if self.plan.targets.of(&*check).count() > 0 {
                    [check].into_iter().chain(tests).for_each(|check| self.plan.add(check));
                }
            }
        }
        if self.plan.targets.findings.is_empty() {
            self.run_configured_checks()?;
        }
        if self.plan.targets.findings.is_empty() && matches!(self.scope, Scope::Package(_)) {
            self.run_slow_checks()?;
        }
        if !self.plan.targets.findings.is_empty() || !self.plan.targets.commands.is_empty() {
            return Ok(None);
        }
        if let Scope::Diagnostic(diagnostic) = &self.scope {
            self.plan.targets.unreproduced = Some((**diagnostic).clone());
        }
        self.ask(verdict::decide_baseline)
    }

    /// Runs the tools that found the targets on the whole project, and selects the targets anew.
    fn look_everywhere(&mut self, scope: Scope) -> Result<()> {
        let finders = self.reports.iter().filter(|(it, _)| self.plan.targets.of(&**it).count() > 0);
        let tools = Vec::from_iter(finders.map(|(it, _)| it.about().tool.clone()));
        let Selection { checks, further, .. } =
            self.plan.for_scope(&self.runner.shadow, &Scope::Folder("".into()))?;
        for check in checks.into_iter().chain(further.into_iter().map(|it| it.check)) {
            let is_new = tools.contains(&check.about().tool) && !self.plan.is_fixed(&check);
            if is_new && self.run_further(&check)? {
                self.plan.add(check);
            }
        }
        if !tools.is_empty() {
            self.scope = scope;
            self.select_targets();
        }
        Ok(())
    }

    /// Returns the costlier checks that are left to try.
    fn run_default_checks(&mut self) -> Result<Vec<Further>> {
        let Selection { checks, further, notes } =
            self.plan.for_scope(&self.runner.shadow, &self.scope)?;
        self.notes = notes;
        for check in checks {
            self.run(&check)?;
            self.plan.add(check);
        }
        let is_missing = |it: &Report| matches!(it.obstacle, Some(Obstacle::NotInstalled { .. }));
        match self.reports.first() {
            Some((check, report)) if self.reports.iter().all(|(_, it)| is_missing(it)) => {
                bail!("{} {}", check.about().tool, report.summary())
            }
            _ => Ok(further),
        }
    }

    /// Returns true if the check could run. One that could not is only noted.
    fn run_further(&mut self, check: &SharedCheck) -> Result<bool> {
        let Some(obstacle) = &self.run(check)?.obstacle else { return Ok(true) };
        self.reports.pop();
        self.notes.push(format!("{} {obstacle}.", check.about().tool));
        Ok(false)
    }

    fn run_configured_checks(&mut self) -> Result<()> {
        let is_unread = self.ask(verdict::scope_readers)?.is_empty();
        for check in self.plan.with_role(Role::Configured) {
            let report = self.run(&check)?;
            let is_the_task = match self.scope {
                Scope::Package(_) => true,
                Scope::File(_) | Scope::Folder(_) => is_unread && report.findings.is_empty(),
                Scope::Diagnostic(_) | Scope::Line { .. } | Scope::Everywhere(_) => false,
            };
            if is_the_task
                && !report.succeeded
                && report.obstacle.is_none()
                && report.lacks_env_file.is_none()
            {
                self.plan.targets.commands.push(check);
            }
        }
        self.select_targets();
        Ok(())
    }

    /// Once the build is clean, a test that fails is the problem to fix.
    fn run_slow_checks(&mut self) -> Result<()> {
        let mut checks = self.plan.slow_checks(&self.runner.shadow, &self.scope)?;
        checks.retain(|check| !check.about().is_optional);
        let first = self.reports.len();
        let all = self.reports.iter().map(|(check, _)| check.clone()).chain(checks).collect();
        let mut driver = Driver::with_checks(self.plan, self.runner, &self.plan.origin, all);
        let ran = driver.ask(verdict::failing_commands)?;
        let checks = driver.checks;
        for (id, must_pass) in ran.into_iter().filter(|(id, _)| *id >= first) {
            self.run(&checks[id])?;
            if must_pass {
                self.plan.add(checks[id].clone());
                self.plan.targets.commands.push(checks[id].clone());
            }
        }
        Ok(())
    }

    fn run(&mut self, check: &SharedCheck) -> Result<Arc<Report>> {
        let report = self.runner.report(&**check, &self.plan.origin, Checked::Original)?;
        self.reports.push((check.clone(), report.clone()));
        Ok(report)
    }

    fn findings(&self) -> Vec<(String, Finding)> {
        causes::distinct(self.reports.iter().map(|(check, it)| (check.about().key(), &**it)))
    }

    fn select_targets(&mut self) {
        self.plan.targets.findings =
            targets::select(&self.plan.origin, &self.scope, self.findings());
    }

    /// Puts a question about the checks that have run.
    fn ask<Answer>(&mut self, rule: fn(&Facts) -> Result<Answer, Need>) -> Result<Answer> {
        let checks = self.reports.iter().map(|(check, _)| check.clone()).collect();
        let mut driver = Driver::with_checks(self.plan, self.runner, &self.plan.origin, checks);
        driver.facts.survey = Some(Survey { scope: self.scope.clone(), notes: self.notes.clone() });
        if let Scope::Diagnostic(diagnostic) = &self.scope {
            for (facts, (check, report)) in driver.facts.checks.iter_mut().zip(&self.reports) {
                facts.rules_out_diagnostic = check.rules_out(diagnostic, report);
            }
        }
        driver.ask(rule)
    }
}
