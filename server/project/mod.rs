//! What a project consists of: its packages, their dependents and their environments.
//!
//! The results are plain data. Nothing here chooses a check or reads a check's output.

pub mod cargo;
pub mod cfg;
mod commands;
mod files;
pub mod python;

pub use commands::{argument, command, command_line, locate, script};
pub use files::{
    MANIFESTS, exists, files_under, from_root, nearest_with, package_around, skim, text_of,
};

pub use crate::platform::has_extension;
