//! Chooses and runs the checks that a verdict asks for, and caches their results.
//!
//! Invariant: nothing here decides a verdict, and judging a change never alters it.

mod baseline;
mod driver;
mod features;
mod memory;
mod plan;
mod runner;
mod targets;
mod tidy;
mod verifier;

use std::path::Path;

use anyhow::Result;

use crate::checks;
use crate::run::{Scope, Task};
use crate::shadow::{Shadow, View};

pub use crate::checks::Tool;
pub use crate::verdict::Depth;
pub use baseline::Baseline;
pub use verifier::Verifier;

/// What activates the project's own Python environment, if it has one.
pub fn project_variables(view: &View) -> Vec<(std::ffi::OsString, std::ffi::OsString)> {
    crate::project::python::Environment::find(view, "".as_ref()).variables()
}

/// The commands that would check a fix in `folder`. Choosing them builds nothing.
pub fn commands(shadow: &Shadow, view: &View, folder: &Path) -> Result<Vec<String>> {
    let scope = Scope::Package(folder.to_owned());
    let task = Task::Fix { scope: scope.clone(), goal: None };
    let mut plan = plan::Plan::new(&shadow.config, view, &task, checks::toolchains());
    let chosen = plan.for_scope(shadow, &scope)?.checks;
    Ok(plan.fixed.iter().chain(&chosen).map(|check| check.about().command.clone()).collect())
}

/// The programs that a project's checks would use, and how to get those that are missing.
pub fn tools(shadow: &Shadow, view: &View) -> Vec<Tool> {
    checks::toolchains().iter().flat_map(|toolchain| toolchain.tools(shadow, view)).collect()
}
