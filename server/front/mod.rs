//! The front ends. Each translates requests into a session's commands, and displays its events.

pub mod cli;
mod lsp;
