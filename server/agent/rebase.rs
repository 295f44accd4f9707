//! Carries a run's edits, and the place that its task names, over the user's own later changes.

use anyhow::Result;

use crate::run::{FileChange, Proposal, Scope, Task};
use crate::shadow::{Content, View};
use crate::text::{self, Lines, Point};

/// What a file that now holds `current` is to hold after `change`. `None` if the two conflict.
pub fn merge(change: &FileChange, current: Content) -> Option<Content> {
    if current == change.before || current == change.after {
        return Some(change.after.clone());
    }
    let merged = text::merge(change.before.as_ref()?, change.after.as_ref()?, &current?)?;
    Some(Some(merged.into()))
}

/// The task, with the place that it names carried through the user's own edits.
pub fn moved(task: &Task, proposal: &Proposal, view: &View) -> Result<Task> {
    let mut task = task.clone();
    let Task::Fix { scope, .. } = &mut task else { return Ok(task) };
    let change = proposal.changes.iter().find(|change| change.path == scope.path());
    let Some(FileChange { path, before: Some(before), .. }) = change else { return Ok(task) };
    let current = view.original(path)?.unwrap_or_default();
    let edits = text::minimal_edits(before, &current);
    let (old_lines, new_lines) = (Lines::new(before), Lines::new(&current));
    let carry = |point| new_lines.point(text::map_offset(&edits, old_lines.offset(point)));
    match scope {
        Scope::Diagnostic(diagnostic) => {
            let span = &mut diagnostic.span;
            (span.start, span.end) = (carry(span.start), carry(span.end));
        }
        Scope::Line { line, .. } => {
            *line = carry(Point { line: *line, byte_column: usize::MAX }).line
        }
        Scope::File(_) | Scope::Folder(_) | Scope::Package(_) => {}
    }
    Ok(task)
}
