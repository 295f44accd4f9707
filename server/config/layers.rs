//! Lays the sources of settings over each other, and remembers where each value came from.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::agents::AGENT_PREFIX;
use super::checks::CheckSettings;
use super::files::read_settings;
use super::provider::drop_stale_credentials;
use super::root::PROJECT_FILE;
use super::settings::{Settings, Table, USER_ONLY_KEYS, parse};
use super::{folders, trust};
use crate::text::decode_settings;

const COMMAND_LINE: &str = "the command line";
const EDITOR: &str = "the editor's settings";
const ENVIRONMENT_KEYS: [(&str, &str); 2] =
    [("REIN_MODEL", "model"), ("REIN_BASE_URL", "base_url")];

/// What a front end adds to the files and the environment, by the settings' own keys.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub editor: Table,
    pub flags: Table,
}

/// The settings in force for one project.
#[derive(Debug, Clone)]
pub struct Config {
    pub root: PathBuf,
    pub settings: Settings,
    pub is_trusted: bool,
    /// The project's settings are ignored, and may name checks that would have run.
    pub ignores_project_checks: bool,
    /// No command gets past this machine, whatever the settings say.
    pub is_offline: bool,
    /// Nobody has asked for this work, so it gives way to other runs and has no network.
    pub is_background: bool,
    /// What was ignored, and why.
    pub notices: Vec<String>,
    /// For each top-level key that is set, the strongest source that sets it.
    pub origins: BTreeMap<String, String>,
}

impl Config {
    /// Whether a flag, or the variable that stands for it, set `key`.
    pub fn is_set_for_this_run(&self, key: &str) -> bool {
        let is_variable = |origin| ENVIRONMENT_KEYS.iter().any(|(variable, _)| variable == origin);
        self.origins.get(key).is_some_and(|origin| origin == COMMAND_LINE || is_variable(origin))
    }

    pub fn is_set_by_flag(&self, key: &str) -> bool {
        self.origins.get(key).is_some_and(|origin| origin == COMMAND_LINE)
    }

    pub fn is_set_outside_files(&self, key: &str) -> bool {
        self.is_set_for_this_run(key) || self.origins.get(key).is_some_and(|it| it == EDITOR)
    }

    pub fn load(root: &Path, overrides: &Overrides) -> Result<Self> {
        let project_text = read_settings(&root.join(PROJECT_FILE))?;
        let is_trusted = trust::is_trusted(root, project_text.as_deref())?;
        Self::with_project_text(root, overrides, project_text, is_trusted)
    }

    /// The settings that judge a change, from the project's file before and after it. The base's
    /// count, unless only the change's are trusted. The other file's commands run too, but with no
    /// network and no variables of their own.
    pub fn for_change(
        root: &Path,
        overrides: &Overrides,
        texts: [Option<String>; 2],
        trusts_base: bool,
    ) -> Result<Self> {
        let [base, changed] =
            texts.map(|it| it.map(|text| decode_settings(text.as_bytes())).transpose());
        let [base, changed] =
            [base, changed].map(|it| it.with_context(|| format!("cannot read {PROJECT_FILE}")));
        let (mut own, mut other) = (base?, changed?);
        let mut is_trusted = trusts_base || trust::is_trusted(root, own.as_deref())?;
        if !is_trusted && trust::is_trusted(root, other.as_deref())? {
            (own, other, is_trusted) = (other, own, true);
        }
        let commands = |text: &Option<String>| {
            let settings = toml::from_str::<Settings>(text.as_deref().unwrap_or_default());
            Vec::from_iter(settings.into_iter().flat_map(|it| it.check).map(|it| it.command))
        };
        let (known, mut added) = (commands(&own), commands(&other));
        added.retain(|it| !it.trim().is_empty() && !known.contains(it));
        let mut config = Self::with_project_text(root, overrides, own, is_trusted)?;
        let added =
            added.into_iter().map(|command| CheckSettings { command, ..CheckSettings::default() });
        config.settings.check.extend(added);
        Ok(config)
    }

    fn with_project_text(
        root: &Path,
        overrides: &Overrides,
        project_text: Option<String>,
        is_trusted: bool,
    ) -> Result<Self> {
        let user_file = folders::user_settings_file()?;
        let user = parse(&user_file, &read_settings(&user_file)?.unwrap_or_default())?;

        let mut notices = Vec::new();
        let project_file = root.join(PROJECT_FILE);
        let (mut project, mut ignores_project_checks) = (Table::new(), false);
        if let Some(text) = project_text {
            if is_trusted {
                project = parse(&project_file, &text)?;
                notices.extend(remove_endpoints(&mut project, &user));
            } else if !text.parse::<toml::Table>().is_ok_and(|table| table.is_empty()) {
                ignores_project_checks = trust::had_trusted_settings(root)?
                    || text.parse::<toml::Table>().map_or(true, |it| it.contains_key("check"));
                notices.push(format!(
                    "{PROJECT_FILE} is new or has changed, so it is ignored. Read it, then run `rein trust`."
                ));
            }
        }

        let mut layers = vec![
            (user_file.display().to_string(), user),
            (PROJECT_FILE.to_owned(), project),
            (EDITOR.to_owned(), overrides.editor.clone()),
        ];
        for (variable, key) in ENVIRONMENT_KEYS {
            let value = env::var(variable).ok().filter(|value| !value.is_empty());
            layers.extend(
                value.map(|it| (variable.into(), Table::from_iter([(key.into(), it.into())]))),
            );
        }
        layers.push((COMMAND_LINE.to_owned(), overrides.flags.clone()));

        let (mut merged, mut origins) = (Table::new(), BTreeMap::new());
        for (origin, mut layer) in layers {
            layer.retain(|_, value| !value.is_null());
            let settings = Settings::deserialize(&layer).map_err(Into::into);
            settings
                .and_then(|it| it.validate())
                .with_context(|| format!("bad value in {origin}"))?;
            drop_outranked_choices(&mut merged, &layer, &origin);
            origins.extend(layer.keys().map(|key| (key.clone(), origin.clone())));
            drop_stale_credentials(&mut merged, &layer);
            lay_over(&mut merged, layer);
            origins.retain(|key, _| merged.contains_key(key));
        }
        let settings = Settings::deserialize(&merged)?;
        Ok(Self {
            root: root.to_owned(),
            settings,
            is_trusted,
            ignores_project_checks,
            is_offline: false,
            is_background: false,
            notices,
            origins,
        })
    }
}

/// A model that the user names in a stronger layer replaces the agent of a weaker one, and the
/// contestants on the command line replace those in the settings.
fn drop_outranked_choices(lower: &mut Table, upper: &Table, origin: &str) {
    if upper.contains_key("model") && origin != PROJECT_FILE {
        lower.remove("agent");
    }
    if let Some(Value::Object(roles)) = lower.get_mut("roles")
        && origin == COMMAND_LINE
        && upper.contains_key("roles")
    {
        roles.remove("attempts");
    }
}

fn remove_endpoints(project: &mut Table, user: &Table) -> Vec<String> {
    let provider =
        |table: &Table| Some(table.get("model")?.as_str()?.split_once('/')?.0.to_owned());
    // Every other provider has an address of its own, so to choose one is to choose the endpoint.
    let moves_endpoint = provider(project).is_some_and(|it| {
        it != provider(user).as_deref().unwrap_or("openai-compatible")
            || format!("{it}/") == AGENT_PREFIX
    });
    let spends = project.get("prepare").is_some_and(|it| it == "model");
    let keys = USER_ONLY_KEYS.iter().copied().chain(moves_endpoint.then_some("model"));
    let keys = keys.chain(spends.then_some("prepare"));
    keys.filter(|key| project.remove(*key).is_some())
        .map(|key| {
            let what = match key {
                "journal_megabytes" => "which runs are kept",
                _ if key.starts_with("prepare") => "how much Rein spends in the background",
                "agent" | "agents" => "which agent runs",
                "allow" => "which flags you accept",
                _ => "the endpoint or the key",
            };
            format!(
                "`{key}` in {PROJECT_FILE} is ignored: a project cannot choose {what}. Set it in your own settings."
            )
        })
        .collect()
}

/// Tables merge key by key. Lists of tables and of restrictions add up, so that a project cannot
/// drop a user's hook or rule.
fn lay_over(lower: &mut Table, upper: Table) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Object(lower)), Value::Object(upper)) => lay_over(lower, upper),
            (Some(Value::Array(lower)), Value::Array(upper))
                if lower.iter().all(Value::is_object)
                    || matches!(&*key, "disabled" | "deny" | "ask") =>
            {
                lower.extend(upper);
            }
            (_, value) => _ = lower.insert(key, value),
        }
    }
}
