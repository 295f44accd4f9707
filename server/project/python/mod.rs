//! A Python project's environment, its tools, and what imports what.

mod environment;
mod imports;
mod managers;
mod program;

pub use environment::{Environment, PROJECT_FILES};
pub use imports::importers;
pub use program::Program;

pub const EXTENSIONS: &[&str] = &["py", "pyi"];
pub const NOTEBOOKS: &[&str] = &["ipynb"];
