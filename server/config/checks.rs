//! The `[[check]]` tables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("anyOf" = [{ "required": ["command"] }, { "required": ["language_server", "extensions"] }]))]
pub struct CheckSettings {
    /// A shell command, run in the project's root.
    #[serde(default)]
    pub command: String,
    /// In place of `command`: starts a language server on stdio, whose diagnostics are the check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language_server: Option<String>,
    /// The extensions of the files that `language_server` serves, such as `["py", "pyi"]`.
    #[serde(default)]
    pub extensions: Vec<String>,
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

impl CheckSettings {
    pub(super) fn validate(&self) -> anyhow::Result<()> {
        let Some(server) = &self.language_server else {
            ensure!(
                !self.command.trim().is_empty(),
                "a [[check]] needs a `command` or a `language_server`"
            );
            ensure!(
                self.extensions.is_empty(),
                "`extensions` in a [[check]] needs a `language_server`"
            );
            return Ok(());
        };
        ensure!(
            self.command.is_empty()
                && self.network == NetworkSetting::default()
                && self.env.is_empty()
                && self.env_files.is_empty(),
            "a [[check]] with a `language_server` takes no `command`, `network`, `env` or `env_files`"
        );
        ensure!(
            shlex::split(server)
                .is_some_and(|words| words.first().is_some_and(|it| !it.is_empty())),
            "`language_server` must be a program and its arguments, with every quote closed"
        );
        ensure!(
            !self.extensions.is_empty(),
            "a [[check]] with a `language_server` needs the `extensions` that it serves, such as [\"py\"]"
        );
        Ok(())
    }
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
