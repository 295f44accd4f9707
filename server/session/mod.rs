//! A conversation about one project: its turns, and the life of its proposal.
//!
//! Every front end drives a [`Session`] with commands, and displays the [`Status`] that it reports.
//!
//! Invariant: only `lifecycle` decides a proposal's state, and it decides from journal records. So
//! a live session, the terminal and a restarted server all say the same.

mod amend;
mod apply;
pub mod check;
mod commands;
pub mod compose;
mod frontend;
mod lifecycle;
mod merge;
pub mod past;
pub mod prepare;
mod presence;
mod record;
pub mod tasks;
#[cfg(test)]
mod tests;
pub mod thread;
mod tracker;
mod turns;
mod undo;
mod write;

pub use amend::{Amendment, EditedFile, on_present_files};
pub use apply::{Applied, ApplyMode};
pub use commands::Session;
pub use frontend::{Delivery, Editor, Frontend, OnDisk, Refusal, Status};
pub use lifecycle::{State, Transition, Turn};
pub use turns::Accepted;
pub use undo::Undone;
pub use write::wait_for_write;
