//! A run's past: writing it to the journal, and going on from it, playing it again or undoing it.
//!
//! Invariant: a request is in the journal before it is sent, and a reply before it is acted on.

mod history;
mod likeness;
mod recorder;
mod replay;
mod resume;
mod setup;
mod tape;
mod undo;

pub use history::usage_of;
pub(super) use recorder::{Progress, Recorder};
pub use replay::{Replayed, replay};
pub use resume::resume;
pub use tape::Difference;
pub use undo::{Application, Undone, undo};
