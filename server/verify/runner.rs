//! Runs checks, remembers what each said of each text, and fetches missing dependencies.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::env_files;
use super::memory::Memory;
use crate::checks::{Check, Report, Role, last_words};
use crate::run::{Checked, Event};
use crate::shadow::{Command, Ending, Network, Purpose, Shadow, View};
use crate::verdict::LanguageRules;

pub struct Runner {
    pub shadow: Arc<Shadow>,
    reports: HashMap<(String, blake3::Hash, Mode), Arc<Report>>,
    pub memory: Memory,
    /// Each fetch that was tried or refused, with the manifests that it was for.
    fetches: Vec<(Vec<std::ffi::OsString>, blake3::Hash)>,
    /// The hidden files that the user has been asked about in this run.
    offered: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Plain,
    /// As `Plain`, but kept apart from the first run.
    Second,
}

impl Runner {
    pub fn new(shadow: Arc<Shadow>) -> Self {
        let memory = Memory::load(&shadow.config.root);
        Self { shadow, reports: HashMap::new(), memory, fetches: Vec::new(), offered: Vec::new() }
    }

    /// What `check` says of `view`. It runs only once on any text.
    pub fn report(&mut self, check: &dyn Check, view: &View, on: Checked) -> Result<Arc<Report>> {
        self.report_in(Mode::Plain, check, view, on)
    }

    pub fn report_in(
        &mut self,
        mode: Mode,
        check: &dyn Check,
        view: &View,
        on: Checked,
    ) -> Result<Arc<Report>> {
        let key = (check.about().key(), view.fingerprint(), mode);
        if let Some(report) = self.reports.get(&key) {
            return Ok(report.clone());
        }
        let mut report = self.run(check, view, on)?;
        if report.may_lack_dependencies && self.fetch(check, view, &mut report)? {
            report = self.run(check, view, on)?;
        }
        if check.about().role != Role::Fast {
            report.lacks_env_file = env_files::lacking(&self.shadow, &report);
            report.may_lack_env_file = env_files::in_use(&self.shadow, view, &report);
        }
        if let Some(path) = report.lacks_env_file.clone().filter(|it| !self.offered.contains(it)) {
            self.offered.push(path.clone());
            if env_files::offer(&self.shadow, &path)? {
                return self.report_in(mode, check, view, on);
            }
        }
        let report = Arc::new(report);
        self.reports.insert(key, report.clone());
        Ok(report)
    }

    /// Runs it whether or not it has run before, and does not cache the result.
    pub fn run(&mut self, check: &dyn Check, view: &View, on: Checked) -> Result<Report> {
        let (reporter, about) = (&self.shadow.reporter, check.about());
        reporter.ensure_running()?;
        reporter.emit(Event::CheckStarted { command: about.command.clone(), on });
        let report = check.run(&self.shadow, view)?;
        let passed = report.succeeded && report.obstacle.is_none();
        tracing::debug!(role = ?about.role, passed, seconds = report.seconds, "ran a check");
        reporter.emit(Event::CheckFinished {
            result: report.result(about.command.clone(), passed),
            on,
        });
        self.memory.seconds.insert(about.tool.clone(), report.seconds);
        self.memory.save(view.root());
        Ok(report)
    }

    /// Runs it with `text` in `path`, or with no such file. It is meant to fail, so the user is not shown the result.
    pub fn probe(
        &self,
        check: &dyn Check,
        view: &View,
        path: &Path,
        text: Option<&str>,
    ) -> Result<Report> {
        let mut garbled = view.clone();
        garbled.set(path, text.map(Into::into))?;
        let status = format!("Testing whether {} reads {}", check.about().tool, path.display());
        self.shadow.reporter.status(status);
        check.run(&self.shadow, &garbled)
    }

    /// Whether the dependencies are there now. A trusted project's own are fetched unasked.
    fn fetch(&mut self, check: &dyn Check, view: &View, report: &mut Report) -> Result<bool> {
        let Some(command) = check.fetch(&self.shadow, view) else { return Ok(false) };
        // The network is on, so the command sees no edit that could make it run other code.
        let (mut manifests, mut visible) = (view.without_edits(), view.without_edits());
        let mut added = String::new();
        for change in view.proposal().changes {
            let is_manifest = LanguageRules::is_manifest(&change.path);
            if is_manifest {
                added += &change.diff();
                manifests.set(&change.path, change.after.clone())?;
            }
            if is_manifest || LanguageRules::of(&change.path).fetch_needs_sources {
                visible.set(&change.path, change.after)?;
            }
        }
        let attempt = (command.argv.clone(), manifests.fingerprint());
        report.needs_trust = added.is_empty() && !self.shadow.config.is_trusted;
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
            let cause = last_words(&report.output);
            reporter.notice(format!("Could not fetch the dependencies: {cause}"));
        }
        Ok(output.ending == Ending::Exited(0))
    }
}
