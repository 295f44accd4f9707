//! The words that all layers share, as plain data, and the line from a run to whoever watches it.
//!
//! Invariant: every path here is relative to the project's root, unless it lies outside it.

mod diagnostic;
mod event;
mod evidence;
mod hunks;
mod message;
mod outcome;
mod proposal;
mod reporter;
mod task;

pub use diagnostic::{Diagnostic, Note, Severity, Span};
pub use event::{Answer, Checked, Event, Question};
pub use evidence::{CheckResult, Concern, Evidence, Flag, Strength, Verdict};
pub use hunks::{Hunk, file_hunks, hunks, without_hunks};
pub use message::{Attachments, Image, UserMessage};
pub use outcome::{Outcome, RunId, Usage};
pub use proposal::{Buffers, FileChange, Proposal, renames, with_renames_as_edits};
pub use reporter::{Cancelled, Reporter, Watcher, catch_panic, runtime};
pub use task::{Goal, Scope, Task};
