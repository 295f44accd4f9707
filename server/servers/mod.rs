//! The client for the project's own language servers, which run in the shadow.

mod client;
mod connection;
mod description;
mod pool;
mod positions;
mod questions;

pub use client::Client;
pub use connection::{Connection, ServerError};
pub use description::{find_program, language_id};
pub use pool::{Patience, keep_running};
pub use positions::Positions;
pub use questions::{At, Edits};
