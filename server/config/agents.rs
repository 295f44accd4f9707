//! The `[agents.NAME]` tables: other coding agents that can do the editing.

use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Wherever a model can be named, `agent/NAME` names an agent.
pub const AGENT_PREFIX: &str = "agent/";

/// For an agent that Rein knows, the lists add to its own.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The program that speaks the Agent Client Protocol on stdio, with its arguments. No shell runs it.
    pub command: Option<CommandLine>,
    /// The hosts that it may reach: `HOST`, `*.HOST` or `HOST:PORT`. `*` is the whole network.
    pub hosts: Vec<String>,
    /// The folders that it may write to, for its login and its sessions: absolute, or under `~/`.
    pub state: Vec<PathBuf>,
    /// More files and folders that it may read. One that lies in `state` becomes read-only.
    pub read: Vec<PathBuf>,
    /// Variables with secrets that it inherits, such as its own key.
    pub pass_env: Vec<String>,
    /// Seconds that it may be silent before it counts as hung. The default is 600.
    pub stall_timeout: Option<NonZeroU64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
pub enum CommandLine {
    /// Split into words as a shell would.
    Line(String),
    Words(Vec<String>),
}

impl CommandLine {
    /// Never empty.
    pub fn words(&self) -> Result<Vec<String>> {
        let words = match self {
            Self::Line(line) => shlex::split(line).context("`command` has an unclosed quote")?,
            Self::Words(words) => words.clone(),
        };
        ensure!(words.first().is_some_and(|it| !it.is_empty()), "`command` is empty");
        Ok(words)
    }
}

impl AgentSettings {
    pub(super) fn validate(&self) -> Result<()> {
        self.command.iter().try_for_each(|it| it.words().map(drop))?;
        for path in self.state.iter().chain(&self.read) {
            let is_rooted = path.is_absolute() || path.starts_with("~");
            ensure!(is_rooted, "{} must be absolute, or start with `~/`", path.display());
        }
        Ok(())
    }
}
