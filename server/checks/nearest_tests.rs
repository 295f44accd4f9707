//! The tests that lie nearest to a change, which are the likeliest to fail because of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::check::{Check, SharedCheck};
use super::one_test::Test;
use super::shell::ShellCheck;
use crate::context::syntax::Language;
use crate::project::{command_line, is_test_suite_file, package_around, skim};
use crate::run::Goal;
use crate::shadow::View;

/// A check for the part of `suite` that belongs to the first changed source which has tests.
pub fn nearest_tests(view: &View, suite: &dyn Check) -> Option<SharedCheck> {
    let changes = view.proposal().changes;
    let sources =
        changes.iter().filter(|it| it.after.is_some() && Language::of(&it.path).is_some());
    let goal = sources.into_iter().find_map(|it| match it.path.extension()? == "rs" {
        true => in_rust(view, suite, &it.path),
        false => Test::all_in(view, &test_file_of(view, &it.path)?).ok(),
    })?;
    Some(Arc::new(ShellCheck::some_tests(&view.without_edits(), &goal)))
}

/// The suite's own command with a filter, since any other choice of packages could build them anew.
fn in_rust(view: &View, suite: &dyn Check, path: &Path) -> Option<Goal> {
    let (about, stem) = (suite.about(), path.file_stem()?.to_str()?);
    let has_tests = about.tool.starts_with("cargo test") && skim(view, path).contains("test]");
    let words = match (stem, path.parent()?.file_name()?.to_str()?) {
        _ if !has_tests || about.is_declared => return None,
        ("lib" | "main", _) | (_, "tests") => return None,
        ("mod", module) | (module, _) => ["--tests".to_owned(), format!("{module}::")],
    };
    let command = format!("{} {}", about.command, command_line(Path::new(""), &words));
    Some(Goal { command, folder: PathBuf::new() })
}

/// The file itself, or the nearest whose name is its name with `test` or `spec` around it.
fn test_file_of(view: &View, path: &Path) -> Option<PathBuf> {
    let subject = |file: &Path| {
        let stem = file.file_stem()?.to_str()?.to_lowercase();
        let marks = ["tests", "test", "spec"];
        let bare = marks.iter().find_map(|it| stem.strip_prefix(it).or(stem.strip_suffix(it)));
        Some(bare.unwrap_or(&stem).trim_matches(['_', '-', '.']).to_owned())
    };
    let (wanted, mut files) = (subject(path)?, view.files(&package_around(view, path)));
    files.retain(|it| {
        subject(it).as_ref() == Some(&wanted)
            && Language::of(it).is_some()
            && is_test_suite_file(it)
    });
    let shared_folders = |it: &PathBuf| it.iter().zip(path).take_while(|it| it.0 == it.1).count();
    files.into_iter().max_by_key(shared_folders)
}
