//! Runs the checks before any edit: to find the targets, or to show that there are none.

mod no_target;
mod survey;

use anyhow::{Result, bail};

use self::survey::Survey;
use super::test_runs::access;
use super::{Baseline, Verifier, runner, targets};
use crate::checks::finding::{Finding, Stage};
use crate::checks::{Further, Obstacle, Role, SharedCheck, When};
use crate::run::{Event, Evidence, Scope, Task, Verdict};
use crate::verdict::Judgement;

impl Verifier {
    pub(super) fn baseline(&mut self) -> Result<Baseline> {
        let Task::Fix { scope, .. } = self.task.clone() else {
            return Ok(Baseline::Work { targets: Vec::new(), report: String::new() });
        };
        let ending = match self.plan.with_role(Role::Goal).pop() {
            Some(goal) => self.reproduce_goal(goal, &scope)?,
            None => self.reproduce(&scope)?,
        };
        if let Some(evidence) = ending {
            return Ok(Baseline::NothingToFix(Judgement::recorded(evidence)));
        }
        let (targets, report) = self.remaining(&self.origin.clone())?;
        if self.targets.unreproduced.is_none() {
            self.runner.shadow.reporter.emit(Event::Reproduced { targets: targets.clone() });
        }
        Ok(Baseline::Work { targets, report })
    }

    /// The fast checks' findings are then only leads, for the quick fixes and the model.
    fn reproduce_goal(&mut self, goal: SharedCheck, scope: &Scope) -> Result<Option<Evidence>> {
        let report = self.runner.report(&*goal, &self.origin)?;
        let (tool, checks) =
            (&goal.about().tool, vec![runner::result(&*goal, &report, report.succeeded)]);
        let ending =
            |verdict, reason| Evidence { checks, ..Evidence::without_checks(verdict, reason) };
        match &report.obstacle {
            Some(Obstacle::NotInstalled { remedy: words } | Obstacle::Unrunnable(words)) => {
                bail!("{tool} cannot be run: {words}")
            }
            Some(obstacle @ Obstacle::EditedSource(_)) => {
                return Ok(Some(ending(Verdict::Unverified, format!("{tool} {obstacle}"))));
            }
            None if report.succeeded => {
                let reason = format!("{tool} already {}", report.summary());
                return Ok(Some(match access::cut_off_in(&report) {
                    Some(doubt) => ending(Verdict::Unverified, format!("{doubt}; {reason}")),
                    None => ending(Verdict::Clean, reason),
                }));
            }
            _ => {}
        }
        let (mut survey, further) = self.survey(scope)?;
        let is_named = |it: &&Further| {
            let tool = it.check.about().tool.split(' ');
            it.when == When::NothingFound
                && tool.into_iter().all(|word| goal.about().command.contains(word))
        };
        for further in further.iter().filter(is_named) {
            self.look_further(&mut survey, further)?;
            self.plan.add(further.check.clone());
        }
        let is_lead = |(_, it): &(String, Finding)| {
            let name = it.path().file_name().unwrap_or_default().to_string_lossy();
            let is_named = report.output.contains(&format!("{name}:{}:", it.line()));
            it.path().is_relative()
                && (is_named || (it.is_required && it.stage < Stage::Lint && it.is_error()))
        };
        self.targets.findings = survey.findings().into_iter().filter(is_lead).collect();
        self.targets.area = targets::area(&self.origin, scope);
        self.targets.commands.push(goal);
        Ok(None)
    }

    fn reproduce(&mut self, scope: &Scope) -> Result<Option<Evidence>> {
        let (mut survey, further) = self.survey(scope)?;
        self.targets.findings = targets::select(&self.origin, scope, survey.findings());
        self.targets.area = targets::area(&self.origin, scope);
        for further in &further {
            let is_empty = self.targets.findings.is_empty();
            let is_due = match further.when {
                When::Blocked => survey.reports.iter().any(|(_, it)| it.may_lack_dependencies),
                When::Always => true,
                When::NothingFound => is_empty,
                When::FileUnread => is_empty && self.readers(&survey, scope).is_empty(),
            };
            if is_due && self.look_further(&mut survey, further)? {
                let count_before = self.targets.findings.len();
                self.targets.findings = targets::select(&self.origin, scope, survey.findings());
                if self.targets.findings.len() > count_before {
                    self.plan.add(further.check.clone());
                    further.tests.iter().for_each(|tests| self.plan.add(tests.clone()));
                }
            }
        }
        if self.targets.findings.is_empty() {
            self.try_configured_checks(&mut survey, scope)?;
        }
        if !self.targets.findings.is_empty() || !self.targets.commands.is_empty() {
            return Ok(None);
        }
        match scope {
            Scope::Diagnostic(diagnostic) => Ok(self.already_fixed(survey, scope, diagnostic)),
            _ => self.nothing_found(survey, scope).map(Some),
        }
    }

    fn try_configured_checks(&mut self, survey: &mut Survey, scope: &Scope) -> Result<()> {
        let is_unread = self.readers(survey, scope).is_empty();
        for check in self.plan.with_role(Role::Configured) {
            let report = self.runner.report(&*check, &self.origin)?;
            let has_failed = !report.succeeded && report.obstacle.is_none();
            let is_the_task = match scope {
                Scope::Package(_) => true,
                Scope::File(_) | Scope::Folder(_) => is_unread && report.findings.is_empty(),
                Scope::Diagnostic(_) | Scope::Line { .. } => false,
            };
            if has_failed && is_the_task {
                self.targets.commands.push(check.clone());
            }
            survey.reports.push((check, report));
        }
        self.targets.findings = targets::select(&self.origin, scope, survey.findings());
        Ok(())
    }
}
