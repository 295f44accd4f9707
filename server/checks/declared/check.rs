//! Runs one of the project's own commands.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::checks::check::{About, Check, Role};
use crate::checks::finding::Stage;
use crate::checks::formats::located;
use crate::checks::report::{Obstacle, Report, last_words};
use crate::checks::runner::CommandLine;
use crate::platform::has_extension;
use crate::project::declared::{Declared, Job};
use crate::project::programs::{Purpose, is_unsafe};
use crate::project::steps::Step;
use crate::project::{command_line, javascript};
use crate::shadow::{Shadow, View};

/// Under CI a test runner neither waits for changes nor writes snapshots.
const SCRIPT_VARIABLES: [(&str, &str); 2] = [("CI", "true"), ("NO_COLOR", "1")];

pub struct DeclaredCheck {
    pub about: About,
    pub line: CommandLine,
    /// The packages that it uses through their built output, each with the line that builds it.
    pub builds: Vec<(PathBuf, String)>,
    is_script: bool,
}

impl DeclaredCheck {
    /// `text` is the whole of `command`, or one of its steps.
    pub fn new(view: &View, command: &Declared, folder: &Path, text: &str, role: Role) -> Self {
        let line = CommandLine::new(view, folder, text);
        let checker = line.steps.last().and_then(Step::checker);
        let is_named_by_program = text != command.line || command.file.ends_with("CMakeLists.txt");
        let about = About {
            is_partial: false,
            tool: checker
                .filter(|_| is_named_by_program)
                .map_or(text.to_owned(), |it| it.words.join(" ")),
            command: command_line(folder, &[]) + text,
            role,
            inputs: vec![command.file.clone()],
            is_optional: command.job == Job::Automation,
            is_declared: true,
            origin: match text == command.line || command.job == Job::Automation {
                true => command.file.display().to_string(),
                false => format!("`{}` in {}", command.line, command.file.display()),
            },
        };
        Self { about, line, builds: Vec::new(), is_script: command.is_script() }
    }

    /// The command of a built-in check, so that builds can come before it.
    pub fn in_place_of(view: &View, folder: &Path, check: &dyn Check) -> Self {
        let about = About { is_declared: true, ..check.about().clone() };
        let text = about.command.strip_prefix(&command_line(folder, &[])).unwrap_or(&about.command);
        Self {
            line: CommandLine::new(view, folder, text),
            about,
            builds: Vec::new(),
            is_script: true,
        }
    }

    /// Adds arguments that are not shown.
    pub fn append(&mut self, arguments: impl Iterator<Item = String>) {
        let arguments = command_line(Path::new(""), &Vec::from_iter(arguments));
        self.about.inputs.push(arguments.clone().into());
        self.line.text = format!("{} {arguments}", self.line.text);
    }

    fn execute(&self, shadow: &Shadow, view: &View, mut line: CommandLine) -> Result<Report> {
        if let Some(step) = self.line.steps.iter().find(|it| is_unsafe(&it.words)) {
            let cause = format!(
                "its step `{}` may install or publish; name the rest with --check, or as a [[check]]",
                step.text
            );
            return Ok(Report::blocked(Obstacle::Unrunnable(cause)));
        }
        let folder = &self.line.folder;
        let root = PathBuf::from_iter(folder.iter().map(|_| ".."));
        let build = |(package, text): &(PathBuf, String)| {
            format!("({}{text}) && ", command_line(&root.join(package), &[]))
        };
        line.text = self.builds.iter().map(build).collect::<String>() + &line.text;
        let mut command = line.script_command(shadow, view);
        if self.is_script {
            command.env.extend(SCRIPT_VARIABLES.map(|(name, value)| (name.into(), value.into())));
        }
        let (mut report, output) = line.run(shadow, view, command)?;
        if report.succeeded {
            return Ok(report);
        }
        if self.is_script && javascript::lacks_dependencies(view, folder) {
            let words = [javascript::package_manager(view, folder), "install"].map(str::to_owned);
            report.obstacle =
                Some(Obstacle::MissingDependencies { remedy: command_line(folder, &words) });
        } else if self.about.role != Role::Tests {
            report.require_whole(&output);
            self.read_findings(view, &mut report);
        }
        Ok(report)
    }

    fn read_findings(&self, view: &View, report: &mut Report) {
        if report.findings.is_empty() {
            report.findings =
                located::findings(view, &self.line.folder, &self.about.tool, &report.output);
        }
        let purposes =
            Vec::from_iter(self.line.steps.iter().filter_map(|it| Some(it.checker()?.purpose)));
        // With no error, it is the warnings that the project refuses.
        let has_error = report.first_error().is_some();
        for finding in &mut report.findings {
            finding.is_required |= !has_error;
            // An error of rustc's own keeps Clippy from reporting its lints.
            let is_rustcs =
                finding.code().starts_with("E0") && has_extension(finding.path(), &["rs"]);
            if (purposes == [Purpose::Types] || is_rustcs) && finding.is_error() {
                finding.stage = Stage::Types;
            }
        }
        // Only of a program that Rein knows are the findings sure to be all that it objects to.
        report.may_hide_failures |= purposes.is_empty() || report.findings.is_empty();
        if self.about.role == Role::Fast && report.findings.is_empty() {
            report.obstacle.get_or_insert(Obstacle::Fails(last_words(&report.output)));
        }
    }
}

impl Check for DeclaredCheck {
    fn about(&self) -> &About {
        &self.about
    }

    fn steps(&self, _view: &View) -> Vec<Step> {
        self.line.steps.clone()
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        self.execute(shadow, view, self.line.clone())
    }

    fn run_tests_alone(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let tests = self.line.without_linters(&view.without_edits());
        self.execute(shadow, view, tests.unwrap_or_else(|| self.line.clone()))
    }
}
