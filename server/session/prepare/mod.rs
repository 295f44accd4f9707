//! Works out fixes before they are asked for, one at a time, on a thread of the lowest priority.
//!
//! Invariant: it opens nothing, stores no run, and runs no command that has a network. With no job
//! waiting, it has no thread.

mod allowance;
mod job;
mod queue;

pub use job::{Job, Project};
pub use queue::Preparer;
