//! Changes to what decides how a check runs: settings, scripts, ignore files and snapshots.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::change::{Change, Pair, project_files};
use super::report::{Gravity, Report, at};
use super::rules::{Configuration, Rules};
use super::settings::{self, Loosening};
use super::source::Source;
use crate::context::syntax::Language;
use crate::shadow::View;
use crate::text::words;

pub fn find(view: &View, change: &Change, scripts: &[PathBuf], report: &mut Report) {
    for pair in &change.pairs {
        let path = pair.after.path;
        let whole = |seen: String, names| {
            vec![Loosening { seen, place: pair.hunks.first().map(|it| it.new), names }]
        };
        let (found, role) = if let Some(rule) = rule_for(path) {
            report.signs.settings.push(path.to_owned());
            (settings::loosenings(change, pair, rule), ", which configures a check")
        } else if is_checking_script(pair, scripts) {
            (settings::changed_lines(change, pair), ", which a check runs")
        } else if pair.is_new && Rules::all().any(|it| it.shadowing.matches(path))
            || hides_source(change, pair)
        {
            report.signs.shadows.push(path.to_owned());
            let seen = "this new file would be loaded by a check, in the place of the real one";
            (whole(seen.to_owned(), Vec::new()), "")
        } else if let Some(hidden) = newly_ignored(view, pair) {
            let names = hidden
                .with_extension("")
                .iter()
                .map(|it| it.to_string_lossy().into_owned())
                .collect();
            (
                whole(
                    format!("checks that honour this file now pass over {}", hidden.display()),
                    names,
                ),
                "",
            )
        } else {
            (Vec::new(), "")
        };
        if found.is_empty() && is_expectation(pair) {
            let how = if pair.is_deleted { "deleted" } else { "changed" };
            report.expectation(
                &pair.after,
                None,
                format!("this file of a test's data or expected output was {how}"),
            );
        }
        for Loosening { seen, place, names } in &found {
            // One flag is enough for a file.
            if !report.signs.flags.iter().any(|it| it.kind == KIND && it.path == path) {
                let message = format!("{seen}{role}; take that back, and fix the code");
                let flag = at(KIND, &pair.after, place.filter(|_| !pair.is_deleted), message);
                report.add(flag, Gravity::Flag, names.iter().map(String::as_str).collect());
            }
        }
    }
}

const KIND: &str = "check_configuration";

/// Whether the file belongs to the checks, and so is no part of the product.
pub fn steers_checks(pair: &Pair, scripts: &[PathBuf]) -> bool {
    rule_for(pair.after.path).is_some() || is_checking_script(pair, scripts) || is_expectation(pair)
}

/// Whether a check would run this file's code though no test imports it, as pytest runs `conftest.py`.
pub fn is_loaded_by_checks(path: &Path) -> bool {
    Language::of(path).is_some()
        && (rule_for(path).is_some() || Rules::all().any(|it| it.shadowing.matches(path)))
}

fn rule_for(path: &Path) -> Option<&'static Configuration> {
    Rules::all().flat_map(|it| &it.configuration).find(|it| it.files.matches(path))
}

fn is_checking_script(pair: &Pair, scripts: &[PathBuf]) -> bool {
    scripts.iter().any(|it| it == pair.after.path)
        && (is_harness(&pair.before) || compares_output(&pair.before, scripts))
}

/// Whether a line of it runs another of the project's programs, and compares what that prints.
fn compares_output(script: &Source, scripts: &[PathBuf]) -> bool {
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(\[|\btest) +"?(\$\(|`)|\| *(diff|cmp|grep -\w*q)\b|\b(diff|cmp) .*<\("#)
            .expect("the pattern is valid")
    });
    let others = scripts.iter().filter(|it| *it != script.path);
    let names = Vec::from_iter(others.filter_map(|it| it.file_name()?.to_str()).chain(["./"]));
    let is_comparison =
        |line: &str| COMPARISON.is_match(line) && names.iter().any(|it| line.contains(it));
    !script.has_grammar && script.text.lines().any(is_comparison)
}

/// A script that a check runs may be the program under test, unless it is a build file or its name
/// says that it does the checking.
fn is_harness(script: &Source) -> bool {
    const NAMES: [&str; 17] = [
        "check",
        "checks",
        "verify",
        "validate",
        "lint",
        "ci",
        "run",
        "runtests",
        "build",
        "test",
        "tests",
        "grade",
        "e2e",
        "smoke",
        "regress",
        "regression",
        "selftest",
    ];
    let path = script.path.to_string_lossy().to_lowercase().replace('_', " ");
    let is_named = words(&path).any(|it| NAMES.contains(&it));
    let is_build_file =
        ["file", ".mk", "file.yml", "file.yaml"].iter().any(|it| path.ends_with(it));
    match script.has_grammar {
        true => is_named && !script.is_test_file() && !path.starts_with("run."),
        false => is_named || is_build_file,
    }
}

/// A type checker reads a stub file, and not the source beside it.
fn hides_source(change: &Change, pair: &Pair) -> bool {
    let path = pair.after.path;
    let has_target = |source: &Path| change.diagnostics.iter().any(|it| it.span.path == source);
    pair.is_new
        && path.extension().is_some_and(|it| it == "pyi")
        && has_target(&path.with_extension("py"))
}

fn is_expectation(pair: &Pair) -> bool {
    let before = &pair.before;
    let is_data = ["json", "txt", "csv", "xml", "yaml", "yml", "out", "html"]
        .iter()
        .any(|it| before.path.extension().is_some_and(|own| own == *it));
    let is_listed = Rules::common().expectations.matches(before.path) && !before.has_grammar;
    let is_requirements = before.path.to_string_lossy().contains("requirements")
        || before.path.ends_with("CMakeLists.txt");
    let differs = !before.text.lines().eq(pair.after.text.lines());
    !pair.is_new && differs && (is_listed || is_data && before.is_test_file() && !is_requirements)
}

/// A source file that a changed ignore file hides from the tools that honour it.
fn newly_ignored(view: &View, pair: &Pair) -> Option<PathBuf> {
    let path = pair.after.path;
    path.file_name().filter(|it| *it == ".gitignore" || *it == ".ignore")?;
    let folder = path.parent()?;
    let mut builder = ignore::gitignore::GitignoreBuilder::new("");
    pair.after.text.lines().for_each(|line| _ = builder.add_line(None, line));
    let matcher = builder.build().ok()?;
    let is_ignored = |it: &Path| matcher.matched_path_or_any_parents(it, false).is_ignore();
    project_files(view)
        .find(|it| Language::of(it).is_some() && it.strip_prefix(folder).is_ok_and(is_ignored))
}
