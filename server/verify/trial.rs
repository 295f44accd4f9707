//! Runs the fast checks on a view, and sorts what they find against the baseline.

use std::sync::Arc;

use anyhow::Result;

use super::Verifier;
use super::changes::Changes;
use super::pairing::{Pairing, pair};
use super::turns::Turn;
use crate::checks::finding::{Finding, Stage};
use crate::checks::{Check, Obstacle, Report, SharedCheck};
use crate::project::text_of;
use crate::shadow::View;

/// Every finding is placed in the text that was tried, but for those in `fixed`.
#[derive(Default)]
pub struct Trial {
    pub checked: Vec<Checked>,
    /// The targets that are gone, as the baseline found them.
    pub fixed: Vec<Finding>,
    /// The targets that are left, with the errors that came to light inside the scope.
    pub remaining: Vec<Finding>,
    pub caused: Vec<Finding>,
    /// Errors that the baseline could not have shown, in code that the edits can affect. A verdict
    /// counts them as caused, but a search may go on to fix them.
    pub doubtful: Vec<Finding>,
    /// Errors that the baseline could not have shown, and that are no business of this task.
    pub uncovered: Vec<Finding>,
    /// Errors that were there before, and are no targets.
    pub standing: Vec<Finding>,
    pub new_warnings: Vec<Finding>,
}

pub struct Checked {
    pub check: SharedCheck,
    pub report: Arc<Report>,
    /// It ran, its targets are gone, and the edits caused nothing that it reports.
    pub passed: bool,
    /// Its own key, and that of a narrower check whose place it took.
    pub keys: Vec<String>,
    holds_targets: bool,
}

impl Trial {
    /// All that stands between the view and a pass.
    pub fn against(&self) -> impl Iterator<Item = &Finding> {
        self.remaining.iter().chain(&self.doubtful).chain(&self.caused)
    }

    /// Whether a check could not run that holds targets, or that the edits may have stopped.
    pub fn is_blocked(&self) -> bool {
        self.checked.iter().any(|it| match it.report.obstacle {
            None => false,
            _ if it.holds_targets => true,
            Some(Obstacle::NotInstalled { .. } | Obstacle::MissingDependencies { .. }) => false,
            Some(_) => !it.check.about().is_optional,
        })
    }
}

impl Verifier {
    /// Cheap to repeat: no check runs twice on one text.
    pub fn trial(&mut self, view: &View) -> Result<Trial> {
        let (mut trial, changes) = (Trial::default(), Changes::new(view));
        for Turn { check, before, keys } in self.turns(view, &changes)? {
            let report = self.runner.report(&*check, view)?;
            let own = self.targets.findings.iter().filter(|(key, _)| keys.contains(key));
            let targets: Vec<_> = own.map(|(_, target)| target.clone()).collect();
            let against_before = trial.against().count();
            // A check of a dependent repeats what was found in the package that it depends on.
            let is_weighed = |new: &Finding| {
                let ran = trial.checked.iter().filter(|it| it.report.obstacle.is_none());
                let mut earlier = ran.flat_map(|it| &it.report.findings);
                earlier.any(|it| it.is_same_as(new) && it.is_serious() >= new.is_serious())
            };
            let weighed: Vec<_> = report.findings.iter().filter(|it| is_weighed(it)).collect();
            let has_news = !targets.is_empty() || weighed.len() < report.findings.len();
            let repeats_a_fault =
                trial.against().any(|it| weighed.iter().any(|own| own.is_same_as(it)));
            if report.obstacle.is_none() && has_news {
                let before = match before {
                    Some(before) => before,
                    None => self.runner.report(&*check, &self.origin)?,
                };
                let comparison = Comparison {
                    check: &*check,
                    before: &before,
                    after: &report,
                    targets: &targets,
                    weighed: &weighed,
                };
                self.sort(&mut trial, view, &changes, comparison);
            } else if check.about().is_optional {
                trial.remaining.extend(targets.iter().cloned());
            }
            let is_clear = trial.against().count() == against_before && !repeats_a_fault;
            let (passed, holds_targets) =
                (report.obstacle.is_none() && is_clear, !targets.is_empty());
            trial.checked.push(Checked { check, report, passed, holds_targets, keys });
        }
        Ok(trial)
    }

    fn sort(&self, trial: &mut Trial, view: &View, changes: &Changes, comparison: Comparison) {
        let Comparison { before, after, targets, weighed, .. } = comparison;
        let Pairing { kept, gone, new } = pair(changes, &before.findings, &after.findings);
        for (old, now) in kept {
            if targets.contains(old) {
                trial.remaining.push(now.clone());
            } else if now.is_error() && !weighed.contains(&now) {
                trial.standing.push(now.clone());
            }
        }
        for old in gone.iter().filter(|old| targets.contains(old)) {
            let list = match comparison.has_lost_sight_of(old, view, changes) {
                true => &mut trial.remaining,
                false => &mut trial.fixed,
            };
            list.push((*old).clone());
        }
        for finding in new.into_iter().filter(|it| !weighed.contains(it)) {
            let is_written =
                changes.written_lines(finding.path()).iter().any(|it| *it == finding.line());
            let was_hidden = !is_written && gone.iter().any(|error| comparison.hid(error, finding));
            let is_like_target =
                |(_, it): &(String, Finding)| it.code() == finding.code() && !it.is_error();
            let list = match (was_hidden, finding.is_serious()) {
                (false, false) if self.targets.findings.iter().any(is_like_target) => {
                    &mut trial.caused
                }
                (false, false) => &mut trial.new_warnings,
                (false, true) => &mut trial.caused,
                (true, false) => continue,
                _ if finding.is_error() && changes.can_affect(finding.path(), finding.line()) => {
                    &mut trial.doubtful
                }
                _ if self.targets.takes_on(finding) => &mut trial.remaining,
                _ => &mut trial.uncovered,
            };
            list.push(finding.clone());
        }
    }
}

#[derive(Clone, Copy)]
struct Comparison<'a> {
    check: &'a dyn Check,
    before: &'a Report,
    after: &'a Report,
    targets: &'a [Finding],
    /// The findings of `after` that an earlier check has reported too.
    weighed: &'a [&'a Finding],
}

impl Comparison<'_> {
    /// Whether `error`, which is gone now, can have kept the check from reporting `finding`.
    fn hid(&self, error: &Finding, finding: &Finding) -> bool {
        let was_unreached = !self.before.read.is_empty() && !self.before.reads(finding.path());
        let is_later = error.stage < finding.stage || error.stage == Stage::Syntax;
        error.is_error() && (is_later || was_unreached)
    }

    /// Whether a target is unreported only because the check no longer comes as far.
    fn has_lost_sight_of(&self, target: &Finding, view: &View, changes: &Changes) -> bool {
        let (path, text) = (target.path(), text_of(view, target.path()));
        let stops_at = |report: &Report| report.first_error().map_or(Stage::Lint, |it| it.stage);
        let stops_sooner = stops_at(self.after) < stops_at(self.before).min(target.stage);
        let is_dropped =
            self.before.read.contains(path) && !self.after.reads(path) && !text.is_empty();
        let line = *changes.moved(path, target.diagnostic.span.start).end();
        stops_sooner || is_dropped || self.check.passes_over(path, &text, line)
    }
}
