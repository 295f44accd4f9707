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
}

/// A shell command that must exit 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub command: String,
    pub folder: PathBuf,
}

impl Scope {
    pub fn path(&self) -> &Path {
        match self {
            Self::Diagnostic(diagnostic) => &diagnostic.span.path,
            Self::Line { path, .. } | Self::File(path) => path,
            Self::Folder(path) | Self::Package(path) => path,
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
                Scope::Line { path, line } => format!("Fix {}:{line}", path.display()),
                _ if scope.path().as_os_str().is_empty() => "Fix the project".to_owned(),
                _ => format!("Fix {}", scope.path().display()),
            },
            Self::Do { instruction: text, .. } | Self::Ask { question: text, .. } => text.clone(),
        };
        formatter.write_str(title.trim().lines().next().unwrap_or_default())
    }
}
