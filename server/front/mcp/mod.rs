//! The Model Context Protocol server: another agent asks for Rein's verdict, fixes and context.
//!
//! Invariant: no tool writes to the user's files or asks a model, and no argument accepts a flag.

mod server;
mod tools;

pub use server::serve;
