//! Carries a run's edits, and the place that its task names, over the user's own later changes.

use std::path::Path;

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

/// The task, with the place that it names moved by the user's changes since `proposal` was made.
pub fn moved(task: &Task, proposal: &Proposal, view: &View) -> Result<Task> {
    let before = |path: &Path| proposal.changes.iter().find(|it| it.path == path)?.before.clone();
    moved_from(task, before, view)
}

/// As `moved`, where `before` gives the text of a file that the task's positions refer to.
pub fn moved_from(task: &Task, before: impl Fn(&Path) -> Content, view: &View) -> Result<Task> {
    let mut task = task.clone();
    let Task::Fix { scope, .. } = &mut task else { return Ok(task) };
    let Some(before) = &before(scope.path()) else { return Ok(task) };
    let current = view.original(scope.path())?.unwrap_or_default();
    if current == *before {
        return Ok(task);
    }
    let edits = text::minimal_edits(before, &current);
    let (old_lines, new_lines) = (Lines::new(before), Lines::new(&current));
    let carry = |point| new_lines.point(text::map_offset(&edits, old_lines.offset(point)));
    let mut scope = scope;
    while let Scope::Everywhere(first) = scope {
        scope = first;
    }
    match scope {
        Scope::Diagnostic(diagnostic) => {
            let span = &mut diagnostic.span;
            (span.start, span.end) = (carry(span.start), carry(span.end));
        }
        Scope::Line { line, .. } => {
            *line = carry(Point { line: *line, byte_column: usize::MAX }).line
        }
        Scope::File(_) | Scope::Folder(_) | Scope::Package(_) | Scope::Everywhere(_) => {}
    }
    Ok(task)
}
