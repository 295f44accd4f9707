//! Chooses and runs the checks, and gives the verdict.
//!
//! Invariant: `verified` comes only from here, and only from checks that ran on exactly that text.

use std::sync::Arc;

use anyhow::Result;

use crate::run::{Diagnostic, Evidence, Task};
use crate::shadow::{Shadow, View};

/// The checks of one run, fixed when it starts, with what they said before any edit.
pub struct Verifier {}

pub enum Baseline {
    /// The checks that read the scope found nothing to fix; or, `unverified`, none could tell and
    /// there is nothing to show a model. The run ends with this evidence.
    NothingToFix(Evidence),
    /// There is work to do. For an instruction, `targets` and `report` are empty.
    Work {
        /// The problems to remove. An editor's diagnostic that did not reproduce is here too.
        targets: Vec<Diagnostic>,
        /// The whole problem, for a model to read.
        report: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Compilers, linters and type checkers.
    Fast,
    /// The fast checks, whose results are remembered, then the goal and the tests.
    Full,
}

pub struct Assessment {
    /// At `Depth::Fast`, `verified` only means that nothing has gone wrong so far.
    pub evidence: Evidence,
    /// What to tell a model, where it could do better: the failure in full, or the flags.
    pub feedback: Option<String>,
}

pub struct QuickFixes {
    /// The view with every quick fix that passed the fast checks. Targets may remain.
    pub fixed: View,
    /// `fixed`, with the guesses too: to offer, as `unverified`, when there is no model.
    pub guessed: Option<View>,
    /// Guesses and ties, in words, for the model.
    pub hints: Vec<String>,
    /// What was done, and the alternatives, for the user.
    pub notes: Vec<String>,
}

impl Verifier {
    /// Chooses the checks for `task` and runs the baseline on `view`, which has no edits yet.
    pub fn start(_shadow: Arc<Shadow>, _view: &View, _task: &Task) -> Result<(Self, Baseline)> {
        anyhow::bail!("no check can run yet")
    }

    pub fn quick_fixes(&mut self, _view: &View) -> Result<QuickFixes> {
        anyhow::bail!("no check can run yet")
    }

    /// Judges the edits in `view`, to which it may add: formatting, or a lockfile.
    pub fn assess(&mut self, _view: &mut View, _depth: Depth) -> Result<Assessment> {
        anyhow::bail!("no check can run yet")
    }

    /// The targets that `view` still has, where they are now, and the report on them for a model.
    pub fn remaining(&mut self, _view: &View) -> Result<(Vec<Diagnostic>, String)> {
        anyhow::bail!("no check can run yet")
    }
}
