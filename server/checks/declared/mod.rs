//! Adds the project's own commands to the checks that the toolchains have chosen.
//!
//! Invariant: no step that may deploy, publish or install is run, and no step is run twice.

mod builds;
mod check;
mod suites;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::check::DeclaredCheck;
pub use self::suites::{covers, unfound_tests};
use super::check::{Role, SharedCheck};
use super::recipes::with_includers;
use crate::context::syntax::Language;
use crate::project::declared::{self, Declared, Job};
use crate::project::programs::{self, C, JAVASCRIPT, Purpose, WIDENING_OPTIONS};
use crate::project::steps::Step;
use crate::project::{Project, argument, has_extension, javascript, python};
use crate::sort::Sort;

/// Each may take long, and none is needed for a verdict.
const MAX_AUTOMATED: usize = 6;

/// These read what tsc reads, and the components that it cannot.
const COMPONENT_CHECKERS: &[&str] = &["vue-tsc", "svelte-check", "astro"];

/// In the name of a script that CI runs, these show that it checks something.
const CHECKING_WORDS: &[&str] = &["check", "lint", "test", "validate", "verify"];

/// `files` are the changed ones, with the manifests of their dependents. `fixed` run in any case.
pub fn add(
    project: &Project,
    files: &[PathBuf],
    fixed: &[SharedCheck],
    checks: &mut Vec<SharedCheck>,
) {
    let (view, mut commands) = (&project.view, Vec::<(Declared, Vec<&PathBuf>)>::new());
    for folder in BTreeSet::from_iter(files.iter().filter_map(|it| it.parent())) {
        let inside = || files.iter().filter(|it| it.parent() == Some(folder));
        for command in declared::around(view, folder) {
            match commands
                .iter_mut()
                .find(|(it, _)| it.file == command.file && it.line == command.line)
            {
                Some((_, files)) => files.extend(inside()),
                None => commands.push((command, inside().collect())),
            }
        }
    }
    commands.stable_sort_by_key(|(it, _)| it.job != Job::Test);
    commands.extend(
        declared::automated(view, project.automation()).map(|it| (it, files.iter().collect())),
    );

    let built_in = fixed.iter().chain(&*checks).filter(|it| is_built_in(it)).cloned().collect();
    let mut chooser = Chooser { project, changed: files, built_in, chosen: Vec::new() };
    commands.iter().for_each(|(command, files)| chooser.consider(command, files));
    builds::put_first(project, files, &mut chooser.chosen, checks);
    checks.retain(|check| !chooser.replaces(check));
    // A suite of the project's own comes first, since it may make a built-in one needless.
    checks.splice(..0, chooser.chosen.into_iter().map(|it| Arc::new(it) as SharedCheck));
}

fn is_built_in(check: &SharedCheck) -> bool {
    matches!(check.about().role, Role::Fast | Role::Tests) && !check.about().is_declared
}

struct Chooser<'a> {
    project: &'a Project,
    changed: &'a [PathBuf],
    built_in: Vec<SharedCheck>,
    chosen: Vec<DeclaredCheck>,
}

impl Chooser<'_> {
    fn consider(&mut self, command: &Declared, files: &[&PathBuf]) {
        let steps = &command.steps;
        let any = |is_so: fn(&[String]) -> bool| steps.iter().any(|it| is_so(&it.words));
        let is_known = !steps.is_empty()
            && steps.iter().all(|it| it.checker().is_some() && !it.text.contains('$'));
        let tests = steps.iter().filter(|it| has_purpose(it, Purpose::Tests));
        // Steps that run alone can fail alone, and need not repeat what a built-in check does.
        let is_taken_apart = match command.job {
            Job::Build | Job::Automation => true,
            _ if any(programs::is_unsafe) => true,
            Job::Test if tests.clone().count() == 0 => false,
            Job::Check if any(programs::rewrites) => true,
            Job::Test | Job::Check => {
                is_known && tests.clone().all(|it| self.is_built_in(command, it))
            }
        };
        if is_taken_apart {
            steps.iter().for_each(|step| self.consider_step(command, step, files));
            // A step that cannot run alone runs with the whole, or else the verdict says that it did not.
            let has_checker = steps.iter().any(|it| it.checker().is_some());
            let is_dropped = |step: &Step| match step.checker() {
                Some(_) => step.text.contains('$'),
                None if programs::is_unsafe(&step.words) || programs::rewrites(&step.words) => {
                    false
                }
                None if command.is_unsafe() => !has_checker || is_named_as_check(step),
                None => step.text.contains('$'),
            };
            let is_lost =
                matches!(command.job, Job::Test | Job::Check) && steps.iter().any(is_dropped);
            if is_lost && files.iter().any(|file| may_read(command, file)) {
                self.add_whole(command);
            }
        } else if files.iter().any(|file| may_read(command, file))
            && (steps.is_empty() || !steps.iter().all(|it| self.runs(it)))
        {
            self.add_whole(command);
        }
    }

    fn add_whole(&mut self, command: &Declared) {
        let steps = &command.steps;
        // By make's custom, `check` runs the tests.
        let is_opaque_target = command.line.starts_with("make ")
            && command.line.ends_with(" check")
            && steps.iter().all(|it| it.checker().is_none());
        let is_test = command.job == Job::Test
            || is_opaque_target
            || steps.iter().any(|it| has_purpose(it, Purpose::Tests));
        let role = match steps.iter().any(|it| self.is_fast(it)) {
            _ if is_test => Role::Tests,
            true => Role::Fast,
            false => Role::Lint,
        };
        let mut check =
            DeclaredCheck::new(&self.project.view, command, &command.folder, &command.line, role);
        // Many a makefile does not know which sources include a header, and would test a stale program.
        if command.line.starts_with("make ") && self.changed.iter().any(|it| has_extension(it, C)) {
            let stale = with_includers(&self.project.view, self.changed).into_iter();
            check.append(stale.map(|it| format!("--what-if={}", argument(&command.folder, &it))));
        }
        self.chosen.push(check);
    }

    fn consider_step(&mut self, command: &Declared, step: &Step, files: &[&PathBuf]) {
        let (view, is_automated) = (&self.project.view, command.job == Job::Automation);
        let mut files: Vec<_> = files.iter().filter(|file| step_may_read(step, file)).collect();
        // A checker takes whatever file it is given for a source.
        if let Some(checker) = step.checker().filter(|_| command.takes_files) {
            files.retain(|it| has_extension(it, checker.extensions));
        }
        let is_wanted = match step.checker() {
            Some(_) if command.job == Job::Build => COMPONENT_CHECKERS.contains(&&*step.words[0]),
            Some(checker) if is_automated && checker.purpose == Purpose::Tests => {
                let mut suites = self
                    .built_in
                    .iter()
                    .map(|it| it.about())
                    .chain(self.chosen.iter().map(|it| &it.about));
                let is_first = !self.chosen_steps().any(|it| it.runs(checker.words));
                !suites.any(|it| it.role == Role::Tests) || (is_first && self.widens(step))
            }
            Some(checker) => {
                !is_automated
                    || !self
                        .chosen_steps()
                        .any(|it| it.folder == step.folder && it.runs(checker.words))
            }
            None if is_automated => self.is_checking_script(step, command),
            // Only a step that rewrites the sources kept this command from running whole.
            None => {
                command.job == Job::Check
                    && !command.is_unsafe()
                    && !programs::rewrites(&step.words)
            }
        };
        let has_room = !is_automated
            || self.chosen.iter().filter(|it| it.about.is_optional).count() < MAX_AUTOMATED;
        if !is_wanted
            || !has_room
            || files.is_empty()
            || step.text.contains('$')
            || self.runs(step)
            || self.is_built_in(command, step)
        {
            return;
        }
        let role = match step.checker() {
            Some(checker) if checker.purpose == Purpose::Tests => Role::Tests,
            Some(_) if !is_automated && self.is_fast(step) => Role::Fast,
            _ => Role::Lint,
        };
        let mut line = step.bare_line(view);
        if command.is_script() && javascript::uses_plug_and_play(view, &step.folder) {
            line = format!("yarn run {line}");
        }
        let mut check = DeclaredCheck::new(view, command, &step.folder, &line, role);
        if command.takes_files {
            check.append(files.iter().map(|it| argument(&step.folder, it)));
        }
        self.chosen.push(check);
    }

    /// Whether a step of CI runs a script of the project's that is named as a check.
    fn is_checking_script(&self, step: &Step, command: &Declared) -> bool {
        let view = &self.project.view;
        let written = step.text.split_whitespace().take(2).map(|it| step.folder.join(it));
        let script = written.into_iter().find(|it| view.had_file(it));
        let name =
            script.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        CHECKING_WORDS.iter().any(|word| name.contains(word))
            && !command
                .steps
                .iter()
                .any(|it| programs::is_unsafe(&it.words) || programs::rewrites(&it.words))
            && command.steps.iter().all(|it| it.checker().is_none())
    }

    /// Whether it runs tests that its runner leaves out by default.
    fn widens(&self, step: &Step) -> bool {
        let options = step.arguments(&self.project.view).1;
        has_purpose(step, Purpose::Tests)
            && options.iter().any(|it| WIDENING_OPTIONS.iter().any(|start| it.starts_with(start)))
    }

    fn chosen_steps(&self) -> impl Iterator<Item = &Step> {
        self.chosen.iter().flat_map(|check| &check.line.steps)
    }

    fn runs(&self, step: &Step) -> bool {
        let view = &self.project.view;
        self.chosen_steps().any(|it| {
            it.folder == step.folder
                && it.words[0] == step.words[0]
                && it.checker().map(|it| it.words) == step.checker().map(|it| it.words)
                && it.arguments(view) == step.arguments(view)
        })
    }

    /// Whether it finds the kind of problem that a fix starts from, where no built-in check does.
    fn is_fast(&self, step: &Step) -> bool {
        let finds_targets = step.checker().is_some_and(|it| match it.purpose {
            Purpose::Types => true,
            Purpose::Lint => it.extensions == JAVASCRIPT,
            Purpose::Tests | Purpose::Format => false,
        });
        finds_targets && self.same_tool(step).is_none()
    }

    fn same_tool(&self, step: &Step) -> Option<&SharedCheck> {
        let checker = step.checker().filter(|it| it.purpose != Purpose::Format)?;
        let name = checker.words.join(" ");
        self.built_in.iter().find(|check| {
            let tool = &check.about().tool;
            *tool == name
                || tool == checker.words[0]
                || (name == "cargo check" && tool == "cargo clippy")
        })
    }

    /// Whether a built-in check does what the step does.
    fn is_built_in(&self, command: &Declared, step: &Step) -> bool {
        let (view, Some(check)) = (&self.project.view, self.same_tool(step)) else { return false };
        let (paths, options) = step.arguments(view);
        // CI builds the same code in many ways, which is more than one change is worth.
        let is_matrix = command.job == Job::Automation
            && ["cargo", "go"].contains(&&*step.words[0])
            && !self.widens(step);
        let is_plain = options.is_empty()
            && step.assignments().is_empty()
            && (check.about().role != Role::Tests || suites::holds_all_tests(view, step, &paths));
        let is_installed =
            || python::Environment::find(view, &step.folder).locate(&step.words[0]).is_some();
        is_matrix
            || (is_plain
                && (!check.about().is_optional || command.job == Job::Automation || is_installed()))
    }

    fn replaces(&self, check: &SharedCheck) -> bool {
        let mut checkers = self
            .chosen_steps()
            .filter(|it| COMPONENT_CHECKERS.contains(&&*it.words[0]) && it.checker().is_some());
        check.about().tool == "tsc"
            && checkers
                .any(|step| check.about().inputs.iter().all(|it| it.parent() == Some(&step.folder)))
    }
}

fn is_named_as_check(step: &Step) -> bool {
    step.words.iter().take(2).any(|it| CHECKING_WORDS.iter().any(|word| it.contains(word)))
}

fn has_purpose(step: &Step, purpose: Purpose) -> bool {
    step.checker().is_some_and(|it| it.purpose == purpose)
}

fn may_read(command: &Declared, file: &Path) -> bool {
    let mut known = command.steps.iter().filter(|it| it.checker().is_some()).peekable();
    match known.peek() {
        _ if command.is_script()
            && (has_extension(file, JAVASCRIPT) || Language::of(file).is_none()) =>
        {
            true
        }
        None => !command.is_script(),
        Some(_) => known.any(|step| step_may_read(step, file)),
    }
}

/// Data and settings can break a type check or a test too.
fn step_may_read(step: &Step, file: &Path) -> bool {
    file.starts_with(&step.folder)
        && step.checker().is_none_or(|checker| {
            let reads_data = matches!(checker.purpose, Purpose::Tests | Purpose::Types);
            has_extension(file, checker.extensions) || (reads_data && Language::of(file).is_none())
        })
}
