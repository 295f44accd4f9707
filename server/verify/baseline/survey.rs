//! What the checks say of the project before any edit.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::checks::finding::Finding;
use crate::checks::{Further, Obstacle, Report, SharedCheck};
use crate::project::text_of;
use crate::run::Scope;
use crate::verify::case::Case;
use crate::verify::{Verifier, targets};

#[derive(Default)]
pub struct Survey {
    pub reports: Vec<(SharedCheck, Arc<Report>)>,
    /// The checks that read more but could not run, and tools that are missing.
    notes: Vec<String>,
}

impl Verifier {
    pub(super) fn survey(&mut self, scope: &Scope) -> Result<(Survey, Vec<Further>)> {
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
    pub(super) fn look_further(&mut self, survey: &mut Survey, further: &Further) -> Result<bool> {
        let report = self.runner.report(&*further.check, &self.origin)?;
        match &report.obstacle {
            Some(it) => survey.notes.push(format!("{} {it}.", further.check.about().tool)),
            None => survey.reports.push((further.check.clone(), report.clone())),
        }
        Ok(report.obstacle.is_none())
    }

    /// The checks that read the scope, and came far enough to speak of it.
    pub(super) fn readers<'a>(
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
}

impl Survey {
    /// Every finding, with the key of its check. Where two checks share one, the first has it.
    pub(super) fn findings(&self) -> Vec<(String, Finding)> {
        let mut all: Vec<(String, Finding)> = Vec::new();
        for (check, report) in self.reports.iter().filter(|(_, it)| it.obstacle.is_none()) {
            let is_new = |new: &&Finding| !all.iter().any(|(_, it)| it.is_same_as(new));
            let new = report.findings.iter().filter(is_new);
            let new: Vec<_> = new.map(|it| (check.about().key(), it.clone())).collect();
            all.extend(new);
        }
        all
    }

    pub(super) fn into_case(self) -> Case {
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
