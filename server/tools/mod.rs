//! The model's tools, and the hooks and guards around every call.
//!
//! Invariant: a tool works on a copy of the view, which replaces the run's only once the guards
//! and hooks have passed it.

mod builtin;
mod excerpt;
mod files;
mod hooks;
mod host;
mod lenient;
mod matching;
mod output;
mod paths;
mod reach;
mod schema;
mod shell;
mod syntax;
mod tool;
mod toolbox;
mod turn;
mod wildcard;

pub use hooks::before_finish;
pub use tool::{Effect, Tool, ToolError, Workspace};
pub use toolbox::{Access, Toolbox};
