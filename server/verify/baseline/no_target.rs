//! The verdict of a run whose checks found nothing to fix: `clean` only if one of them could tell.

use anyhow::Result;

use super::survey::Survey;
use crate::checks::Role;
use crate::checks::finding::Stage;
use crate::run::{Diagnostic, Evidence, Scope, Verdict};
use crate::text::count;
use crate::verify::Verifier;
use crate::verify::case::list;

impl Verifier {
    pub(super) fn already_fixed(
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

    pub(super) fn nothing_found(&mut self, survey: Survey, scope: &Scope) -> Result<Evidence> {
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
            case.saw(format!("{} {verb} nothing to fix in {place}", list(&tools)));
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
