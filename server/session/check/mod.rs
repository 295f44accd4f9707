//! Judges a change that exists already: a person's, or another agent's.
//!
//! Invariant: nothing here writes to the user's files or to their repository, and no model is asked.

mod cache;
mod change;
mod differences;
mod files;
mod judge;
mod problems;
mod snapshot;
mod turn;

pub use change::{Base, Subject, collect};
pub use judge::{Request, run};
pub use problems::{Judged, Problem, Source};
pub use turn::{Ending, Turn};
