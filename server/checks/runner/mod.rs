//! Runs any command, and learns all that it can of the result: test by test, and finding by finding.
//!
//! Invariant: what is added to a command changes how it reports, and never whether it passes.

mod line;
mod results;
mod wrapper;

pub use line::CommandLine;
pub use wrapper::{PYTEST_PLUGIN, cargo_variables, run};
