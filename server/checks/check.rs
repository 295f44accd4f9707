//! The interface of a check: one tool, pointed at some files.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::report::Report;
use crate::project::steps::{Step, steps};
use crate::run::Diagnostic;
use crate::shadow::{Command, Shadow, View};

/// Text that no language or data format accepts.
pub const NONSENSE: &str = "\u{1}) ] } \" ' this file is being probed\n";

pub type SharedCheck = Arc<dyn Check>;

pub trait Check: Send + Sync {
    fn about(&self) -> &About;

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report>;

    /// The programs that it runs, as far as its command tells.
    fn steps(&self, view: &View) -> Vec<Step> {
        steps(view, Path::new(""), &self.about().command)
    }

    /// As `run`, but without the linters and formatters in its command, which would object to an
    /// altered text before any test could.
    fn run_tests_alone(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        self.run(shadow, view)
    }

    /// Whether `report`, by not listing an editor's diagnostic, shows that it is gone. Only the tool
    /// that raised the diagnostic can show that, and only with the same rule on.
    fn rules_out(&self, _diagnostic: &Diagnostic, _report: &Report) -> bool {
        false
    }

    /// The lines that it skips in a file that it reads, as a compiler does under a false `cfg`.
    fn skipped_lines(&self, _path: &Path, _text: &str) -> Vec<RangeInclusive<usize>> {
        Vec::new()
    }

    /// Whether its findings in one input file stay the same, whichever other files it is given.
    fn treats_files_alike(&self, _view: &View) -> bool {
        false
    }

    /// The tools whose errors keep these tests from being built.
    fn built_by(&self) -> &[&str] {
        &[]
    }

    fn has_network(&self) -> bool {
        false
    }

    /// Whether a run leaves nothing behind but its report, so that an earlier report is as good.
    fn is_stateless(&self) -> bool {
        true
    }

    /// Fills the slot with the builds that it needs, and runs no test.
    fn warm(&self, shadow: &Shadow, view: &View) -> Result<()> {
        match self.about().role {
            Role::Fast => self.run(shadow, view).map(drop),
            _ => Ok(()),
        }
    }

    /// The command that downloads what an offline run found missing.
    fn fetch(&self, _shadow: &Shadow, _view: &View) -> Option<Command> {
        None
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    /// Its name in a verdict's reason, such as `cargo check`.
    pub tool: String,
    /// As a user would type it.
    pub command: String,
    pub role: Role,
    /// The files, folders or manifests that it is pointed at.
    pub inputs: Vec<PathBuf>,
    /// The verdict can do without it where it cannot run: it is merely installed, or known only
    /// from CI, or checks an example.
    pub is_optional: bool,
    /// It is a command of the project's own, so only a probe can tell which files it reads.
    pub is_declared: bool,
    /// It runs a few of the tests of another check, ahead of that one.
    #[serde(skip)]
    pub is_partial: bool,
    /// Where it was found, for `rein doctor`.
    #[serde(skip)]
    pub origin: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A compiler, a linter or a type checker.
    #[default]
    Fast,
    /// The command of `--check`.
    Goal,
    /// A `[[check]]`.
    Configured,
    /// A command of the project's own that runs no tests, and may be slow.
    Lint,
    Tests,
}

impl About {
    /// Tells one check from another, and a goal from the default check that is typed the same.
    pub fn key(&self) -> String {
        format!("{} {} {:?}", self.tool, self.command, self.inputs)
    }

    pub fn includes(&self, other: &Self) -> bool {
        let is_input = |path: &PathBuf| self.inputs.iter().any(|input| path.starts_with(input));
        // One file can declare many commands of one tool.
        let is_same_kind = self.is_declared == other.is_declared
            && (!self.is_declared || self.command == other.command);
        self.tool == other.tool && is_same_kind && other.inputs.iter().all(is_input)
    }
}

pub fn is_covered(check: &dyn Check, others: &[SharedCheck]) -> bool {
    others.iter().any(|other| other.about().includes(check.about()))
}

/// Whether one of the tools named in `sources` reported the diagnostic.
pub fn is_from(diagnostic: &Diagnostic, sources: &[&str]) -> bool {
    let source = diagnostic.source.as_deref().unwrap_or_default();
    sources.iter().any(|it| source.eq_ignore_ascii_case(it))
}
