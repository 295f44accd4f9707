//! Settings, the project's root, trust, and the folders where Rein keeps its own files.
//!
//! Invariant: a project's settings count only while they are trusted, and never choose where code
//! or keys are sent.

mod agents;
pub mod allow;
mod checks;
mod context;
mod env_files;
mod files;
pub mod folders;
mod layers;
pub mod logging;
mod provider;
mod roles;
mod root;
mod sandbox;
mod settings;
mod tools;
mod trust;

pub use agents::{AGENT_PREFIX, AgentSettings};
pub use checks::*;
pub use context::*;
pub use env_files::{env_file_answers, save_env_file_answer};
pub use files::{as_spelt_on_disk, ensure_runnable, read_settings};
pub use layers::{Config, Overrides};
pub use provider::*;
pub use roles::{Mode, ModelSettings, Price, RoleSettings};
pub use root::{PROJECT_FILE, find_root};
pub use sandbox::SandboxSettings;
pub use settings::{Prepare, Settings};
pub use tools::*;
pub use trust::trust;
