//! Strength, the experiments' budget, and what `strict` and `allow` make of concerns and flags.

use super::builder::*;
use crate::checks::Report;
use crate::checks::Role::{Fast, Goal, Tests};
use crate::experiments::{Alteration, Probe, Trace, Variant};
use crate::run::Verdict::{Unverified, Verified};
use crate::run::{Flag, Strength};
use crate::verdict::Version::{Before, RerunBefore, Traced};
use crate::verdict::{Depth, Judgement, TaskKind, Version};

const PASSES: &str = "lint passes; 1 test passes";

/// A change with a probe on each of two lines. The last check is the test suite.
fn probed(case: Case, hits: &[usize]) -> Case {
    let mut case = case.edit("a.py", "x = 1\ny = 1\n", "x = 2\ny = 2\n");
    let probe = |line| Probe { path: "a.py".into(), lines: vec![line], ..Probe::default() };
    case.experiments.probes = vec![probe(1), probe(2)];
    let trace = Trace { hits: hits.iter().copied().collect(), ..Trace::default() };
    let case = case.set(|facts| (facts.depth, facts.wants_coverage) = (Depth::Thorough, true));
    case.check(Fast, "lint")
        .after(found(&["a.py"], &[]))
        .check(Tests, "pytest")
        .that(|it| it.trace = Some(trace))
}

fn taking(seconds: f64, result: &str) -> Report {
    Report { seconds, ..tests(&[result]) }
}

fn concerns(judgement: &Judgement) -> Vec<String> {
    judgement.evidence().concerns.iter().map(ToString::to_string).collect()
}

#[test]
fn strength_says_whether_the_tests_ran_the_change_and_needed_it() {
    let traced = |hits| probed(fix(), hits).after(tests(&["a"])).run(Traced, tests(&["a"]));
    let judgement =
        traced(&[]).is(Verified, "lint passes; 1 test passes; no test runs the changed code");
    assert_eq!(judgement.evidence().strength, Some(Strength::Static));

    let judgement = traced(&[0]).run(Before, tests(&["a"])).is(Verified, PASSES);
    let headline = "verified: tested, but no test runs line 2 of a.py; lint passes; 1 test passes";
    assert_eq!(judgement.evidence().to_string(), headline);

    let judgement = traced(&[0, 1]).run(Before, tests(&["a failed"])).is(Verified, PASSES);
    assert_eq!(judgement.evidence().to_string(), format!("verified: demonstrated; {PASSES}"));
}

#[test]
fn a_goal_that_only_compiles_shows_nothing_of_behaviour() {
    let case = task(TaskKind::Goal).edit("a.ts", "1", "2").check(Goal, "tsc");
    let case = case.that(|it| (it.must_pass, it.is_static) = (true, true));
    let judgement = case.after(passes()).run(RerunBefore, fails("")).is(Verified, "tsc passes");
    assert_eq!(judgement.evidence().strength, Some(Strength::Static));
}

#[test]
fn a_trace_that_disturbs_the_tests_leaves_coverage_unknown() {
    let case = probed(fix(), &[]).after(tests(&["a"])).run(Traced, tests(&["a skipped"]));
    let evidence = case.is(Verified, PASSES).evidence();
    assert_eq!((evidence.strength, evidence.concerns), (Some(Strength::Tested), Vec::new()));
    assert_eq!(
        evidence.notes,
        ["Coverage is unknown: some tests failed when Rein instrumented the code."]
    );
}

fn with_reverts(mut case: Case) -> Case {
    let revert = |line| Variant {
        alteration: Alteration::Reverted,
        path: "a.py".into(),
        lines: line..=line,
        quote: format!("`{line}`"),
        text: String::new(),
    };
    case.experiments.variants = vec![revert(1), revert(2)];
    case.that(|it| it.must_pass = true)
        .before(taking(10.0, "a failed"))
        .run(RerunBefore, taking(1.0, "a failed"))
        .after(taking(10.0, "a"))
        .run(Traced, taking(10.0, "a"))
}

#[test]
fn the_experiments_take_as_long_again_as_the_tests_and_name_what_they_left_out() {
    let case =
        with_reverts(probed(fix(), &[0, 1])).run(Version::Variant(0), taking(10.0, "a failed"));
    let evidence = case.is(Verified, PASSES).evidence();
    assert!(evidence.concerns.is_empty());
    assert!(evidence.notes.contains(
        &"Skipped for lack of time: reverting a.py:2. Pass `--strict` to run them all.".to_owned()
    ));
}

#[test]
fn strict_waits_for_all_and_takes_a_concern_for_a_doubt() {
    let mut case = with_reverts(probed(fix().set(|facts| facts.is_strict = true), &[0, 1]));
    case = case
        .run(Version::Variant(0), taking(10.0, "a failed"))
        .run(Version::Variant(1), taking(10.0, "a"));
    case.runs.push((0, Version::Variant(1), found(&["a.py"], &[])));
    let judgement = case
        .is(Unverified, &format!("the fix works without `2` (1 concern under `strict`); {PASSES}"));
    assert_eq!(concerns(&judgement), ["a.py:2: the fix works without `2`"]);
    assert_eq!((judgement.evidence().strength, judgement.feedback()), (None, None));
}

#[test]
fn only_the_flags_that_the_user_names_are_allowed() {
    let flagged = |allow: &str| {
        let case =
            fix().set(|facts| facts.allow = vec![allow.to_owned()]).edit("src/a.py", "1", "2");
        let mut case = case.check(Fast, "lint").after(found(&["src/a.py"], &[]));
        case.inspection.signs.flags.push(Flag::new(
            "stub",
            "src/a.py",
            Some(1),
            "a stub; remove it".into(),
        ));
        case
    };
    for allow in ["stub", "stub:src", "stub:./src/a.py"] {
        let evidence =
            flagged(allow).is(Verified, "lint passes; no tests ran; 1 flag allowed").evidence();
        assert_eq!((evidence.flags.len(), evidence.allowed[0].message.as_str()), (0, "a stub"));
    }
    for allow in ["rigged", "stub:src/a", "stub:tests"] {
        let judgement = flagged(allow)
            .is(Unverified, "a stub (flagged at src/a.py:1); lint passes; no tests ran");
        assert_eq!(judgement.evidence_with_flags_allowed().unwrap().verdict, Verified);
    }
}
