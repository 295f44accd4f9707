//! `add_test`: looks for a new test that fails without the fix and passes with it.
//!
//! Invariant: both results come from runs of the tests. The model's word counts for nothing.

use super::commands;
use super::test_results::{load_failure, own_name, results};
use crate::checks::{Role, TestEnding};
use crate::text::words;
use crate::verdict::change::{Change, ChangedFile};
use crate::verdict::facts::{CheckFacts, Facts, Need, Version};
use crate::verdict::language::LanguageRules;
use crate::verdict::reason::{Doubt, NewTests, Observation, Reason, WithoutFix};
use crate::verdict::wording::model;

pub fn judge(facts: &Facts) -> Result<Reason, Need> {
    let mut tests = Vec::new();
    for check in facts.with_role(Role::Tests).filter(|_| !facts.change.without_fix().is_empty()) {
        tests.extend(new_tests(facts, check)?);
    }
    let best = tests.iter().map(|(_, it)| *it).min().map(|without_fix| {
        let ids = tests.iter().filter(|(_, it)| *it == without_fix).map(|(id, _)| id.clone());
        NewTests { ids: ids.collect(), without_fix }
    });
    Ok(match best {
        Some(it) if it.without_fix <= WithoutFix::CannotRun => {
            Observation::RegressionTest(it).into()
        }
        best => Doubt::NoRegressionTest(best).into(),
    })
}

/// The new tests that pass with the fix, and what becomes of each without it.
fn new_tests(facts: &Facts, check: &CheckFacts) -> Result<Vec<(String, WithoutFix)>, Need> {
    let after = results(check.report(Version::After)?);
    let before = results(check.report(Version::Before)?);
    let added: Vec<_> = facts.change.files.iter().flat_map(ChangedFile::added_tests).collect();
    // An old test that could not be loaded has no result from before either.
    let is_new = |id: &&String| {
        let is_added = words(own_name(id)).next().is_some_and(|name| added.contains(&name));
        before.ending(id).is_none() && (is_added || load_failure(&before, id).is_none())
    };
    let new: Vec<_> = after.with(TestEnding::Passed).map(|(id, _)| id).filter(is_new).collect();
    if new.is_empty() {
        return Ok(Vec::new());
    }
    let run = results(check.report(Version::WithoutFix)?);
    let targets = facts.targets().cloned().collect();
    let problem = model::report(&commands::problems(facts, targets, Version::Before)?);
    let shows_the_bug = |detail: &str| {
        !missing_names(detail).any(|it| !has_word(&problem, it) && fix_adds(&facts.change, it))
    };
    let outcome = |id: &String| match (run.results.get(id), load_failure(&run, id)) {
        (Some(result), _) => match result.ending {
            TestEnding::Passed => WithoutFix::Passes,
            TestEnding::Failed if shows_the_bug(&result.detail) => WithoutFix::Fails,
            _ => WithoutFix::ShowsNothing,
        },
        (None, Some(("", _))) if !before.unloaded.contains_key("") => WithoutFix::ShowsNothing,
        (None, Some((_, detail))) if shows_the_bug(detail) => WithoutFix::CannotRun,
        (None, _) => WithoutFix::ShowsNothing,
    };
    Ok(new.into_iter().map(|id| (id.clone(), outcome(id))).collect())
}

/// The names that a test's failure says do not exist. Of a dotted name, the last part.
fn missing_names(detail: &str) -> impl Iterator<Item = &str> {
    let markers = LanguageRules::all().flat_map(|rules| &rules.missing_name_markers);
    markers.flat_map(|marker| detail.split(marker).skip(1)).filter_map(|rest| {
        let dotted = rest.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).next()?;
        words(dotted).last()
    })
}

/// Whether `name` is new in a part of the change that is not test code.
fn fix_adds(change: &Change, name: &str) -> bool {
    change.files.iter().any(|file| {
        let is_test_code = (change.without_fix().iter())
            .any(|it| it.path == file.path && it.after.as_ref() == Some(&file.after.text));
        let has_it = match file.is_new {
            true => has_word(&file.path.to_string_lossy(), name),
            false => !has_word(&file.before.text, name) && has_word(&file.after.text, name),
        };
        has_it && !is_test_code
    })
}

fn has_word(text: &str, name: &str) -> bool {
    words(text).any(|word| word == name)
}
