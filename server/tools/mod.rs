//! The model's tools, and the hooks and guards around every call.
//!
//! Invariant: a tool works on a copy of the view, which replaces the run's only once the guards
//! and hooks have passed it.

mod builtin;
mod call;
mod dispatch;
mod error;
mod excerpt;
mod external;
mod files;
mod guards;
mod hooks;
mod host;
mod lenient;
mod matching;
mod output;
mod paths;
mod schema;
mod shell;
mod symbols;
mod syntax;
mod tool;
mod toolbox;
mod wildcard;

pub use dispatch::run_calls;
pub use error::ToolError;
pub use hooks::before_finish;
pub use lenient::recover_calls;
pub use output::{Outputs, output_id};
pub use schema::of as schema_of;
pub use tool::{Access, Effect, Grants, Memory, Tool, Workspace};
pub use toolbox::Toolbox;
