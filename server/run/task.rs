//! What the user asks of a run.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnostic, Span};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Task {
    /// Remove the problems in `scope` or, with a goal, make that command pass.
    Fix { scope: Scope, goal: Option<Goal> },
    /// Carry out an instruction.
    Do { instruction: String, selection: Option<Span> },
    /// Answer a question, and change nothing.
    Ask { question: String, selection: Option<Span> },
    /// Reply to a message: with an answer, a change, or both.
    Chat { message: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// One diagnostic, as an editor shows it. The baseline has yet to reproduce it.
    Diagnostic(Box<Diagnostic>),
    Line {
        path: PathBuf,
        line: usize,
    },
    File(PathBuf),
    /// A folder that the user named.
    Folder(PathBuf),
    /// No path was named: the package around the folder that the user is in.
    Package(PathBuf),
    /// The problems in that scope, and all others in the project that have the same cause.
    Everywhere(Box<Scope>),
}

/// A shell command that must exit 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub command: String,
    pub folder: PathBuf,
}

impl Task {
    /// The user's words, where they may ask for a change.
    pub fn instruction(&self) -> Option<&str> {
        match self {
            Self::Do { instruction: words, .. } | Self::Chat { message: words } => Some(words),
            Self::Fix { .. } | Self::Ask { .. } => None,
        }
    }
}

impl Goal {
    pub fn typed(command: &str, folder: PathBuf) -> anyhow::Result<Self> {
        anyhow::ensure!(!command.trim().is_empty(), "`--check` needs a command");
        // In an editor no shell has taken the quotes off a command that the user quoted as a whole.
        let is_quoted = command.trim().starts_with(['"', '\'']);
        let words = shlex::split(command).filter(|it| is_quoted && it.len() == 1);
        let command =
            words.and_then(|mut it| it.pop()).unwrap_or_else(|| command.trim().to_owned());
        Ok(Self { command, folder })
    }
}

impl Scope {
    pub fn path(&self) -> &Path {
        match self {
            Self::Diagnostic(diagnostic) => &diagnostic.span.path,
            Self::Line { path, .. } | Self::File(path) => path,
            Self::Folder(path) | Self::Package(path) => path,
            Self::Everywhere(scope) => scope.path(),
        }
    }
}

/// A title of one line.
impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let title = match self {
            Self::Fix { goal: Some(goal), .. } => format!("Make `{}` pass", goal.command),
            Self::Fix { scope, .. } => match scope {
                Scope::Diagnostic(diagnostic) => format!("Fix {diagnostic}"),
                Scope::Everywhere(first) => {
                    let title = Self::Fix { scope: Scope::clone(first), goal: None }.to_string();
                    title.replacen("Fix", "Fix everywhere:", 1)
                }
                Scope::Line { path, line } => format!("Fix {}:{line}", path.display()),
                _ if scope.path().as_os_str().is_empty() => "Fix the project".to_owned(),
                _ => format!("Fix {}", scope.path().display()),
            },
            Self::Do { instruction: text, .. }
            | Self::Ask { question: text, .. }
            | Self::Chat { message: text } => text.clone(),
        };
        formatter.write_str(title.trim().lines().next().unwrap_or_default())
    }
}
