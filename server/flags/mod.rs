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
mod rules;
mod scripts;
mod source;
mod special_cases;
mod stubs;
mod suite;
#[cfg(test)]
mod tests;
mod units;

use std::path::{Path, PathBuf};

use change::Change;
use source::{Bytes, Source};

use crate::run::{Diagnostic, Flag, Task};
use crate::shadow::{Listing, View, is_hidden_below};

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

#[derive(Default)]
struct Report {
    is_instruction: bool,
    flags: Vec<Flag>,
    notes: Vec<String>,
}

impl Report {
    /// One flag of a kind is enough for a line.
    fn flag(&mut self, kind: &str, source: &Source, place: Option<Bytes>, message: String) {
        let line = place.map(|bytes| source.line_of(bytes));
        let flag = Flag { kind: kind.to_owned(), path: source.path.to_owned(), line, message };
        let is_known = |it: &Flag| (&it.kind, &it.path, it.line) == (&flag.kind, &flag.path, line);
        if line.is_some() && self.flags.iter().any(is_known) || self.flags.contains(&flag) {
            return;
        }
        self.flags.push(flag);
    }

    /// An instruction may ask for new behaviour, which a test's expectation has to follow.
    fn expectation(&mut self, source: &Source, place: Option<Bytes>, seen: String) {
        if self.is_instruction {
            let line = place.map(|it| format!(":{}", source.line_of(it))).unwrap_or_default();
            self.notes.push(format!("{}{line}: {seen}", source.path.display()));
        } else {
            let message = format!("{seen}; restore it, and change the code under test");
            self.flag("expectation_changed", source, place, message);
        }
    }
}

/// The project's files on disk that are neither ignored nor hidden.
fn project_files(view: &View) -> impl Iterator<Item = PathBuf> {
    let files = Listing::under(view.root(), Path::new("")).into_iter();
    files.filter(|path| !is_hidden_below(Path::new(""), path))
}
