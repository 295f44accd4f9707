//! A line for the shell, run in the project's environment.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::wrapper::{self, NODE_PRELOAD, PYTEST_PLUGIN};
use crate::checks::report::{Obstacle, Report};
use crate::project::programs::{PYTHON, Purpose};
use crate::project::steps::{Step, steps};
use crate::project::{javascript, python, script};
use crate::shadow::{Command, Ending, Output, Shadow, View};

#[derive(Clone)]
pub struct CommandLine {
    pub folder: PathBuf,
    pub text: String,
    /// As the project had them before any edit.
    pub steps: Vec<Step>,
}

impl CommandLine {
    pub fn new(view: &View, folder: &Path, text: &str) -> Self {
        Self { folder: folder.to_owned(), text: text.to_owned(), steps: steps(view, folder, text) }
    }

    pub fn command(&self, shadow: &Shadow, view: &View) -> Command {
        let mut command = script(shadow, &self.folder, &self.reporting_text(), [""; 0]);
        command.env = python::Environment::find(view, &self.folder).variables();
        let has_word = |start: &str| {
            self.steps.iter().flat_map(|it| &it.words).any(|it| it.starts_with(start))
        };
        // Node refuses a second reporter that has no destination.
        if self.steps.iter().any(Step::runs_node_tests) && !has_word("--test-reporter") {
            let outer = env::var("NODE_OPTIONS").unwrap_or_default();
            command
                .env
                .push(("NODE_OPTIONS".into(), format!("{outer} --test-reporter=tap").into()));
        }
        command
    }

    /// As `command`, and with the programs of the package on PATH, as a script has them.
    pub fn script_command(&self, shadow: &Shadow, view: &View) -> Command {
        let mut command = self.command(shadow, view);
        let outer = python::Environment::find(view, &self.folder).search_path();
        let folders = javascript::program_folders(view, &self.folder)
            .into_iter()
            .chain(env::split_paths(&outer));
        command.env.push(("PATH".into(), env::join_paths(folders).unwrap_or(outer)));
        command
    }

    /// The line without its linters and formatters, where it has any beside its tests.
    pub fn without_linters(&self, view: &View) -> Option<Self> {
        let is_linter = |it: &&Step| {
            it.checker().is_some_and(|it| matches!(it.purpose, Purpose::Lint | Purpose::Format))
        };
        let (linters, rest): (Vec<_>, Vec<_>) = self.steps.iter().partition(is_linter);
        let is_plain = |it: &&Step| {
            it.folder == self.folder && !it.text.contains('$') && !it.words[0].ends_with("sh")
        };
        let text = Vec::from_iter(rest.iter().map(|it| it.text.as_str())).join(" && ");
        (!linters.is_empty() && !rest.is_empty() && rest.iter().all(is_plain))
            .then(|| Self::new(view, &self.folder, &text))
    }

    /// Runs what `command` made.
    pub fn run(&self, shadow: &Shadow, view: &View, command: Command) -> Result<(Report, Output)> {
        let helper = if self.starts_pytest_itself() { PYTEST_PLUGIN } else { NODE_PRELOAD };
        let (mut report, output) = wrapper::run(shadow, view, command, &[helper])?;
        if let Some(program) = missing_program(&report.output, output.ending) {
            let own = self.steps.iter().any(|it| {
                it.words[0] == program && it.checker().is_some_and(|it| it.extensions == PYTHON)
            });
            let remedy = match own {
                true => python::Environment::find(view, &self.folder).remedy(program),
                false => format!("install {program}, or correct the command"),
            };
            report.obstacle = Some(Obstacle::NotInstalled { remedy });
        }
        report.may_hide_failures = !report.succeeded && self.may_stop_short(&report);
        Ok((report, output))
    }

    /// The step that the line ends with, if the line spells it out.
    fn last_written_step(&self) -> Option<&Step> {
        self.steps.last().filter(|step| self.text.trim_end().ends_with(&step.text))
    }

    fn starts_pytest_itself(&self) -> bool {
        let hides_plugins = ["PYTHONPATH", "PYTEST_", " -I ", " -E ", "env "];
        self.steps.len() == 1
            && self
                .last_written_step()
                .is_some_and(|it| it.runs(&["pytest"]) && it.folder == self.folder)
            && !hides_plugins.iter().any(|it| self.text.contains(it))
    }

    /// The line, with the options that make a runner report which no variable can reach.
    fn reporting_text(&self) -> String {
        // Bun passes a script's further arguments on to it.
        let through_bun = || self.steps.last().filter(|_| self.text.starts_with("bun run "));
        let Some(step) = self.last_written_step().or_else(through_bun) else {
            return self.text.clone();
        };
        let has = |start: &str| step.words.iter().any(|word| word.starts_with(start));
        let options = match step.checker().map(|it| it.words) {
            Some(["go", "test"]) if !has("-json") && !has("-args") => " -json",
            Some(["ctest"]) if !has("--output-junit") => {
                r#" --output-junit "$REIN_RESULTS/ctest.xml""#
            }
            Some(["bun", "test"]) if !has("--reporter") => {
                r#" --reporter=junit "--reporter-outfile=$REIN_RESULTS/bun.xml""#
            }
            Some(["biome", _]) if !has("--reporter") => " --reporter=github",
            Some(["cargo", "test"]) if self.steps.len() == 1 => {
                let words = self.text.split(' ').filter(|it| !["-q", "--quiet"].contains(it));
                return words.collect::<Vec<_>>().join(" ");
            }
            _ => "",
        };
        format!("{}{options}", self.text.trim_end())
    }

    /// Whether a failure can have kept a part of the line from running.
    fn may_stop_short(&self, report: &Report) -> bool {
        let is_runner = |it: &Step| it.checker().is_some_and(|it| it.purpose == Purpose::Tests);
        let first = |is_it: &dyn Fn(&Step) -> bool| self.steps.iter().position(is_it);
        let reporting = match report.tests {
            Some(_) => first(&is_runner).or_else(|| first(&|it| it.text.contains("test"))),
            None => first(&|it| it.checker().is_some()),
        };
        let fails_fast =
            |it: &Step| it.runs(&["cargo", "test"]) && !it.text.contains("--no-fail-fast");
        reporting.is_some_and(|index| index + 1 < self.steps.len())
            || self.steps.iter().any(fails_fast)
    }
}

/// The program that a shell or make could not start. make and just exit with a code of their own.
fn missing_program(output: &str, ending: Ending) -> Option<&str> {
    static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^(\S*sh|make\S*): (line )?(\d+: )?(?<program>\S+): ((command )?not found|No such file or directory)$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut last_lines = output.lines().rev().take(4);
    let says_so = |line: &str| line.ends_with("Error 127") || line.ends_with("exit code 127");
    (ending == Ending::Exited(127) || last_lines.clone().any(says_so)).then_some(())?;
    last_lines.find_map(|line| Some(NOT_FOUND.captures(line)?.name("program")?.as_str()))
}
