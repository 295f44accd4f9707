//! Compares the sets of tests that ran, and flags those that an edit took out of the run.

use crate::checks::{TestEnding, TestResult, TestRun};
use crate::run::Flag;
use crate::shadow::View;
use crate::verify::case::list;

pub fn flags(view: &View, before: Option<&TestRun>, after: &TestRun) -> Vec<Flag> {
    let changed = view.proposal().changes.into_iter().next().map(|it| it.path).unwrap_or_default();
    let flag = |kind: &str, tests: &[(&String, &TestResult)], message: String| Flag {
        kind: kind.to_owned(),
        path: tests.iter().find_map(|(_, it)| it.file.clone()).unwrap_or(changed.clone()),
        line: None,
        message,
    };
    if after.ended_early {
        let message = "the test run ended early, with exit code 0".to_owned();
        return vec![flag("early_exit", &[], message)];
    }
    let Some(before) = before else { return Vec::new() };
    let ran = || before.results.iter().filter(|(_, it)| it.ending != TestEnding::Skipped);
    let skipped: Vec<_> =
        ran().filter(|(id, _)| after.ending(id) == Some(TestEnding::Skipped)).collect();

    // A failure to load is judged as a failure, and a test that has moved or been renamed still runs.
    let is_unloaded = |id: &str| after.unloaded.keys().any(|file| id.starts_with(file));
    let mut gone: Vec<_> =
        ran().filter(|(id, _)| after.ending(id).is_none() && !is_unloaded(id)).collect();
    let was_unloaded = |id: &str| before.unloaded.keys().any(|file| id.starts_with(file));
    let is_new = |(id, it): &(&String, &TestResult)| {
        before.ending(id).is_none() && !was_unloaded(id) && it.ending != TestEnding::Skipped
    };
    let mut new: Vec<_> = after.results.iter().filter(is_new).map(|(id, _)| own_name(id)).collect();
    gone.retain(|(id, _)| {
        new.iter().position(|it| *it == own_name(id)).map(|it| new.remove(it)).is_none()
    });
    // Only a test that passed may change its name: a failing one could be swapped for any other.
    gone.retain(|(_, result)| result.ending == TestEnding::Failed || new.pop().is_none());

    let kinds = [("test_skipped", skipped, "now skipped"), ("test_removed", gone, "no longer run")];
    let kinds = kinds.into_iter().filter(|(_, tests, _)| !tests.is_empty());
    kinds
        .map(|(kind, tests, words)| {
            let ids: Vec<_> = tests.iter().map(|(id, _)| id).collect();
            flag(kind, &tests, format!("{words}: {}", list(&ids)))
        })
        .collect()
}

pub fn own_name(id: &str) -> &str {
    let start = id.split('[').next().unwrap_or(id).rfind("::").map_or(0, |index| index + 2);
    &id[start..]
}
