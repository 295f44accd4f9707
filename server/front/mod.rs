//! The front ends. Each translates requests into a session's commands, and displays its events.

mod acp;
mod annotated;
pub mod cli;
mod hook;
mod lsp;
mod mcp;
mod results;
