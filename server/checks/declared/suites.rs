//! Tells which command runs which tests: the same suite twice, or some tests not at all.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::checks::check::{About, Check, Role, SharedCheck};
use crate::checks::report::{Obstacle, Report};
use crate::context::syntax::Language;
use crate::project::programs::{C, JAVASCRIPT, Purpose, SELECTING_OPTIONS};
use crate::project::steps::Step;
use crate::project::{files_under, has_extension, is_test_suite_file, package_around};
use crate::shadow::{Shadow, View};

/// Whether `command` runs all that `suite` would. The project's own options are taken as right.
pub fn covers(view: &View, command: &dyn Check, suite: &dyn Check) -> bool {
    let (steps, wanted) = (command.steps(view), suite.steps(view));
    let stands_for = |step: &Step, wanted: &Step| {
        let ((paths, options), (wanted_paths, wanted_options)) =
            (step.arguments(view), wanted.arguments(view));
        let is_own_choice = command.about().is_declared
            && !options.iter().any(|it| SELECTING_OPTIONS.contains(it) || it.contains("::"));
        step.folder == wanted.folder
            && step.words[0] == wanted.words[0]
            && step.checker().map(|it| it.words) == wanted.checker().map(|it| it.words)
            && (options == wanted_options || (is_own_choice && !suite.about().is_declared))
            && (paths == wanted_paths
                || (wanted_paths.is_empty() && holds_all_tests(view, step, &paths)))
    };
    command.about().command == suite.about().command
        || (!wanted.is_empty()
            && wanted.iter().all(|wanted| steps.iter().any(|it| stands_for(it, wanted))))
}

/// Whether a runner that is given `paths` gets every file of tests in its folder.
pub fn holds_all_tests(view: &View, step: &Step, paths: &[PathBuf]) -> bool {
    let is_given = |file: &PathBuf| paths.iter().any(|path| file.starts_with(path));
    paths.is_empty()
        || step
            .checker()
            .is_some_and(|it| test_files(view, &step.folder, it.extensions).iter().all(is_given))
}

/// A check that cannot run, if a package of `files` has tests in their language that none of `checks` runs.
pub fn unfound_tests(
    view: &View,
    files: &[PathBuf],
    checks: &[SharedCheck],
) -> Option<SharedCheck> {
    // The user has said how the project is tested.
    if checks.iter().any(|it| matches!(it.about().role, Role::Goal | Role::Configured)) {
        return None;
    }
    let suites = checks.iter().filter(|it| it.about().role == Role::Tests);
    let suites: Vec<_> = suites.map(|it| it.steps(view)).collect();
    let is_tested = |file: &Path| {
        suites.iter().any(|steps| {
            let mut runners = steps
                .iter()
                .filter_map(Step::checker)
                .filter(|it| it.purpose == Purpose::Tests)
                .peekable();
            runners.peek().is_none() || runners.any(|it| has_extension(file, it.extensions))
        })
    };
    let example = files.iter().filter(|it| !is_tested(it)).find_map(|file| {
        let own = Language::of(file)?
            .description
            .extensions
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>();
        let family = [JAVASCRIPT, C].into_iter().find(|it| has_extension(file, it));
        test_files(view, &package_around(view, file), family.unwrap_or(&own)).into_iter().next()
    })?;
    let about = About {
        tool: "the project".to_owned(),
        command: "the project's tests".to_owned(),
        role: Role::Tests,
        inputs: vec![example],
        origin: "test file names".to_owned(),
        ..About::default()
    };
    Some(Arc::new(UnfoundTests(about)))
}

pub fn test_files(view: &View, folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut files = files_under(view, folder, extensions);
    files.retain(|it| is_test_suite_file(it.strip_prefix(folder).unwrap_or(it)));
    files
}

struct UnfoundTests(About);

impl Check for UnfoundTests {
    fn about(&self) -> &About {
        &self.0
    }

    fn run(&self, _shadow: &Shadow, _view: &View) -> Result<Report> {
        Ok(Report::blocked(Obstacle::NoCommand(self.0.inputs[0].clone())))
    }
}
