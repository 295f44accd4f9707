//! Which model plays which role.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::external::Agent;
use crate::config::{AGENT_PREFIX, Config, ModelSettings, Settings};
use crate::model::{self, Model};

pub const HOW_TO_NAME_A_MODEL: &str =
    "set one with `--model PROVIDER/NAME`, with REIN_MODEL, or with `model` in your settings";

pub fn needs_a_model() -> String {
    format!("this needs a model; {HOW_TO_NAME_A_MODEL}")
}

pub fn has_price(settings: &Settings, name: &str) -> bool {
    settings.prices.contains_key(name) || model::is_priced(name)
}

pub fn lacks_a_price(name: &str) -> String {
    format!(
        "`max_cost` is set and {name} has no price; add `[prices.\"{name}\"]` with `input` and `output`"
    )
}

/// A journal stores it with names in place of the models.
#[derive(Clone, Serialize, Deserialize)]
pub struct Models<M = Arc<dyn Model>> {
    pub editor: M,
    pub planner: M,
    pub reviewer: M,
    /// If unset, each model summarises its own history.
    pub summariser: Option<M>,
    /// Never empty.
    pub attempts: Vec<M>,
    pub escalation: Vec<M>,
}

impl<M> Models<M> {
    pub fn map<N>(&self, convert: impl Fn(&M) -> N) -> Models<N> {
        Models {
            editor: convert(&self.editor),
            planner: convert(&self.planner),
            reviewer: convert(&self.reviewer),
            summariser: self.summariser.as_ref().map(&convert),
            attempts: self.attempts.iter().map(&convert).collect(),
            escalation: self.escalation.iter().map(&convert).collect(),
        }
    }
}

impl Models {
    /// Each model once, by name.
    pub fn all(&self) -> Vec<&Arc<dyn Model>> {
        let single =
            [&self.editor, &self.planner, &self.reviewer].into_iter().chain(&self.summariser);
        let mut names = std::collections::HashSet::new();
        single
            .chain(&self.attempts)
            .chain(&self.escalation)
            .filter(|it| names.insert(it.name()))
            .collect()
    }

    /// `None` where no model is named. This checks the settings and contacts nothing.
    pub fn new(config: &Config) -> Result<Option<Self>> {
        let settings = &config.settings;
        let connect = |chosen: &ModelSettings| -> Result<Arc<dyn Model>> {
            let name = &chosen.model;
            ensure!(settings.max_cost.is_none() || has_price(settings, name), lacks_a_price(name));
            Ok(match name.strip_prefix(AGENT_PREFIX) {
                Some(agent) => Arc::new(Agent::new(settings, agent)?),
                None => model::connect_to(config, chosen)?.into(),
            })
        };
        let optional = |chosen: &Option<ModelSettings>| chosen.as_ref().map(connect).transpose();
        let several =
            |chosen: &[ModelSettings]| chosen.iter().map(connect).collect::<Result<Vec<_>>>();

        let roles = &settings.roles;
        let named = |model| ModelSettings { model, ..ModelSettings::default() };
        let main = settings.model.clone().map(named);
        let chosen = match &settings.agent {
            Some(agent) => Some(named(format!("{AGENT_PREFIX}{agent}"))),
            // A model named for this one run outranks the standing choice of an editor.
            None if config.is_set_for_this_run("model") => main,
            None => roles.edit.clone().or(main),
        };
        let chosen = chosen.map(|model| {
            let is_flagged = config.is_set_for_this_run("context_window");
            let own_window = model.context_window.filter(|_| !is_flagged);
            ModelSettings { context_window: own_window.or(settings.context_window), ..model }
        });
        let Some(editor) = optional(&chosen)? else { return Ok(None) };
        let attempts = Some(several(&roles.attempts)?).filter(|models| !models.is_empty());
        Ok(Some(Self {
            planner: optional(&roles.plan)?.unwrap_or_else(|| editor.clone()),
            reviewer: optional(&roles.review)?.unwrap_or_else(|| editor.clone()),
            summariser: optional(&roles.summarise)?,
            attempts: attempts.unwrap_or_else(|| vec![editor.clone()]),
            escalation: several(&roles.escalate)?,
            editor,
        }))
    }
}
