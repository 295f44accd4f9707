//! The `[[check]]` tables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckSettings {
    /// A shell command, run in the project's root.
    pub command: String,
    /// `true` or `"all"` for the whole network, or a list of this machine's TCP ports.
    #[serde(default)]
    pub network: NetworkSetting,
    /// Variables to set. Their values are redacted from the output.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Files of `NAME=value` lines, relative to the root, that add to `env`.
    #[serde(default)]
    pub env_files: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false, \"all\" or a list of ports such as [5432]")]
pub enum NetworkSetting {
    Switch(bool),
    Word(AllNetwork),
    Ports(Vec<u16>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AllNetwork {
    All,
}

impl Default for NetworkSetting {
    fn default() -> Self {
        Self::Switch(false)
    }
}
