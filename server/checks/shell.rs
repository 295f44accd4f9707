//! A check that is the user's own shell command: the goal, or a `[[check]]`.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use regex::Regex;

use super::check::{About, Check, Role};
use super::located;
use super::report::{Obstacle, Report};
use crate::config::{CheckSettings, Config, NetworkSetting, ensure_runnable, folders};
use crate::project::{python, script};
use crate::run::Goal;
use crate::shadow::{Command, Ending, Network, Shadow, View};

pub struct ShellCheck {
    about: About,
    folder: PathBuf,
    settings: CheckSettings,
}

impl ShellCheck {
    /// A goal that repeats a `[[check]]` has what that check was given.
    pub fn goal(goal: &Goal, config: &Config) -> Self {
        let same = config.settings.check.iter().find(|check| check.command == goal.command);
        let plain = CheckSettings { command: goal.command.clone(), ..CheckSettings::default() };
        Self::new(same.unwrap_or(&plain), &goal.folder, Role::Goal)
    }

    pub fn configured(settings: &CheckSettings) -> Self {
        Self::new(settings, Path::new(""), Role::Configured)
    }

    fn new(settings: &CheckSettings, folder: &Path, role: Role) -> Self {
        let (tool, command) = (format!("`{}`", settings.command), settings.command.clone());
        let about = About { tool, command, role, inputs: vec![folder.into()], is_optional: false };
        Self { about, folder: folder.to_owned(), settings: settings.clone() }
    }

    fn command(&self, shadow: &Shadow, view: &View) -> Command {
        let mut env = python::Environment::find(view, &self.folder).variables();
        // Should the command run pytest, this makes it say why each test was skipped.
        let options = std::env::var("PYTEST_ADDOPTS").unwrap_or_default();
        env.push(("PYTEST_ADDOPTS".into(), format!("-rfEs {options}").into()));
        Command {
            env,
            secret_env: self.settings.env.clone().into_iter().collect(),
            env_files: self.settings.env_files.clone(),
            network: match &self.settings.network {
                NetworkSetting::Switch(false) => Network::None,
                NetworkSetting::Switch(true) | NetworkSetting::Word(_) => Network::All,
                NetworkSetting::Ports(ports) => Network::Ports(ports.clone()),
            },
            ..script(shadow, &self.folder, &self.settings.command, [""; 0])
        }
    }
}

impl Check for ShellCheck {
    fn about(&self) -> &About {
        &self.about
    }

    fn has_network(&self) -> bool {
        self.settings.network != NetworkSetting::default()
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        if let Err(cause) = ensure_runnable(&view.root().join(&self.folder), &self.settings.command)
        {
            return Ok(Report::blocked(Obstacle::Unrunnable(cause.to_string())));
        }
        let command = self.command(shadow, view);
        let _turn = self.has_network().then(|| wait_for_turn(shadow)).transpose()?;
        let output = shadow.run(view, &command)?;
        let has_findings =
            self.about.role == Role::Configured && output.ending != Ending::Exited(0);
        let mut report = if has_findings {
            Report::new(view, &output)
        } else {
            Report::by_exit_code(view, &output)
        };
        let last_words = output.stderr.lines().next_back().unwrap_or_default();
        let is_from_shell = last_words.starts_with("sh: ") && last_words.contains("not found");
        if output.ending == Ending::Exited(127) && is_from_shell {
            let remedy = format!("correct the command, or install it ({last_words})");
            report.obstacle = Some(Obstacle::NotInstalled { remedy });
        }
        if has_findings {
            report.findings =
                located::findings(view, &self.folder, &self.about.command, &report.output);
        }
        report.caveat = skips_in(&report.output);
        Ok(report)
    }
}

/// A check with a network has real effects, so only one runs at a time, across all of Rein's runs.
fn wait_for_turn(shadow: &Shadow) -> Result<File> {
    let path = folders::cache("checks")?.join("network.lock");
    let file = File::create(&path).with_context(|| format!("cannot open {}", path.display()))?;
    for attempt in 0.. {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(TryLockError::WouldBlock) if attempt == 0 => {
                shadow.reporter.status("Waiting for another run's check that uses the network");
            }
            Err(TryLockError::WouldBlock) => {
                shadow
                    .reporter
                    .wait(async { tokio::time::sleep(Duration::from_millis(50)).await })?;
            }
        }
    }
    Ok(file)
}

/// The skips that the summaries of pytest, unittest, libtest and their like admit to.
pub(super) fn skips_in(output: &str) -> Option<String> {
    static SKIPS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(\d+) (?:skipped|ignored)\b|\bskipped=(\d+)").expect("the pattern is valid")
    });
    let counts = SKIPS.captures_iter(output).filter_map(|it| it.extract::<1>().1[0].parse().ok());
    let skips = counts.fold(0, usize::saturating_add);
    (skips > 0).then(|| format!("{skips} skipped"))
}
