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
mod lenient;
mod limits;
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
mod written_calls;

pub use dispatch::run_calls;
pub use error::ToolError;
pub use hooks::before_finish;
pub use limits::MAX_PATH_BYTES;
pub use output::{Outputs, output_id};
pub use schema::of as schema_of;
pub use tool::{Access, Effect, Grants, Memory, Tool, Workspace};
pub use toolbox::Toolbox;
pub use written_calls::{before_call_markup, recover_calls};
