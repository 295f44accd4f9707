//! The `[roles]` and `[prices]` tables, and the settings of a model beside the main one.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::provider::ProviderSettings;

/// A model beside the main one. It chooses where code is sent, so a project cannot set it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    /// The model, as `PROVIDER/NAME`.
    pub model: String,
    /// Unset, it is the main model's address if the provider is the same, else the provider's own.
    pub base_url: Option<String>,
    /// The variable that holds the key. The main model's key goes only to the main model's address.
    pub api_key_env: Option<String>,
    /// A shell command that prints the key.
    pub api_key_command: Option<String>,
    /// The model's window, in tokens.
    pub context_window: Option<NonZeroU32>,
    /// How this model edits.
    pub mode: Option<Mode>,
    /// Replaces the `[provider]` table for this model.
    pub provider: Option<ProviderSettings>,
}

/// A role that is not set goes to the editing model.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoleSettings {
    /// Changes the code and answers questions. Unset, it is `model`.
    pub edit: Option<ModelSettings>,
    /// Writes the plan of `--plan`.
    pub plan: Option<ModelSettings>,
    /// Looks for faults with `--review`.
    pub review: Option<ModelSettings>,
    /// Summarises a history that has outgrown the window.
    pub summarise: Option<ModelSettings>,
    /// The models among which the attempts of `--attempts` are shared out, in turn.
    pub attempts: Vec<ModelSettings>,
    /// The models to try after the editing model, each only if the checks still fail.
    pub escalate: Vec<ModelSettings>,
}

impl RoleSettings {
    pub fn all(&self) -> impl Iterator<Item = &ModelSettings> + Clone {
        let single = [&self.edit, &self.plan, &self.review, &self.summarise];
        single.into_iter().flatten().chain(&self.attempts).chain(&self.escalate)
    }
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// With tools, unless the model turns out not to call any.
    #[default]
    Auto,
    /// With tools, always.
    Tools,
    /// With no tools: the model is shown the failing symbol, and writes it again.
    Rewrite,
}

/// What a million tokens cost, in a currency of your choice.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// For tokens that are sent.
    #[schemars(range(min = 0))]
    pub input: f64,
    /// Unset, it is the price of `input`.
    #[schemars(range(min = 0))]
    pub cached_input: Option<f64>,
    /// For tokens that are written to a cache. Unset, it is the price of `input`.
    #[schemars(range(min = 0))]
    pub cache_write: Option<f64>,
    /// For tokens that are received.
    #[schemars(range(min = 0))]
    pub output: f64,
}
