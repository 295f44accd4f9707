//! A run's past: writing it to the journal, and going on from it or playing it again.
//!
//! Invariant: a request is in the journal before it is sent, and a reply before it is acted on.

mod history;
mod likeness;
mod recorder;
mod replay;
mod resume;
mod setup;
mod tape;

pub use history::usage_of;
pub(super) use recorder::{Progress, Recorder};
pub use replay::{Replayed, replay};
pub use resume::resume;
pub use tape::Difference;
