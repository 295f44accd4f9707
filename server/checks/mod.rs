//! The checks: one file for each tool behind [`Check`], and one [`Toolchain`] for each language.
//!
//! Invariant: a check is chosen from the project as the run found it, never from an edit.

mod cargo;
mod commands;
mod files;
pub mod finding;
pub mod located;
mod python;
mod recipes;
mod report;
#[cfg(test)]
mod samples;
mod server;
mod shell;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::commands::{argument, from_root, locate, script, typed};
use self::files::{MANIFESTS, exists, nearest_with, skim};
use self::finding::Finding;
use crate::run::{Diagnostic, Scope};
use crate::shadow::{Command, Shadow, View};

pub use commands::command;
pub use files::{files_under, has_extension, package_around, text_of};
pub use python::Environment;
pub use report::{Coverage, Obstacle, Report, TestEnding, TestResult, TestRun};
pub use shell::ShellCheck;

/// Text that no language or data format accepts.
pub const NONSENSE: &str = "\u{1}) ] } \" ' this file is being probed\n";

pub type SharedCheck = Arc<dyn Check>;

pub trait Check: Send + Sync {
    fn about(&self) -> &About;

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report>;

    /// As `run`, and with the report's `coverage` where a tool for that is installed.
    fn measure(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        self.run(shadow, view)
    }

    /// Whether its silence in `report` shows that an editor's diagnostic is gone. That takes the
    /// tool that raised it, with that rule on.
    fn rules_out(&self, _diagnostic: &Diagnostic, _report: &Report) -> bool {
        false
    }

    /// Whether it passes over a line of a file that it reads, as a compiler does under a `cfg`.
    fn passes_over(&self, _path: &Path, _text: &str, _line: usize) -> bool {
        false
    }

    /// Whether it reports the same of a file that it is given by name, whatever else it is given.
    fn treats_files_alike(&self, _view: &View) -> bool {
        false
    }

    /// Whether these tests cannot be built while a fast check has this error.
    fn is_stopped_by(&self, _error: &Finding) -> bool {
        false
    }

    fn has_network(&self) -> bool {
        false
    }

    /// The command that downloads what an offline run found missing.
    fn fetch(&self, _shadow: &Shadow, _view: &View) -> Option<Command> {
        None
    }
}

#[derive(Debug, Clone)]
pub struct About {
    /// Its name in a verdict's reason, such as `cargo check`.
    pub tool: String,
    /// As a user would type it.
    pub command: String,
    pub role: Role,
    /// The files, folders or manifests that it is pointed at.
    pub inputs: Vec<PathBuf>,
    /// Rein chose it only because it is installed, so the verdict can do without it.
    pub is_optional: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A compiler, a linter or a type checker.
    Fast,
    /// The command of `--check`.
    Goal,
    /// A `[[check]]`.
    Configured,
    Tests,
}

impl About {
    /// Tells one check from another, and a goal from the default check that is typed the same.
    pub fn key(&self) -> String {
        format!("{} {} {:?}", self.tool, self.command, self.inputs)
    }

    pub fn includes(&self, other: &Self) -> bool {
        let is_input = |path: &PathBuf| self.inputs.iter().any(|input| path.starts_with(input));
        self.tool == other.tool && other.inputs.iter().all(is_input)
    }
}

pub fn is_covered(check: &dyn Check, others: &[SharedCheck]) -> bool {
    others.iter().any(|other| other.about().includes(check.about()))
}

/// Chooses the checks of one language. Every `view` here is free of edits.
pub trait Toolchain: Send {
    /// The checks that can find the problems in `scope`. None, if it holds nothing of this language.
    fn for_scope(&mut self, shadow: &Shadow, view: &View, scope: &Scope) -> Result<Choice>;

    /// The fast checks and the tests that a change to these files could break. They may leave out
    /// what the `fixed` checks cover, since those run in any case.
    fn for_changes(
        &mut self,
        shadow: &Shadow,
        view: &View,
        changed: &[PathBuf],
        fixed: &[SharedCheck],
    ) -> Result<Vec<SharedCheck>>;

    /// A command that formats its standard input as the project would this file.
    fn formatter(&self, shadow: &Shadow, view: &View, path: &Path) -> Option<Command>;

    /// The programs that this project's checks would use.
    fn tools(&self, shadow: &Shadow, view: &View) -> Vec<Tool>;
}

pub fn toolchains() -> Vec<Box<dyn Toolchain>> {
    let compiled_lines = recipes::CompiledLines::default();
    vec![
        Box::new(cargo::Cargo::default()),
        Box::new(python::Python),
        Box::new(recipes::Recipes { compiled_lines: compiled_lines.clone() }),
        Box::new(server::Servers { compiled_lines }),
    ]
}

#[derive(Default)]
pub struct Choice {
    pub checks: Vec<SharedCheck>,
    /// Costlier checks, tried in order.
    pub further: Vec<Further>,
    pub notes: Vec<String>,
}

/// A fast check that reads more, with the tests that go with it.
pub struct Further {
    pub check: SharedCheck,
    pub tests: Option<SharedCheck>,
    pub when: When,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    Always,
    NothingFound,
    FileUnread,
    /// A check lacks dependencies that this one can do without.
    Blocked,
}

/// A program that a check needs.
#[derive(Debug, Clone)]
pub struct Tool {
    pub name: String,
    pub purpose: &'static str,
    pub path: Option<PathBuf>,
    /// The project's checks cannot do without it.
    pub is_needed: bool,
    pub remedy: String,
}

fn is_folder(scope: &Scope) -> bool {
    matches!(scope, Scope::Folder(_) | Scope::Package(_))
}

/// The diagnostic of `scope`, if an editor got it from one of `sources`.
fn raised_by<'a>(scope: &'a Scope, sources: &[&str]) -> Option<&'a Diagnostic> {
    match scope {
        Scope::Diagnostic(diagnostic) if is_from(diagnostic, sources) => Some(diagnostic),
        _ => None,
    }
}

fn is_from(diagnostic: &Diagnostic, sources: &[&str]) -> bool {
    let source = diagnostic.source.as_deref().unwrap_or_default();
    sources.iter().any(|it| source.eq_ignore_ascii_case(it))
}
