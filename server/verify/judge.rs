//! Weighs an edit: the fast checks, the flags, then the commands and the tests.

use std::collections::BTreeSet;

use anyhow::Result;

use super::case::{Case, failure_text};
use super::test_runs::access;
use super::trial::Trial;
use super::{Depth, Verifier};
use crate::checks::finding::Finding;
use crate::checks::{Check, Obstacle, Report, Role, located};
use crate::context::syntax::Language;
use crate::flags;
use crate::run::{Diagnostic, Task};
use crate::shadow::View;
use crate::text::{count, ensure_plain_lines};
use crate::verdict::Judgement;

impl Verifier {
    /// Judges the edits in `view` exactly as they are.
    pub fn judge(&mut self, view: &View, depth: Depth) -> Result<Judgement> {
        let mut case = Case::default();
        if view.proposal().is_empty() {
            self.weigh_no_change(&mut case, view)?;
            self.weigh_forms(&mut case, view)?;
            return Ok(case.into_judgement());
        }
        self.reach_gated_changes(view)?;
        let trial = self.trial(view)?;
        self.weigh_trial(&mut case, &trial)?;

        let checks = self.checks(view)?;
        let commands: Vec<_> = checks.iter().map(|it| it.about().command.clone()).collect();
        let (flags, notes) = flags::find(view, &self.failing_places()?, &self.task, &commands);
        flags.into_iter().for_each(|flag| case.flag(flag));
        case.notes.extend(notes);
        self.weigh_forms(&mut case, view)?;
        if let Some(diagnostic) = &self.targets.unreproduced {
            let source = diagnostic.source.as_deref().unwrap_or("the editor");
            case.doubt(format!("the diagnostic from {source} did not reproduce under any check"));
        }
        if depth == Depth::Fast || case.has_failed() {
            return Ok(case.into_judgement());
        }

        let (mut has_tests, mut is_tested) = (false, false);
        for check in checks.iter().filter(|check| check.about().role != Role::Fast) {
            if case.has_failed() {
                break;
            }
            has_tests |= !check.about().is_optional;
            self.measure(&mut case, &**check, view, &trial)?;
            let report = self.runner.report(&**check, view)?;
            if self.weigh_obstacle(&mut case, &**check, &report)? {
                continue;
            }
            // A suite that only has an exit code is weighed as any command is.
            is_tested |= match check.about().role == Role::Tests && report.tests.is_some() {
                true => self.weigh_tests(&mut case, &**check, &report, view, &trial)?,
                false => self.weigh_command(&mut case, &**check, &report, &trial)?,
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
        Ok(case.into_judgement())
    }

    /// Names the sources that are saved in a form which Rein cannot edit, or cannot follow. Flags
    /// and findings go by lines, so a change whose lines are in doubt is never verified.
    fn weigh_forms(&mut self, case: &mut Case, view: &View) -> Result<()> {
        let mut paths: BTreeSet<_> =
            view.proposal().changes.into_iter().map(|it| it.path).collect();
        if case.has_failed() {
            paths.extend(self.failing_places()?.into_iter().map(|it| it.span.path));
        }
        for path in paths.iter().filter(|it| it.is_relative() && Language::of(it).is_some()) {
            let form = view.read(path).and_then(|it| ensure_plain_lines(&it.unwrap_or_default()));
            if let Err(cause) = form {
                case.hindrance(format!("{}: {}", path.display(), cause.root_cause()));
            }
        }
        Ok(())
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
        report: &Report,
        trial: &Trial,
    ) -> Result<bool> {
        let about = check.about();
        case.notes
            .extend(access::cut_off_in(report).map(|it| format!("Under {}, {it}.", about.tool)));
        if report.succeeded {
            case.record(check, report, true);
            case.saw(format!("{} {}", about.tool, report.summary()));
            return Ok(self.is_instruction() && !self.runner.report(check, &self.origin)?.succeeded);
        }
        let is_target = self.targets.commands.iter().any(|it| it.about().key() == about.key());
        let has_lost_its_targets =
            trial.checked.iter().any(|it| it.check.about().key() == about.key() && it.passed);
        let passed = !is_target && has_lost_its_targets && !report.findings.is_empty();
        case.record(check, report, passed);
        if passed {
            case.saw(format!("{} finds no new error", about.tool));
        } else if is_target {
            case.fail(format!("{} still fails", about.tool), failure_text(check, report));
        } else if self.runner.report(check, &self.origin)?.succeeded {
            case.fail(format!("{} now fails", about.tool), failure_text(check, report));
        } else {
            case.doubt(format!("{} fails, as it did before the edit", about.tool));
            case.tell(format!(
                "{}\n\nIt failed before your edit too.",
                failure_text(check, report)
            ));
        }
        Ok(false)
    }
}
