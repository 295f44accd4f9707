//! The checks: one file for each tool behind [`Check`], and one [`Toolchain`] for each language.
//!
//! Invariant: a check is chosen from the project as the run found it, never from an edit.

mod cargo;
pub mod located;
mod python;
mod recipes;
mod report;
#[cfg(test)]
mod samples;
mod server;
mod shell;

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::finding::Finding;
use crate::platform;
use crate::run::{Diagnostic, Scope};
use crate::shadow::{Command, Shadow, View, is_hidden_below};

pub use python::Environment;
pub use report::{Coverage, Obstacle, Report, TestEnding, TestResult, TestRun};
pub use shell::ShellCheck;

/// Text that no language or data format accepts.
pub const NONSENSE: &str = "\u{1}) ] } \" ' this file is being probed\n";

const MANIFESTS: &[&str] =
    &["Cargo.toml", "pyproject.toml", "setup.py", "setup.cfg", "package.json", "go.mod"];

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
    fn treats_files_alike(&self) -> bool {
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

pub fn command<Word: Into<OsString>>(
    shadow: &Shadow,
    folder: &Path,
    argv: impl IntoIterator<Item = Word>,
) -> Command {
    Command {
        argv: argv.into_iter().map(Into::into).collect(),
        folder: folder.to_owned(),
        timeout: Duration::from_secs(shadow.config.settings.check_timeout.get()),
        ..Command::default()
    }
}

/// A command that runs `script`, whose `"$@"` is `arguments`.
fn script<Word: Into<OsString>>(
    shadow: &Shadow,
    folder: &Path,
    script: &str,
    arguments: impl IntoIterator<Item = Word>,
) -> Command {
    let shell = [platform::shell("sh"), "-c".into(), script.into(), "sh".into()];
    command(shadow, folder, shell.into_iter().chain(arguments.into_iter().map(Into::into)))
}

/// Finds a program in the project's `own` folders, or else on PATH.
fn locate(view: &View, program: &str, own: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    let outer = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::join_paths(own.chain(std::env::split_paths(&outer)));
    which::which_in(program, Some(folders.unwrap_or(outer)), view.root()).ok()
}

/// How a tool that runs in `folder` is told of `path`.
fn argument(folder: &Path, path: &Path) -> String {
    match path.strip_prefix(folder).unwrap_or(path).to_string_lossy().as_ref() {
        "" => ".".to_owned(),
        name if name.starts_with(['-', '@']) => format!("./{name}"),
        name => name.to_owned(),
    }
}

/// A command line as a user would type it in the root.
fn typed(folder: &Path, words: &[String]) -> String {
    let quoted = |word: &str| {
        let is_plain = word.chars().all(|it| it.is_alphanumeric() || "-_./,:=@+".contains(it));
        if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let line = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
    match folder.to_string_lossy().as_ref() {
        "" => line,
        folder => format!("cd {} && {line}", quoted(folder)),
    }
}

/// The path, from the root, of what a tool running in `folder` called `name`.
fn from_root(view: &View, folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    let mut path = PathBuf::new();
    for component in view.root().join(folder).join(name).components() {
        match component {
            Component::ParentDir => _ = path.pop(),
            component => path.push(component),
        }
    }
    path.strip_prefix(view.root()).map_or_else(|_| path.clone(), Path::to_owned)
}

/// The text of a file, or nothing where it is missing or is no text.
pub fn text_of(view: &View, path: &Path) -> Arc<str> {
    view.read(path).ok().flatten().unwrap_or_default()
}

fn exists(view: &View, path: &Path) -> bool {
    view.read(path).map_or(true, |content| content.is_some())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|it| extensions.iter().any(|extension| it == *extension))
}

/// The project's own files under `folder` with one of `extensions`, unsaved ones included.
pub fn files_under(view: &View, folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let (unsaved, mut files) = (view.unsaved(), view.files(folder));
    let is_shown = |path: &Path| !is_hidden_below(folder, path) || unsaved.contains_key(path);
    files.retain(|path| has_extension(path, extensions) && is_shown(path));
    files
}

fn skim(view: &View, path: &Path) -> String {
    view.skim(path).unwrap_or_default()
}

/// The nearest folder, from `path` up to the root, that holds one of `names`.
fn nearest_with(view: &View, path: &Path, names: &[&str]) -> Option<PathBuf> {
    let holds = |folder: &&Path| names.iter().any(|it| view.root().join(folder).join(it).is_file());
    path.ancestors().find(holds).map(Path::to_owned)
}

/// The folder of the nearest package, of any language; failing that, the root.
pub fn package_around(view: &View, folder: &Path) -> PathBuf {
    nearest_with(view, folder, MANIFESTS).unwrap_or_default()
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
