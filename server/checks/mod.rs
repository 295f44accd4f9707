//! The checks: one file for each tool behind [`Check`], and one [`Toolchain`] for each language.
//!
//! Invariant: a check is chosen from the project as the run found it, never from an edit.

mod cargo;
mod check;
pub mod finding;
mod language_server;
pub mod located;
mod python;
mod recipes;
mod report;
#[cfg(test)]
mod samples;
mod shell;
mod toolchain;

pub use check::{About, Check, NONSENSE, Role, SharedCheck, is_covered};
pub use report::{Coverage, Obstacle, Report, TestEnding, TestResult, TestRun, last_words};
pub use shell::ShellCheck;
pub use toolchain::{Further, Selection, Tool, Toolchain, When};

pub fn toolchains() -> Vec<Box<dyn Toolchain>> {
    let compiled_lines = recipes::CompiledLines::default();
    vec![
        Box::new(cargo::Cargo::default()),
        Box::new(python::Python),
        Box::new(recipes::Recipes { compiled_lines: compiled_lines.clone() }),
        Box::new(language_server::Servers { compiled_lines }),
    ]
}
