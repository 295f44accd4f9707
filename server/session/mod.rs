//! The life of a run's proposal: applying it, merging it with later changes, and undoing it.

mod refresh;
pub mod tasks;
mod undo;

pub use refresh::{Refreshed, Watched, refresh};
pub use undo::{Application, Undone, undo};
