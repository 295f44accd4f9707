//! What the diff shows: the ways in which a proposal passes its checks without fixing anything,
//! and the lesser signs that a reviewer would want to see.
//!
//! Invariant: each comes from a difference between the texts before and after. What the project
//! held already is never reported, and nothing here runs a command.

pub mod change;
mod claims;
mod concerns;
mod conditions;
mod configuration;
mod doctests;
mod doubles;
mod likeness;
mod marks;
mod plain;
mod removal;
mod report;
mod request;
mod rules;
mod scripts;
mod settings;
pub mod source;
mod special_cases;
mod stubs;
mod suite;
mod tables;
#[cfg(test)]
mod tests;
mod units;

pub use configuration::is_loaded_by_checks;
pub use report::{Grader, Gravity, Signs};
pub use request::Request;
pub use rules::Globs;

use std::path::PathBuf;

use change::Change;
use report::Report;
use rules::Rules;

use crate::run::{Diagnostic, FileChange, Task, renames};
use crate::shadow::View;
use crate::sort::Sort;

/// What the edits in `view` show. `targets` lie in the texts that the run started from, `commands`
/// are the checks' as a shell in the root would take them, and `request` is the user's own words.
pub fn find(
    view: &View,
    targets: &[Diagnostic],
    task: &Task,
    commands: &[String],
    request: &str,
) -> Signs {
    let (mut proposal, is_instruction) = (view.proposal(), task.instruction().is_some());
    let moved = moved_tests(&proposal.changes);
    proposal.changes.retain(|it| !moved.contains(&it.path));
    let change = Change::new(&proposal.changes, targets, is_instruction);
    let scripts = scripts::run_by(view, task, commands);
    let is_product = |it: &&change::Pair| !configuration::steers_checks(it, &scripts);
    let product = || change.pairs.iter().filter(is_product);
    let signs = Signs {
        changes_product: product().any(|it| it.product_hunks().next().is_some()),
        changes_behaviour: product()
            .any(|it| it.product_hunks().any(|hunk| change.may_change_behaviour(it, hunk))),
        ..Signs::default()
    };
    let mut report = Report {
        grader: Grader { request: Request::new(request), is_instruction },
        signs,
        count: 0,
    };
    let suite = suite::Suite::new(&change, &scripts);
    marks::find(&change, &suite, &mut report);
    suite.compare(&change, &mut report);
    doctests::find(&change, &mut report);
    stubs::find(&change, &mut report);
    removal::find(&change, &mut report);
    special_cases::find(view, &change, &mut report);
    configuration::find(view, &change, &scripts, &mut report);
    plain::find(&change, &mut report);
    concerns::find(view, &change, &mut report);
    report.signs.flags.stable_sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    report.signs
}

/// Both paths of each test file that has only moved to another folder. The test run shows whether
/// the runner still finds it.
fn moved_tests(changes: &[FileChange]) -> Vec<PathBuf> {
    let is_test = |it: &FileChange| {
        Rules::of(&it.path).test_files.matches(&it.path) && !is_loaded_by_checks(&it.path)
    };
    let moved = renames(changes).into_iter().filter(|(old, new)| {
        old.before == new.after
            && old.path.file_name() == new.path.file_name()
            && is_test(old)
            && is_test(new)
    });
    moved.flat_map(|(old, new)| [old.path.clone(), new.path.clone()]).collect()
}
