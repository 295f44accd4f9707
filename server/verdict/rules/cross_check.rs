//! Runs the tests that a model wrote from the task alone. They may be wrong, so they give only concerns.

use super::reruns::Ran;
use super::test_results::{own_name, results};
use crate::checks::TestEnding;
use crate::verdict::facts::{Facts, Need, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::Observation;
use crate::verdict::test_code::is_test_file;
use crate::verdict::wording::concerns;

const MAX_CONCERNS: usize = 5;

pub fn judge(judgement: &mut Judgement, facts: &Facts, tests: &[Ran]) -> Result<(), Need> {
    let files = &facts.change.files;
    let Some(file) = files.iter().find(|it| !is_test_file(&it.path)).or(files.first()) else {
        return Ok(());
    };
    if facts.second_opinion.is_empty() {
        return Ok(());
    }
    let (mut passed, mut unloaded, mut failed) = (Vec::new(), 0, Vec::new());
    // Where the project has no test yet, its suite is still the one to run the new ones.
    let empty = facts.checks.iter().filter_map(|it| Some((it, it.report(Version::After).ok()?)));
    let empty = empty.filter(|it| tests.is_empty() && it.1.tests.is_some());
    for (check, after) in tests.iter().copied().chain(empty).filter(|it| !it.0.has_network) {
        let report = check.report(Version::CrossChecked)?;
        if after.tests.is_none() {
            failed
                .extend((!report.succeeded).then(|| {
                    (format!("a test under {}", check.about.tool), report.output.clone())
                }));
            continue;
        }
        let (known, run) = (results(after), results(report));
        unloaded += run.unloaded.keys().filter(|it| !known.unloaded.contains_key(*it)).count();
        for (id, result) in run.results.iter().filter(|it| known.ending(it.0).is_none()) {
            match result.ending {
                TestEnding::Passed => passed.push(id.clone()),
                TestEnding::Failed => failed.push((own_name(id).to_owned(), result.detail.clone())),
                TestEnding::Skipped => {}
            }
        }
    }
    passed.sort();
    passed.dedup();
    failed.sort();
    failed.dedup_by(|one, other| one.0 == other.0);
    for (test, detail) in failed.iter().take(MAX_CONCERNS) {
        judgement.add_concern(concerns::cross_check(
            &file.path,
            file.written_lines.first().copied(),
            test,
            detail,
        ));
    }
    judgement.add(Observation::CrossChecked { passed: passed.len(), unloaded });
    Ok(())
}
