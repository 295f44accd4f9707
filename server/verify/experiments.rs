//! Runs a check on an altered text. The user is told what is being tried, and not how each try ends.

use std::time::Duration;

use anyhow::Result;

use crate::checks::{Check, Report};
use crate::config::folders;
use crate::experiments::{Alteration, Trace, Tracer, Variant};
use crate::run::FileChange;
use crate::shadow::{Experiment, Shadow, View};

/// A check, and the change that it has passed.
pub struct Bench<'a> {
    pub shadow: &'a Shadow,
    pub check: &'a dyn Check,
    pub view: &'a View,
    /// What the check took on that change.
    pub seconds: f64,
}

impl Bench<'_> {
    pub fn trace(&self, tracer: &Tracer) -> Result<(Report, Trace)> {
        self.shadow.reporter.status("Measuring which changed lines the tests run");
        let folder = folders::scratch("traces")?;
        let view = tracer.install(self.view, folder.path())?;
        let terms =
            Experiment { timeout: self.limit(20.0), folder: Some(folder.path().to_owned()) };
        let report = self.run(terms, || self.check.run_tests_alone(self.shadow, &view))?;
        Ok((report, Trace::read(folder.path(), |text| self.shadow.secrets().redact(text))))
    }

    pub fn vary(&self, variant: &Variant) -> Result<Report> {
        self.shadow.reporter.status(format!(
            "Trying the change without {}:{}",
            variant.path.display(),
            variant.lines.start()
        ));
        let mut view = self.view.clone();
        view.set(&variant.path, Some(variant.text.as_str().into()))?;
        // Without one statement, a loop may never end.
        self.run(Experiment { timeout: self.limit(4.0), folder: None }, || {
            match variant.alteration {
                Alteration::Reverted => self.check.run(self.shadow, &view),
                Alteration::Stubbed | Alteration::Deleted => {
                    self.check.run_tests_alone(self.shadow, &view)
                }
            }
        })
    }

    pub fn cross_check(&self, tests: &[FileChange]) -> Result<Report> {
        self.shadow.reporter.status("Running the cross-check's tests");
        let mut view = self.view.clone();
        tests.iter().try_for_each(|it| view.set(&it.path, it.after.clone()))?;
        self.run(Experiment { timeout: self.limit(60.0), folder: None }, || {
            self.check.run_tests_alone(self.shadow, &view)
        })
    }

    fn run(&self, terms: Experiment, check: impl FnOnce() -> Result<Report>) -> Result<Report> {
        Ok(self.shadow.experimenting(terms, check)?.shortened(&self.shadow.spool))
    }

    fn limit(&self, spare_seconds: f64) -> Duration {
        let most = self.shadow.config.settings.check_timeout.get() as f64;
        Duration::from_secs_f64((3.0 * self.seconds + spare_seconds).min(most))
    }
}
