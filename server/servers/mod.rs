//! The client for the project's own language servers, which run in the shadow.

mod client;
mod connection;

pub use client::Client;
pub use connection::{Connection, ServerError};
