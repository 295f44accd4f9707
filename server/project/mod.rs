//! What a project consists of: its packages and their dependents, its environments, and the
//! commands that it declares.
//!
//! The results are plain data. Nothing here chooses a check or reads a check's output.

pub mod automation;
pub mod cargo;
pub mod cfg;
mod commands;
pub mod declared;
mod files;
pub mod javascript;
pub mod packages;
pub mod programs;
pub mod python;
pub mod steps;
pub mod summary;
pub mod task_runners;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

pub use commands::{argument, command, command_line, locate, script};
pub use files::{
    MANIFESTS, exists, files_under, from_root, is_support, is_test_suite_file, nearest_with,
    package_around, skim, skim_settings, text_of,
};

pub use crate::platform::has_extension;
use crate::shadow::View;

/// What is known of a whole project without its edits. Each part is read when it is first needed.
pub struct Project {
    pub view: View,
    packages: OnceLock<packages::Packages>,
    automation: OnceLock<automation::Automation>,
}

impl Project {
    pub fn new(view: &View) -> Self {
        Self { view: view.without_edits(), packages: OnceLock::new(), automation: OnceLock::new() }
    }

    pub fn packages(&self) -> &packages::Packages {
        self.packages.get_or_init(|| packages::Packages::find(&self.view))
    }

    pub fn automation(&self) -> &automation::Automation {
        self.automation.get_or_init(|| automation::Automation::find(&self.view))
    }
}
