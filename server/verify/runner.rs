//! Runs checks, remembers what each said of each text, and fetches missing dependencies.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::memory::Memory;
use crate::checks::{Check, Report};
use crate::run::{CheckResult, Event};
use crate::shadow::{Command, Ending, Network, Purpose, Shadow, View};

pub struct Runner {
    pub shadow: Arc<Shadow>,
    reports: HashMap<(String, blake3::Hash), Arc<Report>>,
    pub memory: Memory,
    /// Each fetch that was tried or refused, with the manifests that it was for.
    fetches: Vec<(Vec<std::ffi::OsString>, blake3::Hash)>,
}

impl Runner {
    pub fn new(shadow: Arc<Shadow>) -> Self {
        let memory = Memory::load(&shadow.config.root);
        Self { shadow, reports: HashMap::new(), memory, fetches: Vec::new() }
    }

    /// What `check` says of `view`. It runs only once on any text.
    pub fn report(&mut self, check: &dyn Check, view: &View) -> Result<Arc<Report>> {
        let key = (check.about().key(), view.fingerprint());
        if let Some(report) = self.reports.get(&key) {
            return Ok(report.clone());
        }
        let mut report = self.run(check, view)?;
        if report.may_lack_dependencies && self.fetch(check, view, &mut report)? {
            report = self.run(check, view)?;
        }
        let report = Arc::new(report);
        self.reports.insert(key, report.clone());
        Ok(report)
    }

    pub fn forget(&mut self, check: &dyn Check, view: &View) {
        self.reports.remove(&(check.about().key(), view.fingerprint()));
    }

    /// Runs it whether or not it has run before, and does not remember the result.
    pub fn run(&mut self, check: &dyn Check, view: &View) -> Result<Report> {
        let reporter = &self.shadow.reporter;
        reporter.ensure_running()?;
        reporter.emit(Event::CheckStarted { command: check.about().command.clone() });
        let report = check.run(&self.shadow, view)?;
        let passed = report.succeeded && report.obstacle.is_none();
        reporter.emit(Event::CheckFinished { result: result(check, &report, passed) });
        self.memory.seconds.insert(check.about().tool.clone(), report.seconds);
        self.memory.save(view.root());
        Ok(report)
    }

    pub fn last_seconds(&self, check: &dyn Check) -> Option<f64> {
        self.memory.seconds.get(&check.about().tool).copied()
    }

    /// Whether the dependencies are there now. A trusted project's own are fetched unasked.
    fn fetch(&mut self, check: &dyn Check, view: &View, report: &mut Report) -> Result<bool> {
        let Some(command) = check.fetch(&self.shadow, view) else { return Ok(false) };
        // The network is on, so the command sees no edit that could make it run other code.
        let (mut manifests, mut visible) = (view.without_edits(), view.without_edits());
        let mut added = String::new();
        for change in view.proposal().changes {
            if is_manifest(&change.path) {
                added += &change.diff();
                manifests.set(&change.path, change.after.clone())?;
            }
            if is_manifest(&change.path) || change.path.extension().is_some_and(|it| it == "rs") {
                visible.set(&change.path, change.after)?;
            }
        }
        let attempt = (command.argv.clone(), manifests.fingerprint());
        if self.fetches.contains(&attempt) {
            return Ok(false);
        }
        self.fetches.push(attempt);
        let reporter = &self.shadow.reporter;
        let is_allowed = match added.as_str() {
            "" => self.shadow.config.is_trusted,
            added => reporter.approve(format!(
                "Download the dependencies that this change adds?\n{}",
                added.trim_end()
            ))?,
        };
        if !is_allowed {
            return Ok(false);
        }
        reporter.status("Fetching dependencies");
        let command = Command { network: Network::All, purpose: Purpose::Fetch, ..command };
        let output = self.shadow.run(&visible, &command)?;
        if output.ending != Ending::Exited(0) {
            report.output = output.stderr;
            reporter.notice(format!("Could not fetch the dependencies: {}", report.last_words()));
        }
        Ok(output.ending == Ending::Exited(0))
    }
}

pub fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let names = ["Cargo.toml", "Cargo.lock", "pyproject.toml", "package.json", "go.mod"];
    names.contains(&&*name) || (name.starts_with("requirements") && name.ends_with(".txt"))
}

pub fn result(check: &dyn Check, report: &Report, passed: bool) -> CheckResult {
    let command = check.about().command.clone();
    let tolerated = passed && !report.succeeded;
    let summary = report.summary() + if tolerated { "; not due to the edit" } else { "" };
    CheckResult { command, passed, tolerated, summary, seconds: report.seconds }
}
