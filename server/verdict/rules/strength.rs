//! How much the checks have shown of a change that passes them.

use super::coverage::Coverage;
use super::reruns::{Ran, run, runs_tests};
use crate::checks::TestEnding;
use crate::run::Strength;
use crate::verdict::facts::{Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::Observation;
use crate::verdict::wording::concerns;

/// `is_shown` means that an instruction's tests fail on the old code.
pub fn judge(
    judgement: &mut Judgement,
    facts: &Facts,
    ran: &[Ran],
    coverage: &Coverage,
    is_shown: bool,
) -> Result<(), Need> {
    let signs = &facts.inspection()?.signs;
    let tests: Vec<_> = ran.iter().copied().filter(|it| runs_tests(*it)).collect();
    let is_prose = super::readers::is_all_prose(facts)?;
    // That a renamed function's test fails on the old code shows nothing.
    let is_new_behaviour = facts.task == TaskKind::Instruction
        && signs.changes_behaviour
        && !facts.grader().request.keeps_behaviour();
    let mut mends_test = false;
    for &(check, after) in tests.iter().filter(|_| !is_prose) {
        // A fix of a diagnostic has had no need to run the tests on the original.
        let may_show = facts.task == TaskKind::Fix
            && !coverage.hits.is_empty()
            && !check.has_network
            && check.built_by.is_empty();
        let before = if facts.has_no_task && facts.task == TaskKind::Fix {
            // It counts as a fix because it mends something, which no budget may hide.
            Some(check.report(Version::Before)?)
        } else if may_show {
            run(facts, (check, after), Version::Before)?
        } else {
            check.report(Version::Before).ok()
        };
        let mut failed =
            before.into_iter().flat_map(|it| &it.tests).flat_map(|it| it.with(TestEnding::Failed));
        mends_test |= failed
            .any(|(id, _)| after.tests.iter().any(|it| it.ending(id) == Some(TestEnding::Passed)));
    }
    judgement.add(match () {
        () if mends_test => Strength::Demonstrated,
        () if tests.is_empty() || is_prose || coverage.shows_nothing_ran() => Strength::Static,
        () if is_shown && is_new_behaviour
            || facts.has_failing_command()
            || judgement.has_regression_test() =>
        {
            Strength::Demonstrated
        }
        () => Strength::Tested,
    });
    let has_results = tests.iter().any(|it| it.1.tests.is_some());
    judgement.add_all(
        (coverage.shows_nothing_ran() && has_results && !mends_test)
            .then_some(Observation::ChangeNotRun),
    );

    if is_new_behaviour && !is_shown {
        judgement.add(Observation::NewBehaviourUntested);
        let mut files = facts.change.files.iter().filter(|_| has_results);
        if let Some((file, test)) = files.find_map(|it| Some((it, *it.added_tests().first()?))) {
            let line =
                (1..).zip(file.after.text.lines()).find(|it| it.1.contains(test)).map(|it| it.0);
            // With a test gone, the new one may be that test under another name.
            if signs.lost_tests.is_empty() {
                judgement.add_concern(concerns::passes_without_change(&file.path, line, test));
            }
        }
    }
    Ok(())
}
