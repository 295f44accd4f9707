//! A run, from its task to its outcome.
//!
//! Invariant: nothing here draws a verdict. This layer only adds circumstances to the verifier's
//! judgement, which can lower it.

mod agent_loop;
mod assignment;
mod attachments;
mod background;
mod budget;
mod checking;
mod client;
mod compaction;
mod conversation;
mod declining;
pub mod doctor;
pub mod eval;
mod external;
mod first_request;
mod follow_up;
mod instructions;
mod layout;
mod models;
mod news;
pub mod past;
mod prepared;
pub mod rebase;
mod recording;
mod revision;
mod rewrite;
mod role;
mod run;
mod sub_agent;
mod turn;
mod watchdog;
mod window;
mod workflow;

pub use external::IN_SHADOW;
pub use models::has_price;
pub use prepared::Prepared;
pub use revision::{Opening, Revision, stored_config};
pub use run::Run;
