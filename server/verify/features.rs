//! Adds the checks and tests of the features that changed code, or code that uses it, is behind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::driver::Driver;
use super::plan::Plan;
use super::runner::Runner;
use crate::checks::{Further, Report, SharedCheck, When};
use crate::project::{package_around, skim};
use crate::run::{Checked, Scope};
use crate::shadow::View;
use crate::verdict::{self, Change, LanguageRules};

type Reports = Vec<(SharedCheck, Arc<Report>)>;

pub fn add_checks(plan: &mut Plan, runner: &mut Runner, view: &View) -> Result<()> {
    let mut changes = view.proposal().changes;
    changes.retain(|it| LanguageRules::of(&it.path).has_features);
    if changes.is_empty() {
        return Ok(());
    }
    let (change, mut reports) = (Change::from(changes), run_fast_checks(plan, runner, view)?);
    let written = change
        .files
        .iter()
        .filter(|it| !it.is_deleted)
        .map(|it| (it.path.clone(), it.written_lines.clone()));
    for (path, lines) in written.chain(uses(view, &change, &reports)) {
        // A build that fails may only have stopped short of the file.
        if reports.iter().any(|(_, report)| !report.reads(&path) && !report.succeeded) {
            continue;
        }
        let text = skim(view, &path);
        let skipped_by = |check: &SharedCheck, mut lines: Vec<usize>| {
            let skipped = check.skipped_lines(&path, &text);
            lines.retain(|line| skipped.iter().any(|it| it.contains(line)));
            lines
        };
        let readers = reports.iter().filter(|(_, report)| report.reads(&path));
        let mut unread = readers.fold(lines, |lines, (it, _)| skipped_by(it, lines));
        let Some(&line) = unread.first() else { continue };
        let further =
            plan.for_scope(&runner.shadow, &Scope::Line { path: path.clone(), line })?.further;
        for Further { check, tests, when } in further {
            let (Some(tests), left) = (tests, skipped_by(&check, unread.clone())) else { continue };
            if left.len() == unread.len() {
                continue;
            }
            // One that cannot run is added too, so that the verdict says what went unchecked.
            let report = runner.report(&*check, view, Checked::Change)?;
            if report.reads(&path) || (report.obstacle.is_some() && when != When::FileUnread) {
                unread = left;
                plan.add(check);
                plan.add(tests);
            }
        }
        reports = run_fast_checks(plan, runner, view)?;
    }
    Ok(())
}

/// The lines that name a changed symbol, in the checked packages that have features.
fn uses(view: &View, change: &Change, reports: &Reports) -> Vec<(PathBuf, Vec<usize>)> {
    let mut manifests = Vec::from_iter(reports.iter().flat_map(|(check, _)| &check.about().inputs));
    manifests.retain(|it| {
        LanguageRules::is_manifest(it)
            && ["features]", "optional"].iter().any(|word| skim(view, it).contains(word))
    });
    manifests.sort();
    manifests.dedup();
    let sources = |folder: &Path| {
        let mut files = view.files(folder);
        files.retain(|it| LanguageRules::of(it).has_features && package_around(view, it) == folder);
        files
    };
    let files = manifests.iter().filter_map(|it| it.parent()).flat_map(sources);
    files
        .map(|path| (change.lines_that_use_it(&skim(view, &path)), path))
        .map(|(lines, path)| (path, lines))
        .filter(|it| !it.1.is_empty())
        .collect()
}

fn run_fast_checks(plan: &mut Plan, runner: &mut Runner, view: &View) -> Result<Reports> {
    let mut driver = Driver::new(plan, runner, view)?;
    let compared = driver.ask(verdict::compare)?.checks;
    Ok(compared.into_iter().map(|it| (driver.checks[it.id].clone(), it.report)).collect())
}
