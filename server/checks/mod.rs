//! The checks: one file for each tool behind [`Check`], and one toolchain for each language.
//!
//! Invariant: a check is chosen from the project as the run found it, never from an edit.

mod cargo;
mod check;
mod declared;
pub mod finding;
mod formats;
mod language_server;
mod nearest_tests;
mod one_test;
mod python;
mod recipes;
mod report;
mod runner;
#[cfg(test)]
mod samples;
mod selector;
mod shell;
mod toolchain;

pub use check::{About, Check, NONSENSE, Role, SharedCheck};
pub use declared::covers;
pub use formats::located;
pub use nearest_tests::nearest_tests;
pub use one_test::Test;
pub use report::{Obstacle, Report, TestEnding, TestResult, TestRun, last_words};
pub use selector::{Chosen, Selector};
pub use shell::ShellCheck;
pub use toolchain::{Further, Selection, Tool, When};
