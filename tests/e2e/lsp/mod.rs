//! The language server: through a scripted client, and in real editors.

mod check;
pub mod client;
mod commands;
mod helix;
mod lifecycle;
#[cfg(unix)]
mod neovim;
#[cfg(target_os = "linux")]
mod prepared;
mod proposals;
mod protocol;
mod random_commands;
mod slow_tests;
#[cfg(target_os = "linux")]
mod soak;
mod texts;
mod typing;
pub mod vscode;

use crate::support::{Project, path_with_rein};

/// ruff reports the import, and has a fix for it.
const UNUSED_IMPORT: &str = "import os\n\n\ndef one():\n    return 1\n";
const WITHOUT_IMPORT: &str = "\n\ndef one():\n    return 1\n";
const RUFF: &str = "//- ruff.toml\n[lint]\nselect = [\"F\"]\n";

/// A project that ruff checks.
fn python(fixture: &str) -> Project {
    Project::new(&format!("{RUFF}{}", fixture.trim_start()))
}
