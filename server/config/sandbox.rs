//! The `[sandbox]` table.

use std::num::NonZeroU64;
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
    /// Megabytes of memory that one check or command may use, on Linux. Unset, three quarters of the machine's.
    pub command_memory_megabytes: Option<NonZeroU64>,
    /// Megabytes that one check or command may write. It never gets the last tenth of the free space.
    pub command_disk_megabytes: NonZeroU64,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self {
            read: Vec::new(),
            network: false,
            disk_megabytes: 20_000,
            command_memory_megabytes: None,
            command_disk_megabytes: const { NonZeroU64::new(100_000).unwrap() },
        }
    }
}
