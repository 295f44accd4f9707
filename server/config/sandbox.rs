//! The `[sandbox]` table.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// More folders and files that commands may read: absolute, under `~/`, or relative to the root.
    pub read: Vec<PathBuf>,
    /// Let the commands that the model runs use the network.
    pub network: bool,
    /// Megabytes of kept builds, over all projects. The least recently used go first.
    pub disk_megabytes: u64,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self { read: Vec::new(), network: false, disk_megabytes: 20_000 }
    }
}
