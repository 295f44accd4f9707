//! A check that is the user's own shell command: the goal, or a `[[check]]`.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::check::{About, Check, Role};
use super::formats::located;
use super::report::{Obstacle, Report};
use super::runner::CommandLine;
use crate::config::{
    CheckSettings, Config, NetworkSetting, PROJECT_FILE, ensure_runnable, folders,
};
use crate::project::steps::Step;
use crate::run::Goal;
use crate::shadow::{Command, Network, Shadow, View};

pub struct ShellCheck {
    about: About,
    line: CommandLine,
    settings: CheckSettings,
}

impl ShellCheck {
    /// A goal that repeats a `[[check]]` has what that check was given.
    pub fn goal(view: &View, goal: &Goal, config: &Config) -> Self {
        let same = config.settings.check.iter().find(|check| check.command == goal.command);
        let plain = CheckSettings { command: goal.command.clone(), ..CheckSettings::default() };
        Self::new(view, same.unwrap_or(&plain), &goal.folder, Role::Goal)
    }

    pub fn configured(view: &View, settings: &CheckSettings) -> Self {
        Self::new(view, settings, Path::new(""), Role::Configured)
    }

    /// A few of the project's tests.
    pub fn some_tests(view: &View, goal: &Goal) -> Self {
        let settings = CheckSettings { command: goal.command.clone(), ..CheckSettings::default() };
        let mut check = Self::new(view, &settings, &goal.folder, Role::Tests);
        check.about.is_partial = true;
        check
    }

    fn new(view: &View, settings: &CheckSettings, folder: &Path, role: Role) -> Self {
        let about = About {
            tool: format!("`{}`", settings.command),
            command: settings.command.clone(),
            role,
            inputs: vec![PathBuf::from(folder)],
            origin: format!("a [[check]] in {PROJECT_FILE} or in your settings"),
            ..About::default()
        };
        Self {
            about,
            line: CommandLine::new(view, folder, &settings.command),
            settings: settings.clone(),
        }
    }

    fn execute(&self, shadow: &Shadow, view: &View, tests: Option<CommandLine>) -> Result<Report> {
        let folder = &self.line.folder;
        if let Err(cause) = ensure_runnable(&view.root().join(folder), &self.settings.command) {
            return Ok(Report::blocked(Obstacle::Unrunnable(cause.to_string())));
        }
        let command = Command {
            secret_env: self.settings.env.clone().into_iter().collect(),
            env_files: self.settings.env_files.clone(),
            network: match &self.settings.network {
                NetworkSetting::Switch(false) => Network::None,
                NetworkSetting::Switch(true) | NetworkSetting::Word(_) => Network::All,
                NetworkSetting::Ports(ports) => Network::Ports(ports.clone()),
            },
            ..tests.as_ref().map_or_else(
                || self.line.command(shadow, view),
                |it| it.script_command(shadow, view),
            )
        };
        let _turn = self.has_network().then(|| wait_for_turn(shadow)).transpose()?;
        let (mut report, output) =
            tests.as_ref().unwrap_or(&self.line).run(shadow, view, command)?;
        if self.about.role == Role::Configured && !report.succeeded && report.findings.is_empty() {
            report.require_whole(&output);
            report.findings = located::findings(view, folder, &self.about.command, &report.output);
            // Nothing says that these lines are all that it has to complain of.
            report.may_hide_failures |= report.tests.is_none();
        }
        Ok(report)
    }
}

impl Check for ShellCheck {
    fn about(&self) -> &About {
        &self.about
    }

    fn steps(&self, _view: &View) -> Vec<Step> {
        self.line.steps.clone()
    }

    fn has_network(&self) -> bool {
        self.settings.network != NetworkSetting::default()
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        self.execute(shadow, view, None)
    }

    fn run_tests_alone(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        self.execute(shadow, view, self.line.without_linters(&view.without_edits()))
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
