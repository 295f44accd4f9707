//! A run, from its task to its outcome.
//!
//! Invariant: nothing here draws a verdict. This layer only adds circumstances to the verifier's
//! judgement, which can lower it.

mod agent_loop;
mod assignment;
mod budget;
mod checking;
mod client;
mod compaction;
mod conversation;
mod declining;
pub mod doctor;
pub mod eval;
mod first_request;
mod instructions;
mod layout;
mod models;
pub mod past;
pub mod rebase;
mod recording;
mod rewrite;
mod role;
mod run;
mod sub_agent;
mod turn;
mod watchdog;
mod window;
mod workflow;

pub use run::Run;
pub use turn::Revision;
