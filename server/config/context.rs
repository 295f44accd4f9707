//! The `[context]` table. It chooses where code is sent, so a project cannot set it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::roles::ModelSettings;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ContextSettings {
    /// An embedding model for retrieval from words. The project's symbols are sent to it.
    pub embeddings: Option<ModelSettings>,
    /// What ranks a query's matches. With no embedding model, keywords do.
    pub ranking: Ranking,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Ranking {
    Keywords,
    Embeddings,
    #[default]
    Both,
}
