//! The `[roles]` and `[prices]` tables.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ModelSettings;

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

/// What a million tokens cost, in a currency of your choice.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    /// Unset, it is the price of `input`.
    pub cached_input: Option<f64>,
    pub output: f64,
}
