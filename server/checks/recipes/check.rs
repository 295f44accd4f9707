//! Runs a recipe, and reads what it prints.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::compilation::Unit;
use super::invocation::Invocation;
use super::preprocessor::CompiledLines;
use super::recipe::{Format, Kind};
use super::{eslint, lines};
use crate::checks::check::{About, Check, Role, is_from};
use crate::checks::finding::Stage;
use crate::checks::report::{Obstacle, Report};
use crate::checks::runner;
use crate::project::{command, command_line, exists, from_root};
use crate::run::{Diagnostic, Severity};
use crate::shadow::{Command, Shadow, View};

pub struct RecipeCheck {
    about: About,
    invocation: Invocation,
    /// What a compiler is run on, one at a time.
    units: Vec<Unit>,
    compiled_lines: CompiledLines,
}

impl RecipeCheck {
    pub(super) fn new(
        invocation: Invocation,
        units: Vec<Unit>,
        compiled_lines: CompiledLines,
    ) -> Self {
        let recipe = invocation.recipe;
        let words = recipe.command.iter().filter(|word| !word.contains('{')).cloned();
        let shown = recipe.shown.as_deref().and_then(shlex::split);
        let inputs = match recipe.is_given_files() {
            true => invocation.files.clone(),
            // Not its folder, which may hold other projects that it does not check.
            false => invocation.marker.iter().cloned().collect(),
        };
        let about = About {
            tool: recipe.tool().to_owned(),
            command: command_line(
                &invocation.folder,
                &shown.unwrap_or_else(|| words.collect::<Vec<_>>()),
            ),
            role: if recipe.role == Kind::Tests { Role::Tests } else { Role::Fast },
            inputs,
            origin: invocation
                .marker
                .as_ref()
                .map_or("the language's default".to_owned(), |it| it.display().to_string()),
            ..About::default()
        };
        Self { about, invocation, units, compiled_lines }
    }

    fn run_once(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let Invocation { recipe, folder, .. } = &self.invocation;
        // A baseline lacks the files that an edit adds.
        let files: Vec<_> =
            self.invocation.files.iter().filter(|it| exists(view, it)).cloned().collect();
        let Some(command) = self.invocation.command(shadow, view, &recipe.command, &files) else {
            return Ok(Report::not_installed(self.invocation.remedy(view)));
        };
        if recipe.is_given_files() && files.is_empty() {
            return Ok(Report::empty());
        }
        let mut report;
        if recipe.output == Format::Status {
            (report, _) = runner::run(shadow, view, command, &[])?;
        } else {
            let output = shadow.run(view, &command)?;
            report = Report::new(view, &output);
            if recipe.output == Format::Eslint {
                eslint::read(view, folder, &output.stdout, &mut report);
            } else {
                lines::read(view, recipe, folder, &mut report);
                report.read.extend(self.files_read(shadow, view, files, &output.stdout)?);
                report
                    .findings
                    .retain(|it| !recipe.keeps_to_listed || report.read.contains(it.path()));
            }
        }
        let missing = recipe.lacks.as_ref().filter(|it| it.matches.is_match(&report.output));
        if let Some(missing) = missing.filter(|_| !report.succeeded) {
            report.may_lack_dependencies = true;
            let remedy = command_line(folder, missing.remedy.as_ref().unwrap_or(&missing.fetch));
            report.obstacle = Some(Obstacle::MissingDependencies { remedy });
        }
        Ok(report)
    }

    fn files_read(
        &self,
        shadow: &Shadow,
        view: &View,
        given: Vec<PathBuf>,
        printed: &str,
    ) -> Result<Vec<PathBuf>> {
        let Invocation { recipe, folder, .. } = &self.invocation;
        let Some(listed) = &recipe.listed else { return Ok(given) };
        let listing = self.invocation.command(shadow, view, &recipe.listing, &given);
        let listing = listing.map(|command| shadow.run(view, &command)).transpose()?;
        let names = listed.captures_iter(listing.as_ref().map_or(printed, |it| &it.stdout));
        let paths = names.map(|it| from_root(view, folder, &it["file"]));
        Ok(paths.filter(|path| path.is_relative()).collect())
    }

    /// Compiles each unit, and asks the preprocessor which files and lines that took in.
    fn compile(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let (recipe, mut all) = (self.invocation.recipe, Report::empty());
        for unit in self.units.iter().filter(|unit| exists(view, &unit.file)) {
            let words = match &unit.words {
                Ok(words) => words,
                Err(cause) => return Ok(Report::blocked(Obstacle::Broke(cause.clone()))),
            };
            let with = |options: Vec<&str>| Command {
                env: self.invocation.variables(),
                ..command(shadow, &unit.folder, words.iter().map(String::as_str).chain(options))
            };
            let options = recipe.command[1..].iter().map(String::as_str).collect();
            let mut report = Report::new(view, &shadow.run(view, &with(options))?);
            lines::read(view, recipe, &unit.folder, &mut report);
            let uses =
                report.findings.iter().filter_map(|it| lines::at_place_of_use(it, &unit.file));
            report.findings.extend(uses.collect::<Vec<_>>());
            match report.obstacle {
                Some(Obstacle::NotInstalled { .. }) if words[0] != recipe.program() => {
                    let cause = format!(
                        "compile_commands.json names `{}`, which is not installed",
                        words[0]
                    );
                    return Ok(Report::blocked(Obstacle::Broke(cause)));
                }
                Some(Obstacle::NotInstalled { .. }) => {
                    return Ok(Report::not_installed(self.invocation.remedy(view)));
                }
                Some(_) => return Ok(report),
                None => {}
            }
            let expanded = shadow.run(view, &with(vec!["-E", "-dD", "-dI"]))?;
            all.read.extend(self.compiled_lines.learn(view, &unit.folder, &expanded.stdout));
            all.succeeded &= report.succeeded;
            all.seconds += report.seconds + expanded.duration.as_secs_f64();
            all.output += &(report.output + "\n");
            // Every unit that includes a header repeats its findings.
            report.findings.retain(|new| !all.findings.iter().any(|it| it.is_same_as(new)));
            all.findings.extend(report.findings);
        }
        Ok(all)
    }
}

impl Check for RecipeCheck {
    fn about(&self) -> &About {
        &self.about
    }

    fn treats_files_alike(&self, _view: &View) -> bool {
        // One that lists what it read goes beyond its files, and one file can declare for another.
        self.invocation.recipe.is_given_files() && self.invocation.recipe.listed.is_none()
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        if self.units.is_empty() { self.run_once(shadow, view) } else { self.compile(shadow, view) }
    }

    fn rules_out(&self, diagnostic: &Diagnostic, report: &Report) -> bool {
        let (recipe, span) = (self.invocation.recipe, &diagnostic.span);
        // An editor adds hints of its own to a compiler's errors, and may word those differently.
        let is_shared = diagnostic.severity == Severity::Error || recipe.output == Format::Eslint;
        let mut in_file = report.findings.iter().filter(|it| it.path() == span.path);
        recipe.sources.iter().any(|source| is_from(diagnostic, &[source]))
            && is_shared
            && !report.stopped_before(Stage::Imports)
            && !in_file.any(|it| it.code().is_empty() || it.covers_line(span.start.line))
    }

    fn is_stateless(&self) -> bool {
        // A compiler's run also tells which lines the preprocessor leaves out.
        self.units.is_empty()
    }

    fn skipped_lines(&self, path: &Path, text: &str) -> Vec<RangeInclusive<usize>> {
        self.compiled_lines.left_out(path, text)
    }

    fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        self.invocation.command(shadow, view, &self.invocation.recipe.lacks.as_ref()?.fetch, &[])
    }
}
