//! A diagnostic as a check reports it, with what the verdict and the quick fixes need to know.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::run::{Diagnostic, Severity, Span};
use crate::text::Edit;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    pub stage: Stage,
    /// A compiler's error, or a finding of a linter that the project configures. These are
    /// targets even when no path is named.
    pub is_required: bool,
    /// The opinion of a tool that is not the project's. It never counts against a change.
    #[serde(default)]
    pub is_advisory: bool,
    /// Alternatives, in the tool's own order.
    #[serde(default)]
    pub suggestions: Vec<Suggestion>,
}

/// How far a tool had come. An error at one stage can hide those of the later ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Syntax,
    Imports,
    Names,
    Types,
    Borrows,
    /// Hides nothing in its own file.
    Lint,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suggestion {
    pub title: String,
    /// Against the texts that the check saw.
    pub edits: Vec<(PathBuf, Edit)>,
    /// The tool would apply it unasked.
    pub is_certain: bool,
}

impl Finding {
    pub fn new(source: &str, span: Span, severity: Severity, message: &str) -> Self {
        let diagnostic = Diagnostic {
            span,
            severity,
            source: Some(source.to_owned()),
            code: None,
            message: message.to_owned(),
            notes: Vec::new(),
            rendered: None,
        };
        let is_required = severity == Severity::Error;
        Self {
            diagnostic,
            stage: Stage::Lint,
            is_required,
            is_advisory: false,
            suggestions: Vec::new(),
        }
    }

    pub fn make_advisory(&mut self) {
        (self.is_advisory, self.is_required) = (true, false);
    }

    pub fn path(&self) -> &Path {
        &self.diagnostic.span.path
    }

    pub fn line(&self) -> usize {
        self.diagnostic.span.start.line
    }

    pub fn code(&self) -> &str {
        self.diagnostic.code.as_deref().unwrap_or_default()
    }

    pub fn is_error(&self) -> bool {
        self.diagnostic.severity == Severity::Error && !self.is_advisory
    }

    pub fn stops_the_build(&self) -> bool {
        self.is_error() && self.is_required && self.stage < Stage::Lint
    }

    /// Whether an edit may not cause it.
    pub fn is_serious(&self) -> bool {
        self.is_required || self.is_error()
    }

    /// Whether two checks, or two passes of one, report the very same thing.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    pub fn identity(&self) -> (&Span, &Option<String>, &str) {
        (&self.diagnostic.span, &self.diagnostic.code, &self.diagnostic.message)
    }

    pub fn covers_line(&self, line: usize) -> bool {
        (self.line()..=self.diagnostic.span.end.line.max(self.line())).contains(&line)
    }
}
