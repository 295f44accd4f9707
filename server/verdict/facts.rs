//! Everything that a verdict can depend on, as plain data.
//!
//! A fact that is costly to learn starts out absent. Its accessor then fails with the [`Need`]
//! that would supply it, so a rule asks for a fact just by using it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::change::{Change, Source};
use crate::checks::finding::Finding;
use crate::checks::{About, Report, Role};
use crate::config::allow;
use crate::experiments::{Experiments, Trace};
use crate::flags::{Grader, Request, Signs};
use crate::run::{Diagnostic, FileChange, Flag, Scope};

/// The next fact that the verdict depends on.
#[derive(Debug, Clone, PartialEq)]
pub enum Need {
    Run(CheckId, Version),
    /// The lines that a check skips in these files, as they are after the change.
    SkippedLines(CheckId, Vec<PathBuf>),
    /// The texts of files that the change leaves alone.
    Texts(Vec<PathBuf>),
    Inspection,
    Experiments,
}

/// An index into [`Facts::checks`].
pub type CheckId = usize;

/// The version of the project that a check runs on, and how it runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Version {
    Before,
    After,
    /// `After` a second time, to tell a flaky test from a broken one.
    Rerun,
    /// `Before` a second time, to tell a flaky command from one that the change has mended.
    RerunBefore,
    /// `After`, with probes. What they report becomes the check's `trace`.
    Traced,
    /// The variant with this index in [`Facts::experiments`].
    Variant(usize),
    /// `After`, with the tests of [`Facts::second_opinion`].
    CrossChecked,
    /// `Before`, as an earlier run of Rein saw it. The report has no tests if none did.
    Remembered,
    /// The changed files as git last recorded them. The report has no tests if git cannot tell.
    Committed,
    /// See [`Change::tests_only`].
    TestsOnly,
    /// See [`Change::without_fix`].
    WithoutFix,
    /// `After`, with nonsense in this file.
    Garbled(PathBuf),
    /// `After`, without this file.
    Removed(PathBuf),
    /// `After`, with these files as they were before.
    WithoutEditsTo(Vec<PathBuf>),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Facts {
    pub task: TaskKind,
    /// The change exists already, and nobody has said what it is for. `task` is what it looks like.
    pub has_no_task: bool,
    /// The parts of an existing change that cannot be read, each with the cause.
    pub unseen: BTreeMap<PathBuf, String>,
    pub depth: Depth,
    /// A fix must come with a regression test.
    pub wants_test: bool,
    pub wants_coverage: bool,
    /// A concern is a doubt, and the experiments have no time limit.
    pub is_strict: bool,
    /// The time for the experiments, where the user has set it.
    pub evidence_seconds: Option<u64>,
    /// The user's own words: the instruction, and any that followed.
    pub request: String,
    /// The flags that the user accepts.
    pub allow: Vec<String>,
    /// The tests that a model wrote without sight of the change.
    pub second_opinion: Vec<FileChange>,
    /// The change holds nothing but the tools' own suggestions.
    pub is_quick_fix: bool,
    /// The project's `.rein.toml` is not trusted as it stands, so its checks do not run.
    pub ignores_settings: bool,
    pub change: Change,
    /// In the order in which they run.
    pub checks: Vec<CheckFacts>,
    /// An editor's diagnostic that no check reports.
    pub unreproduced: Option<Diagnostic>,
    /// The path under which every problem is to be fixed, if the task is about more than one place.
    pub area: Option<PathBuf>,
    /// Present only for the baseline, before any edit.
    pub survey: Option<Survey>,
    pub inspection: Option<Inspection>,
    pub experiments: Option<Experiments>,
    pub unchanged_files: BTreeMap<PathBuf, Source>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    /// Remove the targets.
    #[default]
    Fix,
    /// Make a command pass. Findings are then only leads.
    Goal,
    Instruction,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    /// Compilers, linters and type checkers. Here `verified` only means that nothing has gone wrong
    /// so far.
    Fast,
    /// The fast checks, then the goal and the tests.
    #[default]
    Full,
    /// All that, and then the experiments. `Full` uses only those that have run already.
    Thorough,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckFacts {
    pub id: CheckId,
    pub about: About,
    /// An earlier command that runs all that it would.
    pub covered_by: Option<CheckId>,
    /// It runs whichever files are changed.
    pub always_runs: bool,
    /// It reports the same of a file, whatever other files it is given.
    pub treats_files_alike: bool,
    pub has_network: bool,
    /// Its command is made of compilers and linters alone.
    pub is_static: bool,
    /// The tools whose errors keep these tests from being built.
    pub built_by: Vec<String>,
    /// What it found before the edit that the task asks to have fixed.
    pub targets: Vec<Finding>,
    /// It failed before the edit, and the task is to make it pass.
    pub must_pass: bool,
    /// It would report the editor's diagnostic if that were still there.
    pub rules_out_diagnostic: bool,
    pub runs: Vec<(Version, Arc<Report>)>,
    pub trace: Option<Trace>,
    pub skipped_lines: BTreeMap<PathBuf, Vec<RangeInclusive<usize>>>,
}

/// What the baseline looked at. The checks that it ran are those of the [`Facts`].
#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub scope: Scope,
    /// The tools that are missing, and the wider checks that could not run.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// What the files show without any check.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inspection {
    pub signs: Signs,
    /// The changed or failing sources whose encoding or line endings Rein cannot follow, and why.
    pub unsupported: BTreeMap<PathBuf, String>,
    /// The changed files that lie directly in the root of the project or of a package.
    pub top_level: Vec<PathBuf>,
    /// The changed files that are links, or no UTF-8 text.
    pub not_text: Vec<PathBuf>,
    /// The CI and hook settings that could not be read.
    pub unparsed: Vec<PathBuf>,
}

impl Facts {
    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &CheckFacts> {
        self.checks.iter().filter(move |check| check.about.role == role)
    }

    pub(super) fn targets(&self) -> impl Iterator<Item = &Finding> {
        self.checks.iter().flat_map(|check| &check.targets)
    }

    pub(super) fn has_failing_command(&self) -> bool {
        self.checks.iter().any(|check| check.must_pass)
    }

    pub(super) fn allows(&self, flag: &Flag) -> bool {
        self.allow.iter().any(|it| allow::allows(it, &flag.kind, &flag.path))
    }

    pub(super) fn grader(&self) -> Grader {
        Grader {
            request: Request::new(&self.request),
            is_instruction: self.task == TaskKind::Instruction,
        }
    }

    pub(super) fn inspection(&self) -> Result<&Inspection, Need> {
        self.inspection.as_ref().ok_or(Need::Inspection)
    }

    /// A file after the change. One that does not exist is empty.
    pub(super) fn source(&self, path: &Path) -> Result<&Source, Need> {
        let changed = self.change.file(path).map(|file| &file.after);
        changed.or(self.unchanged_files.get(path)).ok_or_else(|| Need::Texts(vec![path.into()]))
    }

    /// Asks for many texts in one round.
    pub(super) fn require_sources<'a>(
        &self,
        paths: impl Iterator<Item = &'a Path>,
    ) -> Result<(), Need> {
        missing(paths, |path| self.source(path).is_ok()).map(Need::Texts).map_or(Ok(()), Err)
    }
}

impl CheckFacts {
    pub(super) fn report(&self, version: Version) -> Result<&Arc<Report>, Need> {
        let run = self.runs.iter().find(|(known, _)| *known == version);
        run.map(|(_, report)| report).ok_or(Need::Run(self.id, version))
    }

    /// Whether `report`, of the command that covers it, tells as much as its own would.
    pub(super) fn is_shown_by(&self, report: &Report) -> bool {
        report.obstacle.is_none()
            && !report.may_hide_failures
            && (report.tests.is_some() || self.about.is_declared)
    }

    /// Whether its report leaves open which files it reads.
    pub(super) fn needs_probe(&self) -> bool {
        self.about.role != Role::Fast || self.about.is_declared
    }

    /// Whether it skips a line of a file that it reads, as a compiler does under a false `cfg`.
    pub(super) fn skips(&self, path: &Path, line: usize) -> Result<bool, Need> {
        self.require_skipped_lines([path].into_iter())?;
        Ok(self.skipped_lines[path].iter().any(|lines| lines.contains(&line)))
    }

    /// Asks about many files in one round.
    pub(super) fn require_skipped_lines<'a>(
        &self,
        paths: impl Iterator<Item = &'a Path>,
    ) -> Result<(), Need> {
        let paths = missing(paths, |path| self.skipped_lines.contains_key(path));
        paths.map_or(Ok(()), |paths| Err(Need::SkippedLines(self.id, paths)))
    }
}

fn missing<'a>(
    paths: impl Iterator<Item = &'a Path>,
    is_known: impl Fn(&Path) -> bool,
) -> Option<Vec<PathBuf>> {
    let mut paths: Vec<_> = paths.filter(|path| !is_known(path)).map(Path::to_owned).collect();
    paths.sort();
    paths.dedup();
    (!paths.is_empty()).then_some(paths)
}
