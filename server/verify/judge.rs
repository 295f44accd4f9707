//! Weighs an edit: the fast checks, the flags, then the commands and the tests.

use anyhow::Result;

use super::case::{Case, failure_text, list};
use super::checks::{Check, Obstacle, Report, Role, located};
use super::finding::Finding;
use super::test_runs::access;
use super::trial::Trial;
use super::{Assessment, Depth, Verifier, causes, flags};
use crate::run::{Diagnostic, Task};
use crate::shadow::View;
use crate::text::count;

/// How many targets a partial fix names, on each side.
const MAX_NAMED: usize = 20;

impl Verifier {
    pub(super) fn judge(&mut self, view: &View, depth: Depth) -> Result<Assessment> {
        let mut case = Case::default();
        if view.proposal().is_empty() {
            self.weigh_no_change(&mut case, view)?;
            return Ok(case.into_assessment());
        }
        let trial = self.trial(view)?;
        self.weigh_trial(&mut case, &trial)?;

        let checks = self.checks(view)?;
        let commands: Vec<_> = checks.iter().map(|it| it.about().command.clone()).collect();
        let (flags, notes) = flags::find(view, &self.failing_places()?, &self.task, &commands);
        flags.into_iter().for_each(|flag| case.flag(flag));
        case.notes.extend(notes);
        if let Some(diagnostic) = &self.targets.unreproduced {
            let source = diagnostic.source.as_deref().unwrap_or("the editor");
            case.doubt(format!("the diagnostic from {source} did not reproduce under any check"));
        }
        if depth == Depth::Fast || case.has_failed() {
            return Ok(case.into_assessment());
        }

        let (mut has_tests, mut is_tested) = (false, false);
        for check in checks.iter().filter(|check| check.about().role != Role::Fast) {
            if case.has_failed() {
                break;
            }
            has_tests = true;
            self.measure(&mut case, &**check, view, &trial)?;
            is_tested |= match check.about().role {
                // A suite that only has an exit code is weighed as any command is.
                Role::Tests if self.runner.report(&**check, view)?.tests.is_some() => {
                    self.weigh_tests(&mut case, &**check, view, &trial)?
                }
                _ => self.weigh_command(&mut case, &**check, view, &trial)?,
            };
        }
        if !has_tests {
            case.saw("no tests ran".to_owned());
        }
        if self.is_instruction() && !is_tested {
            case.saw("the new behaviour is untested".to_owned());
        }
        let wants_test = self.runner.shadow.config.settings.add_test && !self.is_instruction();
        if wants_test && !case.has_failed() {
            self.weigh_regression_test(&mut case, &checks, view)?;
        }
        if !case.has_failed() && !case.has_doubts() {
            self.weigh_unread(&mut case, view, &checks, &trial)?;
        }
        Ok(case.into_assessment())
    }

    /// The targets, and the lines that a failing command named at the start.
    fn failing_places(&mut self) -> Result<Vec<Diagnostic>> {
        let mut places = self.targets.diagnostics();
        let folder = match &self.task {
            Task::Fix { goal: Some(goal), .. } => goal.folder.clone(),
            _ => Default::default(),
        };
        for check in self.targets.commands.clone() {
            let report = self.runner.report(&*check, &self.origin)?;
            let about = check.about();
            let named = located::findings(&self.origin, &folder, &about.tool, &report.output);
            let errors = named.iter().filter(|it| it.is_error());
            let is_known = |it: &Finding| {
                places
                    .iter()
                    .any(|known| known.span.path == it.path() && known.span.start.line == it.line())
            };
            let further: Vec<_> =
                errors.filter(|it| !is_known(it)).map(|it| it.diagnostic.clone()).collect();
            places.extend(further);
        }
        Ok(places)
    }

    pub(super) fn is_instruction(&self) -> bool {
        !matches!(self.task, Task::Fix { .. })
    }

    pub(super) fn has_goal(&self) -> bool {
        matches!(self.task, Task::Fix { goal: Some(_), .. })
    }

    fn weigh_no_change(&mut self, case: &mut Case, view: &View) -> Result<()> {
        for checked in self.trial(view)?.checked {
            case.record(&*checked.check, &checked.report, checked.passed);
        }
        for check in self.targets.commands.clone() {
            case.record(&*check, &*self.runner.report(&*check, view)?, false);
        }
        let (targets, report) = self.remaining(view)?;
        let reason = match (self.targets.commands.first(), targets.as_slice()) {
            (Some(check), _) => format!("nothing changed, and {} still fails", check.about().tool),
            (None, []) => "nothing changed".to_owned(),
            (None, [only]) => format!("nothing changed, and this remains: {only}"),
            (None, all) => format!("nothing changed, and {} remain", count(all.len(), "problem")),
        };
        let feedback = match report.as_str() {
            "" => "No file has changed. Make the change with the editing tools.".to_owned(),
            report => format!("No file has changed, so the problem remains.\n\n{report}"),
        };
        case.fail(reason, feedback);
        Ok(())
    }

    fn weigh_trial(&mut self, case: &mut Case, trial: &Trial) -> Result<()> {
        let (mut spotless, mut others) = (Vec::new(), Vec::new());
        for checked in trial.checked.iter().filter(|it| it.check.about().role == Role::Fast) {
            let (check, report) = (&*checked.check, &*checked.report);
            if self.weigh_obstacle(case, check, report)? {
                continue;
            }
            case.record(check, report, checked.passed);
            let tools = if report.first_error().is_none() && report.succeeded {
                &mut spotless
            } else {
                &mut others
            };
            if !tools.contains(&check.about().tool) {
                tools.push(check.about().tool.clone());
            }
        }
        spotless.retain(|tool| !others.contains(tool));
        for (tools, [one, many]) in
            [(spotless, ["passes", "pass"]), (others, ["finds no new error", "find no new error"])]
        {
            if !tools.is_empty() {
                case.saw(format!("{} {}", list(&tools), if tools.len() == 1 { one } else { many }));
            }
        }
        let in_order = |lists: &[&Vec<Finding>]| {
            causes::first_causes_first(lists.iter().copied().flatten().cloned().collect())
        };
        let (caused, remaining) =
            (in_order(&[&trial.caused, &trial.doubtful]), in_order(&[&trial.remaining]));
        if let Some(first) = caused.first() {
            let reason = format!(
                "the edit brings {}: {}",
                count(caused.len(), "new problem"),
                first.diagnostic
            );
            case.fail(
                reason,
                format!("Your edit brings new problems:\n\n{}", causes::describe(&caused)),
            );
        }
        if let Some(first) = remaining.first().filter(|_| !self.has_goal()) {
            let fixed = in_order(&[&trial.fixed]);
            let reason = match (fixed.len(), remaining.len()) {
                (0, 1) => format!("the problem remains: {}", first.diagnostic),
                (0, left) => format!("{left} problems remain, first {}", first.diagnostic),
                (done, left) => format!(
                    "fixed {done} of {} problems; left is {}",
                    done + left,
                    first.diagnostic
                ),
            };
            case.fail(
                reason,
                format!("These problems remain:\n\n{}", causes::describe(&remaining)),
            );
            for (word, findings) in
                [("Fixed", &fixed), ("Not fixed", &remaining)].iter().filter(|_| !fixed.is_empty())
            {
                case.notes.extend(
                    findings.iter().take(MAX_NAMED).map(|it| format!("{word}: {}", it.diagnostic)),
                );
            }
        }
        for (findings, noun, remark) in [
            (&trial.standing, "other error", " from before"),
            (&trial.uncovered, "other problem", " uncovered"),
            (&trial.new_warnings, "new warning", ""),
        ] {
            let findings = in_order(&[findings]);
            if let Some(first) = findings.first() {
                let text = format!("{}{remark}", count(findings.len(), noun));
                case.notes.push(format!("{text}, such as {}", first.diagnostic));
                case.saw(text);
            }
        }
        Ok(())
    }

    /// Whether the check could not run. That is the edit's fault if it could run before.
    pub(super) fn weigh_obstacle(
        &mut self,
        case: &mut Case,
        check: &dyn Check,
        report: &Report,
    ) -> Result<bool> {
        let Some(obstacle) = &report.obstacle else { return Ok(false) };
        let can_be_caused = matches!(obstacle, Obstacle::TimedOut | Obstacle::Broke(_));
        let is_goal = check.about().role == Role::Goal;
        if can_be_caused && (is_goal || self.runner.report(check, &self.origin)?.obstacle.is_none())
        {
            case.record(check, report, false);
            case.fail(format!("{} {obstacle}", check.about().tool), failure_text(check, report));
        } else if self.has_goal()
            && check.about().role == Role::Fast
            && matches!(obstacle, Obstacle::NotInstalled { .. })
        {
            // The user has named the check that counts, and few install every linter of a project.
            case.saw(format!("{} is not installed", check.about().tool));
        } else {
            case.obstacle(check, report, obstacle);
        }
        Ok(true)
    }

    /// Weighs the goal or a `[[check]]`, and tells whether it failed before and passes now.
    fn weigh_command(
        &mut self,
        case: &mut Case,
        check: &dyn Check,
        view: &View,
        trial: &Trial,
    ) -> Result<bool> {
        let (about, report) = (check.about(), self.runner.report(check, view)?);
        if self.weigh_obstacle(case, check, &report)? {
            return Ok(false);
        }
        case.notes
            .extend(access::cut_off_in(&report).map(|it| format!("Under {}, {it}.", about.tool)));
        if report.succeeded {
            case.record(check, &report, true);
            case.saw(format!("{} {}", about.tool, report.summary()));
            return Ok(self.is_instruction() && !self.runner.report(check, &self.origin)?.succeeded);
        }
        let is_target = self.targets.commands.iter().any(|it| it.about().key() == about.key());
        let has_lost_its_targets =
            trial.checked.iter().any(|it| it.check.about().key() == about.key() && it.passed);
        let passed = !is_target && has_lost_its_targets && !report.findings.is_empty();
        case.record(check, &report, passed);
        if passed {
            case.saw(format!("{} finds no new error", about.tool));
        } else if is_target {
            case.fail(format!("{} still fails", about.tool), failure_text(check, &report));
        } else if self.runner.report(check, &self.origin)?.succeeded {
            case.fail(format!("{} now fails", about.tool), failure_text(check, &report));
        } else {
            case.doubt(format!("{} fails, as it did before the edit", about.tool));
            case.tell(format!(
                "{}\n\nIt failed before your edit too.",
                failure_text(check, &report)
            ));
        }
        Ok(false)
    }
}
