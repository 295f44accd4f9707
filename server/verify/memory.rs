//! What one run leaves for the next: how long each tool takes, and what a check said of some files.
//!
//! Invariant: nothing kept here can excuse a failure. A run of tests is kept only if all is well
//! with it. A file that is missing or cannot be written only costs time.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::checks::{Check, Report, Role, TestEnding};
use crate::config::folders;
use crate::context::Dependencies;
use crate::shadow::{Inputs, Shadow, Stamp, View};
use crate::sort::Sort;

const MAX_REPORTS: usize = 48;
const MAX_REPORT_BYTES: usize = 4 << 20;
/// What lies outside the project can change unseen.
const MAX_AGE: Duration = Duration::from_hours(12);
/// A quicker check is run again, since to look it up would save little.
const MIN_SECONDS: f64 = 0.1;

#[derive(Default, Serialize, Deserialize)]
pub struct Timings {
    /// What each tool took when it last ran.
    pub seconds: BTreeMap<String, f64>,
}

impl Timings {
    pub fn load(root: &Path) -> Self {
        let bytes = folder(root).and_then(|it| fs::read(it.with_extension("json")).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn save(&self, root: &Path) {
        if let (Some(folder), Ok(bytes)) = (folder(root), serde_json::to_vec(self)) {
            _ = fs::write(folder.with_extension("json"), bytes);
        }
    }
}

/// What `check` said in an earlier run of the files that `view` has.
pub fn recall(shadow: &Shadow, check: &dyn Check, view: &View) -> Option<Report> {
    let (folder, prefix) = (folder(view.root())?, prefix(check));
    let has_run_before =
        |it: &PathBuf| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&prefix));
    reports_in(&folder).iter().any(has_run_before).then_some(())?;
    let path = folder.join(file_name(check, view, &shadow.inputs(view)?));
    path.metadata().ok()?.modified().ok()?.elapsed().ok().filter(|it| *it < MAX_AGE)?;
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Keeps the report of a check that `began` then, unless the files have changed under it.
pub fn keep(
    shadow: &Shadow,
    check: &dyn Check,
    view: &View,
    report: &Report,
    began: SystemTime,
) -> Option<()> {
    is_worth_keeping(check, report).then_some(())?;
    let inputs = shadow.inputs(view).filter(|it| it.are_older_than(began))?;
    let bytes = serde_json::to_vec(report).ok().filter(|it| it.len() <= MAX_REPORT_BYTES)?;
    let folder = folder(view.root())?;
    fs::create_dir_all(&folder).ok()?;
    fs::write(folder.join(file_name(check, view, &inputs)), bytes).ok()?;
    let mut all = reports_in(&folder);
    all.stable_sort_by_key(|it| Stamp::at(it).map(|it| it.modified_nanos));
    all.iter().rev().skip(MAX_REPORTS).for_each(|old| _ = fs::remove_file(old));
    Some(())
}

/// A skip that is decided as the test runs may depend on more than the project's files.
fn is_worth_keeping(check: &dyn Check, report: &Report) -> bool {
    let is_sound =
        report.obstacle.is_none() && !report.may_lack_dependencies && !check.has_network();
    is_sound
        && report.spooled.is_none()
        && match &report.tests {
            Some(run) => {
                report.succeeded
                    && !run.has_failure()
                    && !run.ended_early
                    && run.with(TestEnding::Skipped).all(|(_, result)| result.file.is_none())
            }
            None => {
                (report.succeeded
                    || check.about().role == Role::Fast && !report.findings.is_empty())
                    && report.seconds >= MIN_SECONDS
            }
        }
}

fn folder(root: &Path) -> Option<PathBuf> {
    Some(folders::cache("checks").ok()?.join(folders::project_key(root)))
}

fn reports_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect()
}

fn prefix(check: &dyn Check) -> String {
    let name = format!("{:?} {}", check.about().role, check.about().key());
    format!("{:.12}-", blake3::hash(name.as_bytes()).to_hex().as_str())
}

fn file_name(check: &dyn Check, view: &View, inputs: &Inputs) -> String {
    // Python's packages may be installed outside the project.
    let installed = Dependencies::find(view.root()).site_packages.into_iter();
    let installed = Vec::from_iter(installed.map(|it| Stamp::at(&view.root().join(it))));
    let hash = blake3::hash(format!("{} {installed:?}", inputs.hash).as_bytes());
    format!("{}{hash}.json", prefix(check))
}
