//! Writes a run to its journal, and reads it back.
//!
//! Invariant: a request is in the journal before it is sent, and a reply before it is acted on.

pub mod compare;
pub mod history;
pub mod playback;
pub mod recorder;
pub mod setup;
