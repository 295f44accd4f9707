//! Compares what the fast checks find after a change with what they found before it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::pairing::{Pairing, pair};
use crate::checks::finding::{Finding, Stage};
use crate::checks::{Obstacle, Report, Role};
use crate::verdict::causes::first_causes_first;
use crate::verdict::facts::{CheckFacts, CheckId, Facts, Need, Version};

/// Every finding is placed in the changed text, except those in `fixed`.
#[derive(Default)]
pub struct Comparison {
    pub checks: Vec<Compared>,
    /// A check could not run that has targets, or that the change may have broken.
    pub is_blocked: bool,
    /// The targets that are gone, as the baseline found them.
    pub fixed: Vec<Finding>,
    /// The targets that are left, with the errors that came to light inside the scope.
    pub remaining: Vec<Finding>,
    pub caused: Vec<Finding>,
    /// Errors that the baseline could not have shown, in code that the change can affect. A verdict
    /// counts them as caused, but a search may go on to fix them.
    pub suspected: Vec<Finding>,
    /// Errors that the baseline could not have shown, and that are outside the task.
    pub uncovered: Vec<Finding>,
    /// Errors that were there before, and are not targets.
    pub preexisting: Vec<Finding>,
    pub new_warnings: Vec<Finding>,
}

pub struct Compared {
    pub id: CheckId,
    pub report: Arc<Report>,
    /// It ran, its targets are gone, and the change caused nothing that it reports.
    pub passed: bool,
    pub(super) target_files: HashSet<PathBuf>,
}

impl Comparison {
    /// The findings that keep the change from passing.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.remaining.iter().chain(&self.suspected).chain(&self.caused)
    }

    /// The errors that are neither the task's nor the change's.
    pub(super) fn other_errors(&self) -> impl Iterator<Item = &Finding> {
        self.preexisting.iter().chain(&self.uncovered)
    }

    /// The findings that the change is blamed for, the root causes first.
    pub fn new_errors(&self) -> Vec<Finding> {
        first_causes_first(self.caused.iter().chain(&self.suspected).cloned().collect())
    }
}

/// A check to compare.
struct Entry<'a> {
    check: &'a CheckFacts,
    /// A narrower check that it stands in for, and the baseline to use then.
    replaces: Option<(&'a CheckFacts, &'a Report)>,
}

impl Entry<'_> {
    fn targets(&self) -> impl Iterator<Item = &Finding> {
        self.check.targets.iter().chain(self.replaces.iter().flat_map(|(it, _)| &it.targets))
    }
}

/// Compares the fast checks, and any other that reported a target.
pub fn compare(facts: &Facts) -> Result<Comparison, Need> {
    let mut comparison = Comparison::default();
    // The check of a package repeats what was found in the packages that it depends on.
    let mut seen: HashMap<_, bool> = HashMap::new();
    for entry in entries(facts)? {
        let (about, report) = (&entry.check.about, entry.check.report(Version::After)?);
        let is_repeat =
            |it: &Finding| seen.get(&it.identity()).is_some_and(|was| *was >= it.is_serious());
        let repeats = report.findings.iter().filter(|it| is_repeat(it));
        let repeats: HashSet<_> = repeats.map(Finding::identity).collect();
        let repeats_open_finding = comparison.open().any(|it| repeats.contains(&it.identity()));
        let (open_before, has_targets) = (comparison.open().count(), entry.targets().count() > 0);
        if let Some(obstacle) = &report.obstacle {
            let is_absent = matches!(
                obstacle,
                Obstacle::NotInstalled { .. } | Obstacle::MissingDependencies { .. }
            );
            comparison.is_blocked |= has_targets || !(is_absent || about.is_optional);
            // A required check that cannot run is a doubt in itself, but an optional one is not.
            comparison.remaining.extend(entry.targets().filter(|_| about.is_optional).cloned());
        } else if has_targets || !report.findings.iter().all(is_repeat) {
            classify(&mut comparison, facts, &entry, &is_repeat)?;
        }
        for finding in report.findings.iter().filter(|_| report.obstacle.is_none()) {
            *seen.entry(finding.identity()).or_default() |= finding.is_serious();
        }
        let is_clear = comparison.open().count() == open_before && !repeats_open_finding;
        comparison.checks.push(Compared {
            id: entry.check.id,
            report: report.clone(),
            passed: report.obstacle.is_none() && is_clear,
            target_files: entry.targets().map(|it| it.path().to_owned()).collect(),
        });
    }
    Ok(comparison)
}

fn classify(
    comparison: &mut Comparison,
    facts: &Facts,
    entry: &Entry,
    is_repeat: &dyn Fn(&Finding) -> bool,
) -> Result<(), Need> {
    let (check, after) = (entry.check, entry.check.report(Version::After)?);
    let before = match entry.replaces {
        Some((_, before)) => before,
        None => check.report(Version::Before)?,
    };
    let targets: HashSet<_> = entry.targets().map(Finding::identity).collect();
    let Pairing { kept, mut gone, mut new } =
        pair(&facts.change, &before.findings, &after.findings);
    for (old, now) in kept {
        if targets.contains(&old.identity()) {
            comparison.remaining.push(now.clone());
        } else if now.is_error() && !is_repeat(now) {
            comparison.preexisting.push(now.clone());
        }
    }

    // An error that is gone now can have kept the check from reporting a later stage or file.
    let first_gone = gone.iter().filter(|(it, _)| it.is_error()).map(|(it, _)| it.stage).min();
    let was_hidden = |finding: &Finding| {
        let was_unreached = || !before.read.is_empty() && !before.reads(finding.path());
        first_gone.is_some_and(|it| it < finding.stage || it == Stage::Syntax || was_unreached())
            && !facts.change.has_written(finding.path(), finding.line())
    };

    // A target is not fixed if it is unreported only because the check no longer gets that far.
    gone.retain(|(old, _)| targets.contains(&old.identity()));
    check.require_skipped_lines(gone.iter().map(|(it, _)| it.path()))?;
    let [stopped_at, stops_at] =
        [before, after].map(|report| report.first_error().map_or(Stage::Lint, |it| it.stage));
    for (target, line) in gone {
        let path = target.path();
        let is_dropped = before.read.contains(path) && !after.reads(path);
        let is_out_of_sight = stops_at < stopped_at.min(target.stage)
            || (is_dropped && !facts.source(path)?.text.is_empty())
            || check.skips(path, line)?;
        let list = if is_out_of_sight { &mut comparison.remaining } else { &mut comparison.fixed };
        list.push(target.clone());
    }

    new.retain(|it| !is_repeat(it));
    let hidden_errors = new.iter().filter(|it| it.is_error() && was_hidden(it));
    facts.require_sources(hidden_errors.map(|it| it.path()))?;
    let target_warnings = facts.targets().filter(|it| !it.is_error());
    let target_codes: HashSet<_> = target_warnings.map(Finding::code).collect();
    for finding in new {
        let (path, line) = (finding.path(), finding.line());
        let is_in_scope = path.is_relative() && facts.area.iter().any(|it| path.starts_with(it));
        let list = match (was_hidden(finding), finding.is_serious()) {
            (false, true) => &mut comparison.caused,
            (false, false) if !finding.is_advisory && target_codes.contains(finding.code()) => {
                &mut comparison.caused
            }
            (false, false) => &mut comparison.new_warnings,
            (true, false) => continue,
            _ if finding.is_error() && facts.change.can_affect(path, facts.source(path)?, line) => {
                &mut comparison.suspected
            }
            _ if finding.is_required && is_in_scope => &mut comparison.remaining,
            _ => &mut comparison.uncovered,
        };
        list.push(finding.clone());
    }
    Ok(())
}

/// The checks to compare. A wider check stands in for a narrow one where it is known to see that
/// one's targets, so that no file is checked twice.
fn entries(facts: &Facts) -> Result<Vec<Entry<'_>>, Need> {
    let checks = facts.checks.iter();
    let checks = checks.filter(|it| it.about.role == Role::Fast || !it.targets.is_empty());
    let mut entries: Vec<_> = checks.map(|check| Entry { check, replaces: None }).collect();
    for narrow in facts.with_role(Role::Fast).filter(|check| check.always_runs) {
        if entries.iter().any(|it| it.check.id == narrow.id && it.replaces.is_some()) {
            continue;
        }
        let is_wider = |Entry { check, replaces }: &&mut Entry| {
            replaces.is_none()
                && check.id != narrow.id
                && check.treats_files_alike
                && check.about.includes(&narrow.about)
        };
        if let Some(wide) = entries.iter_mut().find(is_wider)
            && let Some(before) = shared_baseline(facts, narrow, wide.check)?
        {
            wide.replaces = Some((narrow, before));
            entries.retain(|it| it.check.id != narrow.id);
        }
    }
    Ok(entries)
}

/// What to compare `wide` with, if it is known to see the targets of `narrow`.
fn shared_baseline<'a>(
    facts: &Facts,
    narrow: &'a CheckFacts,
    wide: &'a CheckFacts,
) -> Result<Option<&'a Report>, Need> {
    let (before, after) = (narrow.report(Version::Before)?, wide.report(Version::After)?);
    if before.obstacle.is_some() || after.obstacle.is_some() {
        return Ok(None);
    }
    if pair(&facts.change, &before.findings, &after.findings).new.is_empty() {
        // A project's settings may leave out a file that is not named.
        let is_named = narrow.about.inputs.iter().all(|it| wide.about.inputs.contains(it));
        return Ok(is_named.then_some(before));
    }
    let wide_before = wide.report(Version::Before)?;
    let seen: HashSet<_> = wide_before.findings.iter().map(Finding::identity).collect();
    let sees_all = before.findings.iter().all(|it| seen.contains(&it.identity()));
    Ok((sees_all && !before.findings.is_empty()).then_some(wide_before))
}
