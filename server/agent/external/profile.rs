//! One agent's command and needs: what Rein knows of it, under the user's `[agents.NAME]` table.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;

use super::hosts::Hosts;
use super::known::{KNOWN, Known, Place};
use crate::config::{AgentSettings, Settings, folders};
use crate::platform;

const DEFAULT_STALL_SECONDS: u64 = 600;
/// The only files of an agent's that Rein reads, to find an address that the user has set there.
const SETTINGS_FILES: [&str; 4] =
    ["config.toml", "settings.json", "opencode.json", "opencode.jsonc"];

pub struct Profile {
    pub name: String,
    pub known: Option<&'static Known>,
    words: Vec<String>,
    own: AgentSettings,
}

impl Profile {
    pub fn new(settings: &Settings, name: &str) -> Result<Self> {
        let own = settings.agents.get(name).cloned().unwrap_or_default();
        let by_name = KNOWN.iter().find(|it| it.names.contains(&name));
        let words = match (&own.command, by_name) {
            (Some(command), _) => command.words()?,
            (None, Some(known)) => known.command.iter().map(|it| (*it).to_owned()).collect(),
            (None, None) => {
                let names = Vec::from_iter(KNOWN.iter().map(|it| it.names[0])).join(", ");
                bail!(
                    "there is no agent named `{name}`. Rein knows {names}; for another, add `[agents.{name}]` with its `command` to your own settings"
                )
            }
        };
        let program = Path::new(&words[0]).file_stem().unwrap_or_default();
        let known = by_name.or_else(|| KNOWN.iter().find(|it| program == it.command[0]));
        Hosts::default().with(&own.hosts).with_context(|| format!("[agents.{name}]"))?;
        Ok(Self { name: name.to_owned(), known, words, own })
    }

    /// The program, by its absolute path, and its arguments.
    pub fn argv(&self) -> Result<Vec<PathBuf>> {
        let mut argv =
            self.words.iter().map(|it| in_home(it.as_ref())).collect::<Result<Vec<_>>>()?;
        // A relative path would lead into the project, whose programs must not get the agent's login.
        argv[0] = which::which_global(&argv[0]).ok().filter(|it| it.is_absolute()).ok_or_else(|| {
            let (name, program) = (&self.name, &self.words[0]);
            match self.known.filter(|_| self.own.command.is_none()) {
                Some(known) => anyhow!(
                    "the agent {name} needs `{program}`, which is not on PATH. Install it with `npm install -g {}`",
                    known.npm_package
                ),
                None => anyhow!(
                    "the agent {name} needs `{program}`, which is not installed. Install it, or give its absolute path as `command` in `[agents.{name}]`"
                ),
            }
        })?;
        Ok(argv)
    }

    pub fn stall_timeout(&self) -> Duration {
        Duration::from_secs(self.own.stall_timeout.map_or(DEFAULT_STALL_SECONDS, u64::from))
    }

    pub fn login(&self) -> &'static str {
        self.known.map_or("sign in with the agent's own command", |it| it.login)
    }

    /// The secrets of Rein's environment that are the agent's own.
    pub fn keys(&self) -> Vec<(String, String)> {
        let known = self.known.iter().flat_map(|it| it.keys).copied();
        let names = known.chain(self.own.pass_env.iter().map(String::as_str));
        names.filter_map(|name| Some((name.to_owned(), env::var(name).ok()?))).collect()
    }

    /// The first is the folder that Rein knows, if it knows the agent.
    pub fn state_folders(&self) -> Result<Vec<PathBuf>> {
        let known = self.known.iter().map(|it| locate(&it.state));
        let all = known.chain(self.own.state.iter().map(|it| in_home(it)));
        let all = all.collect::<Result<Vec<_>>>()?;
        let guarded = [home()?, folders::user_settings_file()?, folders::state("trust")?];
        for folder in &all {
            let real = platform::real_path(folder);
            ensure!(
                !guarded.iter().any(|it| platform::real_path(it).starts_with(&real)),
                "{} contains more than the agent's own state; name a more specific folder in `[agents.{}]`",
                folder.display(),
                self.name
            );
        }
        Ok(all)
    }

    /// Its own settings that lie outside its state.
    pub fn settings_places(&self) -> Result<Vec<PathBuf>> {
        self.known.iter().flat_map(|it| it.readable).map(locate).collect()
    }

    pub fn readable(&self) -> Result<Vec<PathBuf>> {
        let known = self.settings_places()?.into_iter().map(Ok);
        known.chain(self.own.read.iter().map(|it| in_home(it))).collect()
    }

    /// Its vendor's hosts, those in Rein's settings, and any address that its own settings name.
    pub fn hosts(&self) -> Result<Hosts> {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?im)^[^#\n]*?base_?url"?\s*[:=]\s*["'](https?://[^"'\s]+)"#)
                .expect("a valid pattern")
        });
        let mut hosts = Hosts::default().with(&self.own.hosts)?;
        let Some(known) = self.known else { return Ok(hosts) };
        hosts = hosts.with(known.hosts)?;
        known.addresses.iter().flat_map(env::var).for_each(|it| hosts.add_address(&it));
        for folder in [locate(&known.state)?].into_iter().chain(self.settings_places()?) {
            for bytes in SETTINGS_FILES.iter().flat_map(|name| fs::read(folder.join(name))) {
                // A comma ends a value in JSON that is all on one line.
                let text = crate::text::decode(&bytes).replace(',', "\n");
                ADDRESS.captures_iter(&text).for_each(|it| hosts.add_address(&it[1]));
            }
        }
        Ok(hosts)
    }
}

fn locate(place: &Place) -> Result<PathBuf> {
    let moved = place.moved_by.and_then(|(variable, below)| {
        Some(PathBuf::from(env::var_os(variable)?).join(below)).filter(|it| it.is_absolute())
    });
    Ok(platform::normalize(&moved.unwrap_or(home()?.join(place.in_home))))
}

fn in_home(path: &Path) -> Result<PathBuf> {
    Ok(match path.strip_prefix("~") {
        Ok(rest) => home()?.join(rest),
        Err(_) => path.to_owned(),
    })
}

fn home() -> Result<PathBuf> {
    Ok(platform::real_path(&etcetera::home_dir()?))
}
