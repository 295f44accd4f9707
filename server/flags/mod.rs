//! Finds the ways in which a proposal passes its checks without fixing anything.
//!
//! Invariant: a flag comes from a difference between the texts before and after. What the project
//! held already is never flagged, and nothing here runs a command.

mod change;
mod claims;
mod configuration;
mod doctests;
mod doubles;
mod likeness;
mod marks;
mod plain;
mod removal;
mod report;
mod rules;
mod scripts;
mod source;
mod special_cases;
mod stubs;
mod suite;
#[cfg(test)]
mod tests;
mod units;

pub use rules::Globs;

use change::Change;
use report::Report;

use crate::run::{Diagnostic, Flag, Task};
use crate::shadow::View;

/// The flags on the edits in `view`, and notes for the evidence. `targets` lie in the texts that
/// the run started from, and `commands` are the checks', as a shell in the root would take them.
pub fn find(
    view: &View,
    targets: &[Diagnostic],
    task: &Task,
    commands: &[String],
) -> (Vec<Flag>, Vec<String>) {
    let proposal = view.proposal();
    let change = Change::new(&proposal.changes, targets, matches!(task, Task::Do { .. }));
    let scripts = scripts::run_by(view, task, commands);
    let mut report = Report { is_instruction: change.is_instruction, ..Report::default() };
    let suite = suite::Suite::new(&change, &scripts);
    marks::find(&change, &suite, &mut report);
    suite.compare(&change, &mut report);
    doctests::find(&change, &mut report);
    stubs::find(&change, &mut report);
    removal::find(&change, &mut report);
    special_cases::find(view, &change, &mut report);
    configuration::find(view, &change, &scripts, &mut report);
    plain::find(&change, &mut report);
    report.flags.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    (report.flags, report.notes)
}
