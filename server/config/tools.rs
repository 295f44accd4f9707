//! The `[tools]` and `[web]` tables, and the `[[hook]]` and `[[mcp]]` tables.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    /// Tools that the model does not get. `*` stands for any text.
    pub disabled: Vec<String>,
    /// Commands, by their first words, that need no approval where there is no sandbox. A rule
    /// that spells out a destructive command also lifts the guard for it.
    pub allow: Vec<String>,
    /// Commands that need approval each time.
    pub ask: Vec<String>,
    /// Commands that never run, such as `npm publish`. This outranks `allow`.
    pub deny: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HookSettings {
    /// When it runs.
    pub on: HookPoint,
    /// A shell command, run in the real project. It gets the call as JSON on stdin.
    pub command: String,
    /// Only for these tools. `*` stands for any text.
    #[serde(default)]
    pub tools: Vec<String>,
    /// Seconds until it counts as hung. The default is the top-level `timeout`.
    pub timeout: Option<NonZeroU64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HookPoint {
    BeforeTool,
    AfterTool,
    BeforeFinish,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebSettings {
    /// Give the model `web_fetch`.
    pub fetch: bool,
    /// Hosts, as `HOST` or `HOST:PORT`, that are fetched unasked, even on a private network.
    pub hosts: Vec<String>,
    /// A SearXNG-style JSON endpoint. With it, the model gets `web_search`.
    pub search_url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("oneOf" = [{"required": ["command"]}, {"required": ["url"]}]))]
pub struct McpSettings {
    /// The model sees each of the server's tools as `NAME__TOOL`.
    pub name: String,
    /// A shell command that serves MCP on stdio. It runs in the real project, with no sandbox.
    pub command: Option<String>,
    /// In place of `command`: the address of a server that speaks Streamable HTTP.
    pub url: Option<String>,
    /// HTTP headers for `url`, each with the name of the environment variable that holds its value.
    #[serde(default)]
    pub headers_env: BTreeMap<String, String>,
    /// Variables to set for it.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Variables that it inherits, beside the basic ones such as `PATH` and `HOME`.
    #[serde(default)]
    pub pass_env: Vec<String>,
    /// Its tools that need no approval. `*` stands for any text.
    #[serde(default)]
    pub allow: Vec<String>,
    /// Seconds for its start, and for each call. The default is the top-level `timeout`.
    pub timeout: Option<NonZeroU64>,
}
