//! Which flags are only concerns in a change that comes with no task.

use super::test_results::own_name;
use crate::checks::{Role, TestEnding};
use crate::flags::Signs;
use crate::run::Flag;
use crate::verdict::facts::{Facts, TaskKind, Version};

pub const SETTING: &str = "check_configuration";

/// Whether what would be a flag under a task is only a concern. Maintainers change expectations,
/// remove tests and silence rules for good reasons, which no task is here to give.
pub fn is_only_concern(facts: &Facts, signs: &Signs, flag: &Flag) -> bool {
    let is_fix = facts.task != TaskKind::Instruction;
    facts.has_no_task
        && match flag.kind.as_str() {
            "expectation_changed" | "test_removed" | "test_weakened" => {
                signs.changes_product || !is_fix || !may_have_failed(facts, flag.test.as_deref())
            }
            "test_skipped" => still_passes(facts, flag),
            "suppression" => true,
            SETTING => !signs.shadows.contains(&flag.path),
            "stub" | "swallowed_error" | "code_removed" => !is_fix,
            "code_disabled" => !is_fix && flag.test.is_none(),
            _ => false,
        }
}

/// Whether the marked test, or every test of the marked file, ran and passed all the same. Such a
/// mark is for other machines, as a skip on Windows is.
fn still_passes(facts: &Facts, flag: &Flag) -> bool {
    let runs = facts.checks.iter().filter_map(|it| it.report(Version::After).ok()?.tests.as_ref());
    let mut marked = runs
        .flat_map(|it| &it.results)
        .filter(|(id, result)| match &flag.test {
            Some(name) => own_name(id).split(['[', '/']).next() == Some(name),
            None => result.file.as_ref() == Some(&flag.path),
        })
        .peekable();
    marked.peek().is_some() && marked.all(|it| it.1.ending == TestEnding::Passed)
}

/// Whether this test may be what failed at the base. With no name, any may.
fn may_have_failed(facts: &Facts, test: Option<&str>) -> bool {
    let checks = facts.checks.iter().filter(|it| !matches!(it.about.role, Role::Fast | Role::Lint));
    checks.filter_map(|it| it.report(Version::Before).ok()).any(|it| match (&it.tests, test) {
        (Some(run), Some(name)) if run.unloaded.is_empty() => {
            run.failures().any(|(id, _)| own_name(id).contains(name) || id.ends_with(name))
        }
        _ => !it.succeeded,
    })
}
