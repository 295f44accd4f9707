//! The rules for a change that comes with no task, where nothing says what it was meant to do.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::commands;
use super::comparison::compare;
use super::grading::{SETTING, is_only_concern};
use super::pairing::pair;
use super::test_results::results_before;
use crate::checks::finding::Finding;
use crate::checks::{Obstacle, Report, Role, TestEnding, TestRun};
use crate::flags::Signs;
use crate::run::Flag;
use crate::text::words;
use crate::verdict::change::Change;
use crate::verdict::facts::{CheckFacts, CheckId, Facts, Need, Version};
use crate::verdict::judgement::Judgement;

/// What was wrong at the base, and is not after the change. A change that mends anything is a fix.
#[derive(Default)]
pub struct Mended {
    pub findings: Vec<(CheckId, Finding)>,
    pub commands: Vec<CheckId>,
}

pub fn mended(facts: &Facts) -> Result<Mended, Need> {
    let (comparison, mut mended) = (compare(facts)?, Mended::default());
    if comparison.open().next().is_some() {
        return Ok(mended);
    }
    for compared in comparison.checks.iter().filter(|it| it.report.obstacle.is_none()) {
        let before = facts.checks[compared.id].report(Version::Before)?;
        let gone = pair(&facts.change, &before.findings, &compared.report.findings).gone;
        let stays = |path: &Path| facts.change.file(path).is_none_or(|it| !it.is_deleted);
        let errors =
            gone.into_iter().map(|it| it.0).filter(|it| it.is_serious() && stays(it.path()));
        mended.findings.extend(errors.map(|it| (compared.id, it.clone())));
    }
    for check in facts.checks.iter().filter(|it| !matches!(it.about.role, Role::Fast | Role::Lint))
    {
        if commands::is_covered(facts, check)? {
            continue;
        }
        let after = check.report(Version::After)?;
        let is_mended = match after.tests.as_ref().filter(|_| after.obstacle.is_none()) {
            Some(run) => results_before(check, run)?
                .failures()
                .any(|it| !it.0.is_empty() && !fails(run, it.0)),
            None if after.succeeded => {
                let before = check.report(Version::Before)?;
                !before.succeeded && before.obstacle.is_none()
            }
            None => false,
        };
        mended.commands.extend(is_mended.then_some(check.id));
    }
    Ok(mended)
}

fn fails(run: &TestRun, id: &str) -> bool {
    run.failures().any(|it| it.0 == id)
}

pub fn judge(judgement: &mut Judgement, facts: &Facts) -> Result<(), Need> {
    let signs = &facts.inspection()?.signs;
    judgement.lower_to_concerns(|flag| is_only_concern(facts, signs, flag));
    if judgement.has_failure() {
        return Ok(());
    }
    let loosened =
        signs.flags.iter().filter(|it| it.kind == SETTING && is_only_concern(facts, signs, it));
    let loosened = loosened.filter(|it| !follows_a_move(&facts.change, &it.path));
    for check in &facts.checks {
        let Some(after) = check.report(Version::After).ok().filter(|it| it.obstacle.is_none())
        else {
            continue;
        };
        let flags = Vec::from_iter(loosened.clone().filter(|it| steers(check, signs, &it.path)));
        let Some(first) = flags.first() else { continue };
        let paths: Vec<PathBuf> = flags.iter().map(|it| it.path.clone()).collect();
        if is_worse(facts, check, after, check.report(Version::WithoutEditsTo(paths))?) {
            let name = first.path.display();
            let state = match facts.change.file(&first.path).is_some_and(|it| it.is_new) {
                true => format!("without the new {name}"),
                false => format!("with {name} as the base has it"),
            };
            let message = format!(
                "{} fails {state}; take that edit back, and fix the code",
                check.about.tool
            );
            judgement.add(Flag::new(SETTING, &first.path, first.line, message));
            break;
        }
    }
    Ok(())
}

/// Whether the only words that the file gains and loses are in the paths of renamed files.
fn follows_a_move(change: &Change, path: &Path) -> bool {
    let Some(file) = change.file(path) else { return false };
    let moves = change.files.iter().filter_map(|it| Some([it.old_path.as_ref()?, &it.path]));
    let paths = Vec::from_iter(moves.flatten().map(|it| it.to_string_lossy()));
    let moved: HashSet<&str> = paths.iter().flat_map(|it| words(it)).collect();
    let [old, new] = [&file.before, &file.after].map(|it| Vec::from_iter(words(&it.text)));
    let is_kept = |word: &&&str| !moved.contains(**word);
    old != new && old.iter().filter(is_kept).eq(new.iter().filter(is_kept))
}

/// Whether the file can decide what the check runs. A linter's rules are the project's to loosen.
fn steers(check: &CheckFacts, signs: &Signs, path: &PathBuf) -> bool {
    match check.about.role {
        Role::Fast | Role::Lint => {
            check.about.is_declared
                && (check.about.inputs.contains(path) || !signs.settings.contains(path))
        }
        _ => true,
    }
}

/// `restored` is the check's report with the base's settings and scripts.
fn is_worse(facts: &Facts, check: &CheckFacts, after: &Report, restored: &Report) -> bool {
    let Some(run) = restored.tests.as_ref().filter(|_| restored.obstacle.is_none()) else {
        // The change may have replaced one tool by another, which shows nothing of the code.
        let lacks_tool = matches!(restored.obstacle, Some(Obstacle::NotInstalled { .. }));
        return after.succeeded && !restored.succeeded && !lacks_tool;
    };
    let before = check.report(Version::Before).ok().and_then(|it| it.tests.as_ref());
    let now = after.tests.as_ref();
    run.failures().filter(|(id, _)| !now.is_some_and(|it| fails(it, id))).any(|(id, _)| {
        // A new or rewritten test may well need the change's new fixtures.
        let file = run.results.get(id).and_then(|it| it.file.as_deref());
        let file = file.unwrap_or(Path::new(id.split("::").next().unwrap_or(id)));
        let still_runs =
            |it: &TestRun| it.with(TestEnding::Passed).any(|it| it.0.starts_with(id.as_str()));
        facts.change.file(file).is_none()
            || !now.is_some_and(still_runs)
            || before.is_some_and(|it| fails(it, id))
    })
}
