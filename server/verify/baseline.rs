//! Runs the checks before any edit: to find the targets, or to show that there are none.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::case::Case;
use super::checks::{Further, Obstacle, Report, Role, SharedCheck, When, text_of};
use super::finding::{Finding, Stage};
use super::test_runs::access;
use super::{Baseline, Verifier, runner, targets};
use crate::run::{Diagnostic, Event, Evidence, Scope, Task, Verdict};
use crate::text::count;

/// What the checks have said of the project so far.
#[derive(Default)]
struct Survey {
    reports: Vec<(SharedCheck, Arc<Report>)>,
    /// The checks that read more but could not run, and tools that are missing.
    notes: Vec<String>,
}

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
            return Ok(Baseline::NothingToFix(evidence));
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

    fn survey(&mut self, scope: &Scope) -> Result<(Survey, Vec<Further>)> {
        let (mut survey, mut checks, mut further) = (Survey::default(), Vec::new(), Vec::new());
        for toolchain in &mut self.plan.toolchains {
            let choice = toolchain.for_scope(&self.runner.shadow, &self.origin, scope)?;
            checks.extend(choice.checks);
            further.extend(choice.further);
            survey.notes.extend(choice.notes);
        }
        for check in checks {
            survey.reports.push((check.clone(), self.runner.report(&*check, &self.origin)?));
            self.plan.add(check);
        }
        let missing = survey.reports.iter().map(|(check, report)| match &report.obstacle {
            Some(it @ Obstacle::NotInstalled { .. }) => {
                Some(format!("{} {it}", check.about().tool))
            }
            _ => None,
        });
        match missing.collect::<Option<Vec<_>>>().as_deref() {
            Some([first, ..]) => bail!("{first}"),
            _ => Ok((survey, further)),
        }
    }

    /// Whether the further check could run.
    fn look_further(&mut self, survey: &mut Survey, further: &Further) -> Result<bool> {
        let report = self.runner.report(&*further.check, &self.origin)?;
        match &report.obstacle {
            Some(it) => survey.notes.push(format!("{} {it}.", further.check.about().tool)),
            None => survey.reports.push((further.check.clone(), report.clone())),
        }
        Ok(report.obstacle.is_none())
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

    /// The checks that read the scope, and came far enough to speak of it.
    fn readers<'a>(
        &self,
        survey: &'a Survey,
        scope: &Scope,
    ) -> Vec<&'a (SharedCheck, Arc<Report>)> {
        let (path, area) = (scope.path(), targets::area(&self.origin, scope));
        let line = match scope {
            Scope::Diagnostic(diagnostic) => Some(diagnostic.span.start.line),
            Scope::Line { line, .. } => Some(*line),
            _ => None,
        };
        let reads = |(check, report): &&(SharedCheck, Arc<Report>)| match (line, &area) {
            _ if report.obstacle.is_some() => false,
            (Some(line), _) => {
                report.reads(path) && !check.passes_over(path, &text_of(&self.origin, path), line)
            }
            (_, area) => report.read.iter().any(|it| area.iter().any(|area| it.starts_with(area))),
        };
        survey.reports.iter().filter(reads).collect()
    }

    fn already_fixed(
        &mut self,
        survey: Survey,
        scope: &Scope,
        shown: &Diagnostic,
    ) -> Option<Evidence> {
        let readers = self.readers(&survey, scope);
        let Some((check, _)) = readers.iter().find(|(check, it)| check.rules_out(shown, it)) else {
            self.targets.unreproduced = Some(shown.clone());
            return None;
        };
        let reason = format!("Already fixed: {} no longer reports it", check.about().tool);
        Some(Evidence { reason, ..survey.into_case().into_evidence(Verdict::Clean) })
    }

    fn nothing_found(&mut self, survey: Survey, scope: &Scope) -> Result<Evidence> {
        let place = match scope {
            Scope::Line { path, line } => format!("{}:{line}", path.display()),
            Scope::Package(_) => "the project".to_owned(),
            _ if scope.path().as_os_str().is_empty() => "the project".to_owned(),
            _ => scope.path().display().to_string(),
        };
        let readers = self.readers(&survey, scope);
        let sure = readers.iter().filter(|(_, report)| !report.stopped_before(Stage::Names));
        let mut tools: Vec<_> = sure.map(|(check, _)| check.about().tool.clone()).collect();
        for (check, report) in survey.reports.iter().filter(|it| it.0.about().role != Role::Fast) {
            let is_read = match scope {
                _ if !report.succeeded || report.obstacle.is_some() => false,
                Scope::Package(_) | Scope::Folder(_) => true,
                _ => {
                    tools.is_empty()
                        && self.notices(&**check, &self.origin.clone(), scope.path())?
                }
            };
            tools.extend(is_read.then(|| check.about().tool.clone()));
        }
        let errors = survey.reports.iter().filter_map(|(_, report)| report.first_error());
        let blocker = errors.min_by_key(|error| error.stage).map(|it| it.diagnostic.to_string());
        let elsewhere = survey.findings().iter().filter(|(_, it)| it.is_error()).count();
        let mut case = survey.into_case();
        if tools.is_empty() && !case.has_doubts() {
            case.doubt(match &blocker {
                Some(error) => format!("the checks stop before they reach {place}, at {error}"),
                None => format!(
                    "no check reads {place}; name one with --check, or as a [[check]] in .rein.toml"
                ),
            });
        }
        let verb = if tools.len() == 1 { "finds" } else { "find" };
        if !tools.is_empty() {
            case.saw(format!("{} {verb} nothing to fix in {place}", super::case::list(&tools)));
        }
        if let Some(error) = blocker.filter(|_| !tools.is_empty()) {
            case.saw(format!("{} elsewhere may hide others", count(elsewhere, "error")));
            case.notes.push(format!("The first is {error}"));
        }
        if self.plan.with_role(Role::Configured).is_empty() && !tools.is_empty() {
            case.saw("no tests ran".to_owned());
            case.notes
                .push("To make failing tests pass, name their command with --check.".to_owned());
        }
        Ok(case.into_evidence(Verdict::Clean))
    }
}

impl Survey {
    /// Every finding, with the key of its check. Where two checks share one, the first has it.
    fn findings(&self) -> Vec<(String, Finding)> {
        let mut all: Vec<(String, Finding)> = Vec::new();
        for (check, report) in self.reports.iter().filter(|(_, it)| it.obstacle.is_none()) {
            let is_new = |new: &&Finding| !all.iter().any(|(_, it)| it.is_same_as(new));
            let new = report.findings.iter().filter(is_new);
            let new: Vec<_> = new.map(|it| (check.about().key(), it.clone())).collect();
            all.extend(new);
        }
        all
    }

    fn into_case(self) -> Case {
        let mut case = Case::default();
        case.notes = self.notes;
        for (check, report) in &self.reports {
            match &report.obstacle {
                Some(obstacle) => case.obstacle(&**check, report, obstacle),
                None => case.record(&**check, report, report.succeeded),
            }
        }
        case
    }
}
