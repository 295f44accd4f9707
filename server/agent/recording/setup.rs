//! The settings that a journal keeps. None is a key, a header or a variable's value, and none can
//! make a replay run anything outside the sandbox.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::agent::models::Models;
use crate::config::{CheckSettings, Config, Mode, ModelSettings, Overrides, Settings};
use crate::model::{Facts, Model, Reply, Request};
use crate::run::Reporter;

type Table = Map<String, Value>;

/// A resumed run has the limits that hold when it is resumed.
const LIMITS: [&str; 4] = ["max_steps", "max_tokens", "max_cost", "max_seconds"];
const ENDPOINT: [&str; 3] = ["base_url", "api_key_env", "api_key_command"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// What was set for this run, and is in no settings file.
    overrides: Layers,
    /// Every setting that is a number, a switch or a word.
    settings: Table,
    /// The commands of the `[[check]]` tables.
    checks: Vec<String>,
    /// The flags that the user accepted.
    allow: Vec<String>,
    #[serde(rename = "cast")]
    models: Option<Names>,
}

#[derive(Default, Serialize, Deserialize)]
struct Layers {
    flags: Table,
    /// From the environment or the editor.
    ambient: Table,
}

#[derive(Serialize, Deserialize)]
struct Names {
    #[serde(flatten)]
    roles: Models<String>,
    modes: BTreeMap<String, Mode>,
}

impl Setup {
    pub fn describe(config: &Config, models: Option<&Models>) -> Result<Value> {
        let mut settings = table(&config.settings)?;
        settings.retain(|_, value| !value.is_object() && !value.is_array() && !value.is_null());
        let mut overrides = Layers::default();
        for (key, value) in &settings {
            // An address or a command can carry a password or a key.
            let may_be_secret = key == "api_key_command"
                || key == "base_url" && value.as_str().is_some_and(|it| it.contains(['@', '?']));
            let layer = match () {
                () if may_be_secret || LIMITS.contains(&key.as_str()) => continue,
                () if config.is_set_by_flag(key) => &mut overrides.flags,
                () if config.is_set_outside_files(key) => &mut overrides.ambient,
                () => continue,
            };
            layer.insert(key.clone(), value.clone());
        }
        settings.retain(|key, _| !ENDPOINT.contains(&key.as_str()));
        let checks = config.settings.check.iter().map(|it| it.command.clone()).collect();
        let mode = |it: &Arc<dyn Model>| (it.name().to_owned(), config.settings.mode_of(it.name()));
        let models = models.map(|models| Names {
            roles: models.map(|model| model.name().to_owned()),
            modes: models.all().into_iter().map(mode).collect(),
        });
        Ok(serde_json::to_value(Self {
            overrides,
            settings,
            checks,
            allow: config.settings.allow.clone(),
            models,
        })?)
    }

    pub fn read(value: &Value) -> Result<Self> {
        let setup = Option::<Self>::deserialize(value);
        Ok(setup.context("the journal's settings are damaged")?.unwrap_or_default())
    }

    /// Today's settings, under those that the run was given, under `flags`.
    pub fn for_resume(self, root: &Path, mut flags: Table) -> Result<Config> {
        flags.retain(|_, value| !value.is_null());
        let Layers { flags: mut earlier, mut ambient } = self.overrides;
        let provider =
            |table: &Table| Some(table.get("model")?.as_str()?.split_once('/')?.0.to_owned());
        if provider(&flags).is_some_and(|it| Some(it) != provider(&self.settings)) {
            for layer in [&mut earlier, &mut ambient] {
                layer.retain(|key, _| !ENDPOINT.contains(&key.as_str()));
            }
        }
        earlier.extend((!self.allow.is_empty()).then(|| ("allow".to_owned(), self.allow.into())));
        earlier.extend(flags);
        Config::load(root, &Overrides { editor: ambient, flags: earlier })
    }

    /// The run's own settings, with today's hooks and guards, and with no way to the network.
    pub fn for_replay(&self, today: &Config) -> Result<Config> {
        let mut merged = table(&today.settings)?;
        let defaults = table(&Settings::default())?;
        for (key, value) in merged.iter_mut().filter(|it| !it.1.is_object() && !it.1.is_array()) {
            *value = self.settings.get(key).or(defaults.get(key)).cloned().unwrap_or_default();
        }
        let mut settings = Settings::deserialize(&merged)?;
        settings.validate()?;
        settings.api_key_env.clone_from(&today.settings.api_key_env);
        (settings.web, settings.mcp, settings.context.embeddings) = Default::default();
        let check = |command: &String| {
            let same = today.settings.check.iter().find(|it| it.command == *command).cloned();
            same.unwrap_or(CheckSettings { command: command.clone(), ..CheckSettings::default() })
        };
        settings.allow.clone_from(&self.allow);
        settings.remember_checks = false;
        settings.check = self.checks.iter().map(check).collect();
        // The first role that names a model with a mode decides its mode.
        let modes = self.models.iter().flat_map(|models| &models.modes).map(|(model, mode)| {
            ModelSettings { model: model.clone(), mode: Some(*mode), ..ModelSettings::default() }
        });
        let others = std::mem::take(&mut settings.roles);
        let others = others.all().map(|it| ModelSettings { mode: None, ..it.clone() });
        settings.roles.attempts = modes.chain(others).collect();
        Ok(Config { settings, is_offline: true, notices: Vec::new(), ..today.clone() })
    }

    /// Models with the names and the windows of the run's, which cannot be reached.
    pub fn stand_ins(&self, windows: &BTreeMap<String, u32>) -> Option<Models> {
        let model = |name: &String| -> Arc<dyn Model> {
            let window = windows.get(name).copied().unwrap_or(u32::MAX);
            Arc::new(StandIn { name: name.clone(), window })
        };
        Some(self.models.as_ref()?.roles.map(model))
    }
}

fn table(settings: &Settings) -> Result<Table> {
    Ok(serde_json::from_value(serde_json::to_value(settings)?)?)
}

struct StandIn {
    name: String,
    window: u32,
}

impl Model for StandIn {
    fn name(&self) -> &str {
        &self.name
    }

    fn facts(&self, _: &Reporter) -> Facts {
        Facts { window: self.window, ..Facts::default() }
    }

    fn reply(&self, _: &Reporter, _: &Request) -> Result<Reply> {
        bail!("a replay reaches no model")
    }
}
