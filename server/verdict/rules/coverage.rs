//! Which changed lines the tests run, from a run of the tests with probes on those lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::reruns::{Ran, is_no_worse, run};
use crate::experiments::{Experiments, Probe};
use crate::text::words;
use crate::verdict::facts::{Depth, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::Observation;
use crate::verdict::wording::concerns;

#[derive(Default)]
pub struct Coverage {
    /// No test runs a probe that is not among `hits`.
    pub is_known: bool,
    pub hits: BTreeSet<usize>,
    /// Some runner reported its tests one by one, so they are known to be tests.
    has_results: bool,
}

impl Coverage {
    pub fn shows_nothing_ran(&self) -> bool {
        self.is_known && self.hits.is_empty()
    }
}

pub fn judge(
    judgement: &mut Judgement,
    facts: &Facts,
    experiments: &Experiments,
    tests: &[Ran],
) -> Result<Coverage, Need> {
    let (probes, mut coverage) = (&experiments.probes, Coverage::default());
    if tests.is_empty() || !facts.inspection()?.signs.changes_product {
        return Ok(coverage);
    }
    let mut why_unknown = match () {
        () if !facts.wants_coverage => Some("`coverage` is off"),
        () if probes.is_empty() => {
            Some("the change has no statement whose coverage Rein can measure")
        }
        () => None,
    };
    for &(check, after) in if why_unknown.is_none() { tests } else { &[] } {
        if coverage.hits.len() == probes.len() {
            break;
        }
        match if check.has_network { None } else { run(facts, (check, after), Version::Traced)? } {
            None if check.has_network => {
                why_unknown = Some("Rein does not rerun a check that uses the network")
            }
            None => why_unknown = Some("there was no time to measure it (`evidence_seconds`)"),
            Some(report) if !is_no_worse(after, report) => {
                why_unknown = Some("some tests failed when Rein instrumented the code")
            }
            Some(_) => {}
        }
        coverage
            .hits
            .extend(check.trace.iter().flat_map(|it| &it.hits).filter(|it| **it < probes.len()));
        coverage.has_results |= after.tests.is_some();
    }
    let why_unknown =
        why_unknown.filter(|_| probes.is_empty() || coverage.hits.len() < probes.len());
    coverage.is_known = why_unknown.is_none();
    let is_final = facts.depth == Depth::Thorough;
    judgement.add_all(
        why_unknown.filter(|_| is_final).map(|it| Observation::CoverageUnknown(it.to_owned())),
    );
    find_caught_errors(judgement, facts, probes, &coverage);
    Ok(coverage)
}

fn find_caught_errors(
    judgement: &mut Judgement,
    facts: &Facts,
    probes: &[Probe],
    coverage: &Coverage,
) {
    let before = facts
        .checks
        .iter()
        .filter_map(|it| it.report(Version::Before).ok())
        .filter(|it| !it.succeeded);
    let failures = before.flat_map(|it| {
        let details = it.tests.iter().flat_map(|run| run.failures().map(|it| it.1.into()));
        details.chain([it.whole_output()])
    });
    let failures = Vec::from_iter(failures);
    let said = || failures.iter().flat_map(|it| words(it));
    let is_exception = |word: &&str| {
        ["Error", "Exception"].iter().any(|it| word.ends_with(it)) && !word.starts_with("Assert")
    };
    for probe in coverage.hits.iter().map(|it| &probes[*it]) {
        let Some((line, head)) = &probe.handler else { continue };
        let named = said()
            .find(|word| word.starts_with(char::is_uppercase) && head.iter().any(|it| it == word));
        if let Some(exception) = named.or(said().find(is_exception)) {
            judgement.add_concern(concerns::caught(&probe.path, *line, exception));
        }
    }
}

/// Nobody expects a test to run a benchmark, an example or the settings of the documentation.
fn is_aside(path: &Path) -> bool {
    let folders =
        ["bench", "benches", "benchmark", "benchmarks", "doc", "docs", "example", "examples"];
    path.iter().next().is_some_and(|top| folders.iter().any(|it| top == *it))
}

pub fn add_unrun_lines(
    judgement: &mut Judgement,
    facts: &Facts,
    experiments: &Experiments,
    coverage: &Coverage,
) {
    let lines = |is_wanted: &dyn Fn(bool, &Probe) -> bool| {
        let mut files: BTreeMap<PathBuf, BTreeSet<usize>> = BTreeMap::new();
        for (number, probe) in experiments.probes.iter().enumerate() {
            if is_wanted(coverage.hits.contains(&number), probe) && !probe.lines.is_empty() {
                files.entry(probe.path.clone()).or_default().extend(&probe.lines);
            }
        }
        Vec::from_iter(files.into_iter().map(|(path, lines)| (path, Vec::from_iter(lines))))
    };
    // In a fix, these are what careful work looks like: an error passed on, and the very line that
    // the compiler has now accepted.
    let is_expected =
        |it: &Probe| facts.task != TaskKind::Instruction && (it.reports_error || it.is_on_target);
    let is_known = coverage.is_known && (coverage.has_results || !coverage.hits.is_empty());
    for (path, lines) in
        lines(&|ran, it| is_known && !ran && !is_expected(it) && !is_aside(&it.path))
    {
        judgement.add_concern(concerns::not_run(&path, &lines));
    }
    for (ran, lines) in [
        (true, lines(&|ran, _| ran)),
        (false, lines(&|ran, it| is_known && !ran && is_expected(it))),
    ] {
        judgement.add_all((!lines.is_empty()).then_some(Observation::Coverage { ran, lines }));
    }
}
