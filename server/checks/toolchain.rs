//! The interface through which each language chooses its checks.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::check::{SharedCheck, is_from};
use crate::run::{Diagnostic, Scope};
use crate::shadow::{Command, Shadow, View};

/// Chooses the checks of one language. Every `view` here is free of edits.
pub trait Toolchain: Send {
    /// The checks that can find the problems in `scope`. None, if it holds nothing of this language.
    fn for_scope(&mut self, shadow: &Shadow, view: &View, scope: &Scope) -> Result<Selection>;

    /// The fast checks and the tests that a change could break.
    fn for_changes(
        &mut self,
        shadow: &Shadow,
        view: &View,
        changes: &Changes,
    ) -> Result<Vec<SharedCheck>>;

    /// A command that formats its standard input as the project would this file.
    fn formatter(&self, shadow: &Shadow, view: &View, path: &Path) -> Option<Command>;

    /// The programs that this project's checks would use.
    fn tools(&self, shadow: &Shadow, view: &View) -> Vec<Tool>;
}

pub struct Changes<'a> {
    pub files: &'a [PathBuf],
    /// The manifests of the other packages that they can break.
    pub dependents: &'a [PathBuf],
    /// These checks run in any case, so others may leave out what they cover.
    pub fixed: &'a [SharedCheck],
}

impl Changes<'_> {
    /// A dependent is checked as if its manifest had changed.
    pub fn reach(&self) -> Vec<PathBuf> {
        [self.files, self.dependents].concat()
    }
}

#[derive(Default)]
pub struct Selection {
    pub checks: Vec<SharedCheck>,
    /// Slower checks to fall back on, tried in order.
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

pub fn is_folder(scope: &Scope) -> bool {
    matches!(scope, Scope::Folder(_) | Scope::Package(_))
}

/// The diagnostic of `scope`, if an editor got it from one of `sources`.
pub fn raised_by<'a>(scope: &'a Scope, sources: &[&str]) -> Option<&'a Diagnostic> {
    match scope {
        Scope::Diagnostic(diagnostic) if is_from(diagnostic, sources) => Some(diagnostic),
        _ => None,
    }
}
