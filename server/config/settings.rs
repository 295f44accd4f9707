//! Every setting, with its default. The comments here are the settings' reference.

use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CheckSettings, ContextSettings, HookSettings, ProviderSettings, SandboxSettings, ToolSettings,
};

/// The keys that choose where code and keys are sent. A project's file cannot set them.
pub(super) const USER_ONLY_KEYS: &[&str] = &["base_url", "api_key_env", "provider"];

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The model, as `PROVIDER/NAME`. None is contacted until this is set.
    pub model: Option<String>,
    /// The provider's address, such as `http://127.0.0.1:8080/v1`.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// The model's window, in tokens. Where it is unknown, 32,768 is assumed.
    pub context_window: Option<NonZeroU32>,
    /// How the provider is spoken to.
    pub provider: ProviderSettings,

    /// The most requests to the model in one run.
    pub max_steps: NonZeroU32,
    /// The most tokens in one run, sent and received together.
    pub max_tokens: Option<NonZeroU64>,
    /// The most seconds that one run may spend with the model.
    pub max_seconds: Option<NonZeroU64>,
    /// The most tokens in one reply. The default is 8,192, or a quarter of the window if less.
    pub max_output_tokens: Option<NonZeroU32>,
    /// A run stops when one tool has failed this many times in a row.
    pub max_tool_failures: NonZeroU32,
    /// Seconds for a command that the model runs.
    pub timeout: NonZeroU64,

    /// Try the fixes that need no model first.
    pub quick_fix: bool,
    /// Seconds for a check.
    pub check_timeout: NonZeroU64,
    /// Checks to run beside the ones that Rein finds.
    pub check: Vec<CheckSettings>,

    /// What commands can see and reach.
    pub sandbox: SandboxSettings,
    /// What the model may do.
    pub tools: ToolSettings,
    /// Commands to run around each tool call, and before a run finishes.
    pub hook: Vec<HookSettings>,
    /// How code is found for the model.
    pub context: ContextSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: None,
            base_url: None,
            api_key_env: None,
            context_window: None,
            provider: ProviderSettings::default(),

            max_steps: const { NonZeroU32::new(25).unwrap() },
            max_tokens: None,
            max_seconds: None,
            max_output_tokens: None,
            max_tool_failures: const { NonZeroU32::new(5).unwrap() },
            timeout: const { NonZeroU64::new(30).unwrap() },

            quick_fix: true,
            check_timeout: const { NonZeroU64::new(300).unwrap() },
            check: Vec::new(),

            sandbox: SandboxSettings::default(),
            tools: ToolSettings::default(),
            hook: Vec::new(),
            context: ContextSettings::default(),
        }
    }
}
