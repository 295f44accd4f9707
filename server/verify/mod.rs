//! Chooses and runs the checks that a verdict asks for, and caches their results.
//!
//! Invariant: nothing here decides a verdict, and judging a change never alters it.

mod baseline;
mod checkup;
mod driver;
mod env_files;
mod existing;
mod experiments;
mod features;
mod fetching;
mod memory;
mod nearest;
mod plan;
mod runner;
pub mod survey;
mod targets;
mod tidy;
mod verifier;

use crate::shadow::View;

pub use crate::checks::Tool;
pub use crate::verdict::Depth;
pub use baseline::Baseline;
pub use checkup::{Checkup, Trial};
pub use nearest::Nearest;
pub use plan::Existing;
pub use verifier::Verifier;

/// What activates the project's own Python environment, if it has one.
pub fn project_variables(view: &View) -> Vec<(std::ffi::OsString, std::ffi::OsString)> {
    crate::project::python::Environment::find(view, "".as_ref()).variables()
}
