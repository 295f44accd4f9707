//! A possible fix, and how it ranks among others.

use std::path::PathBuf;

use super::probe::ProjectImport;
use crate::checks::finding::Finding;
use crate::shadow::View;
use crate::text::Edit;

/// The one scale on which candidates are ranked. The least is tried first, and equals can tie.
pub mod cost {
    /// A `?` where a value is made, which mends every use of it.
    pub const REPAIR_AT_SOURCE: u32 = 5;
    /// A `mut`, `&`, `*`, `?` or `;` that a tool suggests.
    pub const SUGGESTED_REPAIR: u32 = 10;
    /// The name that the user has just changed this one to, elsewhere.
    pub const RENAME: u32 = 12;
    /// An import of exactly that name. The project's own imports take from this.
    pub const IMPORT: u32 = 30;
    /// A name that is one slip away.
    pub const SPELLING: u32 = 40;
    pub const REPAIR: u32 = 42;
    pub const PER_SLIP: u32 = 10;
    pub const CERTAIN_SUGGESTION: u32 = 70;
    pub const SUGGESTION: u32 = 80;
    /// A change to a declaration, which reaches further than one to its use.
    pub const REPAIR_OF_SIGNATURE: u32 = 90;
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub title: String,
    pub edits: Vec<(PathBuf, Edit)>,
    pub cost: u32,
    pub meaning: Meaning,
    /// Why it is a guess, as a predicate: "invents a value".
    pub guess: Option<String>,
    /// No check may see whether this resolves, so the interpreter is asked.
    pub project_import: Option<ProjectImport>,
}

/// Candidates with one meaning are ways to write one fix, and so no rivals.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Meaning {
    /// The definition that a name is made to stand for.
    Definition(String),
    /// The types leave one way to read the code.
    Repair,
    Other,
}

impl Candidate {
    pub fn new(title: String, edits: Vec<(PathBuf, Edit)>, cost: u32) -> Self {
        Self { title, edits, cost, meaning: Meaning::Other, guess: None, project_import: None }
    }

    pub fn meaning(self, meaning: Meaning) -> Self {
        Self { meaning, ..self }
    }

    pub fn rank(&self) -> (bool, u32) {
        (self.guess.is_some(), self.cost)
    }

    pub fn is_naming(&self) -> bool {
        matches!(self.meaning, Meaning::Definition(_))
    }

    pub fn means_the_same(&self, other: &Self) -> bool {
        self.meaning != Meaning::Other && self.meaning == other.meaning
    }

    pub fn is_same_fix(&self, other: &Self) -> bool {
        self.title == other.title || (self.is_naming() && self.means_the_same(other))
    }

    pub fn touches(&self, other: &Self) -> bool {
        self.edits.iter().any(|(path, Edit { byte_range: own, .. })| {
            other.edits.iter().any(|(other_path, Edit { byte_range: other, .. })| {
                let is_shared = own.start < other.end && other.start < own.end;
                path == other_path && (is_shared || own.start == other.start)
            })
        })
    }

    pub fn note(&self, finding: &Finding) -> String {
        format!("{}: {}", finding.diagnostic.span, self.title)
    }

    pub fn applied_to(&self, view: &View) -> Option<View> {
        view.with_edits(&self.edits)
    }
}
