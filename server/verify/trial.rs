//! Runs the fast checks on a view, and sorts what they find against the baseline.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use regex::Regex;

use super::Verifier;
use super::changes::Changes;
use super::checks::{Check, Obstacle, Report, SharedCheck, text_of};
use super::finding::{Finding, Stage};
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
    holds_targets: bool,
}

impl Trial {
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
    pub(super) fn trial(&mut self, view: &View) -> Result<Trial> {
        let (mut trial, changes) = (Trial::default(), Changes::new(view));
        for check in self.fast_checks(view)? {
            let report = self.runner.report(&*check, view)?;
            let holds_targets = self.targets.has_any_from(&*check);
            let against =
                |trial: &Trial| trial.remaining.len() + trial.caused.len() + trial.doubtful.len();
            let against_before = against(&trial);
            if report.obstacle.is_none() && (holds_targets || !report.findings.is_empty()) {
                let before = self.runner.report(&*check, &self.origin)?;
                let comparison = Comparison { check: &*check, before: &before, after: &report };
                self.sort(&mut trial, view, &changes, comparison);
            } else if holds_targets && check.about().is_optional {
                let own = self.targets.findings.iter().filter(|it| it.0 == check.about().key());
                trial.remaining.extend(own.map(|(_, target)| target.clone()));
            }
            let passed = report.obstacle.is_none() && against(&trial) == against_before;
            trial.checked.push(Checked { check, report, passed, holds_targets });
        }
        Ok(trial)
    }

    fn sort(&self, trial: &mut Trial, view: &View, changes: &Changes, comparison: Comparison) {
        let Comparison { check, before, after } = comparison;
        let Pairing { kept, gone, new } = pair(changes, &before.findings, &after.findings);
        for (old, now) in kept {
            if self.targets.contains(check, old) {
                trial.remaining.push(now.clone());
            } else if now.is_error() {
                trial.standing.push(now.clone());
            }
        }
        for old in gone.iter().filter(|old| self.targets.contains(check, old)) {
            let list = match comparison.has_lost_sight_of(old, view, changes) {
                true => &mut trial.remaining,
                false => &mut trial.fixed,
            };
            list.push((*old).clone());
        }
        for finding in new {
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

#[derive(Default)]
struct Pairing<'a> {
    kept: Vec<(&'a Finding, &'a Finding)>,
    gone: Vec<&'a Finding>,
    new: Vec<&'a Finding>,
}

/// Matches findings across the edits by code, message and place; then those whose code was moved.
fn pair<'a>(changes: &Changes, before: &'a [Finding], after: &'a [Finding]) -> Pairing<'a> {
    static LINE_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"line \d+|:\d+:\d+").expect("the pattern is valid"));
    let keyed = |it: &'a Finding| {
        let message = LINE_NUMBER.replace_all(&it.diagnostic.message, "");
        ((it.path(), it.code(), message), it)
    };
    let mut pairing = Pairing::default();
    let mut new: Vec<_> = after.iter().map(keyed).collect();
    let mut unplaced = Vec::new();
    for (key, old) in before.iter().map(keyed) {
        let lines = changes.moved(old.path(), old.diagnostic.span.start);
        match new.iter().position(|(it, now)| *it == key && lines.contains(&now.line())) {
            Some(index) => pairing.kept.push((old, new.remove(index).1)),
            None => unplaced.push((key, old)),
        }
    }
    for (key, old) in unplaced {
        let was_moved = |now: &Finding| changes.is_same_line(old.path(), old.line(), now.line());
        match new.iter().position(|(it, now)| *it == key && was_moved(now)) {
            Some(index) => pairing.kept.push((old, new.remove(index).1)),
            None => pairing.gone.push(old),
        }
    }
    pairing.new = new.into_iter().map(|(_, finding)| finding).collect();
    pairing
}
