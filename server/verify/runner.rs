//! Runs checks, and remembers what each said of each text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;

use super::env_files;
use super::fetching::Fetches;
use super::memory::{self, Timings};
use crate::checks::{Check, Report, Role};
use crate::run::{Checked, Event};
use crate::shadow::{Sandbox, Shadow, View};

pub struct Runner {
    pub shadow: Arc<Shadow>,
    reports: HashMap<(String, blake3::Hash, Mode), Arc<Report>>,
    pub timings: Timings,
    pub fetches: Fetches,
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
        let (timings, fetches) = (Timings::load(&shadow.config.root), Fetches::default());
        Self { shadow, reports: HashMap::new(), timings, fetches, offered: Vec::new() }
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
        if let Some(report) = self.stand_in(check, view).filter(|_| mode == Mode::Plain) {
            let result = report.progress(check.about().command.clone(), report.succeeded);
            self.shadow.reporter.emit(Event::CheckFinished { result, on: checked(view, on) });
            return Ok(self.reports.entry(key).or_insert(Arc::new(report)).clone());
        }
        let began = SystemTime::now();
        let mut report = self.run(check, view, on)?;
        if report.may_lack_dependencies
            && self.fetches.fetch(&self.shadow, check, view, &mut report)?
        {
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
        if self.can_remember(check) {
            memory::keep(&self.shadow, check, view, &report, began);
        }
        let report = Arc::new(report);
        self.reports.insert(key, report.clone());
        Ok(report)
    }

    /// What an earlier run saw of these very files.
    pub fn recall(&self, check: &dyn Check, view: &View) -> Option<Report> {
        self.can_remember(check).then(|| memory::recall(&self.shadow, check, view))?
    }

    /// An earlier report that can take the place of a run. Only a sandbox bounds what a check reads,
    /// and a command that the user has just named is run in any case.
    fn stand_in(&self, check: &dyn Check, view: &View) -> Option<Report> {
        let is_bounded = self.shadow.isolation().ok()?.sandbox != Sandbox::None;
        (is_bounded && check.about().role != Role::Goal).then_some(())?;
        Some(Report { is_remembered: true, ..self.recall(check, view)? })
    }

    /// What a fetch installs lasts only as long as the run.
    fn can_remember(&self, check: &dyn Check) -> bool {
        self.shadow.config.settings.remember_checks
            && check.is_stateless()
            && self.fetches.is_empty()
    }

    /// Runs it whether or not it has run before, and does not cache the result.
    pub fn run(&mut self, check: &dyn Check, view: &View, on: Checked) -> Result<Report> {
        let (reporter, about) = (&self.shadow.reporter, check.about());
        reporter.ensure_running()?;
        let on = checked(view, on);
        reporter.emit(Event::CheckStarted { command: about.command.clone(), on });
        let report = check.run(&self.shadow, view)?.shortened(&self.shadow.spool);
        let passed = report.succeeded && report.obstacle.is_none();
        tracing::debug!(role = ?about.role, passed, seconds = report.seconds, "ran a check");
        reporter.emit(Event::CheckFinished {
            result: report.progress(about.command.clone(), passed),
            on,
        });
        if !about.is_partial {
            self.timings.seconds.insert(about.tool.clone(), report.seconds);
            self.timings.save(view.root());
        }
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
        Ok(check.run(&self.shadow, &garbled)?.shortened(&self.shadow.spool))
    }
}

/// A view with no edits is the original code, whatever the caller ran it for. The verdict asks for
/// a run "after" the change even when nothing has changed yet.
fn checked(view: &View, intended: Checked) -> Checked {
    if view.has_edits() { intended } else { Checked::Original }
}
