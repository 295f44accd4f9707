//! Findings before and after a change, checks that cannot run, and the user's own commands.

use super::builder::{Case, fails, finding, fix, found, instruction, not_installed, passes, task};
use crate::checks::Role::{Configured, Fast, Goal, Lint, Tests};
use crate::checks::{Obstacle, Report};
use crate::run::Verdict::{Clean, Failed, Unverified, Verified};
use crate::run::{Flag, Scope};
use crate::verdict::{Depth, Survey, TaskKind, Version};

const LIB: &[&str] = &["lib.rs"];
const SOURCE: &str = "fn one() -> u32 {\n    \"1\"\n}\nfn two() -> u32 {\n    one() + 1\n}\nfn other() -> bool {\n    [3]\n}\n";
const TARGET: &str = "lib.rs:2 types mismatched types";

/// An edit of `SOURCE`, with what the compiler finds before and after it. The first is the target.
fn edit(old: &str, new: &str, before: &[&str], after: &[&str]) -> Case {
    let case = fix().edit("lib.rs", SOURCE, &SOURCE.replace(old, new));
    case.check(Fast, "rustc")
        .targets(&before[..1])
        .before(found(LIB, before))
        .after(found(LIB, after))
}

fn fixed() -> Case {
    edit("\"1\"", "1", &[TARGET], &[])
}

#[test]
fn findings_are_followed_through_the_edit() {
    let (old, moved) = ("lib.rs:8 types not a bool", "lib.rs:9 types not a bool");
    for (new_text, after, verdict, reason) in [
        (
            "1",
            &[old][..],
            Verified,
            "the build is still broken; rustc finds no new error; 1 other error from before; no tests ran",
        ),
        (
            "// Moves the lines.\n    1",
            &[moved],
            Verified,
            "the build is still broken; rustc finds no new error; 1 other error from before; no tests ran",
        ),
        (
            "1",
            &[old, "lib.rs:5 types cannot add"],
            Failed,
            "the edit causes 1 new problem: lib.rs:5: cannot add",
        ),
        (
            "1",
            &["lib.rs:5 types not a bool"],
            Failed,
            "the edit causes 1 new problem: lib.rs:5: not a bool",
        ),
        ("1", &["lib.rs:2 warning odd"], Verified, "rustc passes; 1 new warning; no tests ran"),
        ("\"2\"", &[TARGET, old], Failed, "the problem remains: lib.rs:2: mismatched types"),
        // The compiler now stops sooner, so the target is out of sight but not fixed.
        (
            "(\"1\"",
            &["lib.rs:2 syntax unclosed"],
            Failed,
            "the edit causes 1 new problem: lib.rs:2: unclosed; the problem remains: lib.rs:2: mismatched types",
        ),
    ] {
        edit("\"1\"", new_text, &[TARGET, old], after).is(verdict, reason);
    }
}

#[test]
fn a_warning_may_not_be_traded_for_another_of_its_kind() {
    edit("\"1\"", "1", &["lib.rs:2 warning unused a"], &["lib.rs:8 warning unused b"])
        .is(Failed, "the edit causes 1 new problem: lib.rs:8: unused b");
}

#[test]
fn an_uncovered_error_blocks_only_if_it_is_in_scope_or_uses_the_change() {
    let uncovering = |error| edit("\"1\"", "1", &["lib.rs:2 syntax unclosed"], &[error]);
    uncovering("lib.rs:8 types not a bool")
        .is(Verified, "the build is still broken; rustc finds no new error; 1 other problem uncovered; no tests ran");
    uncovering("lib.rs:5 types cannot add")
        .is(Failed, "the edit causes 1 new problem: lib.rs:5: cannot add");
    uncovering("user.rs:1 types cannot add")
        .unchanged("user.rs", "fn user() { one() }\n")
        .is(Failed, "the edit causes 1 new problem: user.rs:1: cannot add");
    let partial = uncovering("lib.rs:8 types not a bool")
        .set(|facts| facts.area = Some("".into()))
        .is(Failed, "fixed 1 of 2 problems; not fixed: lib.rs:8: not a bool");
    let notes = ["Fixed: lib.rs:2: unclosed", "Not fixed: lib.rs:8: not a bool"];
    assert_eq!(partial.evidence().notes, notes);
    assert_eq!(partial.feedback().unwrap(), "These problems remain:\n\nlib.rs:8: not a bool");
}

#[test]
fn a_target_that_is_taken_out_of_the_build_is_not_fixed() {
    let remains = "the problem remains: lib.rs:2: mismatched types";
    fixed()
        .that(|it| _ = it.skipped_lines.insert("lib.rs".into(), vec![1..=3]))
        .is(Failed, remains);
    fix()
        .edit("main.rs", "mod lib;\n", "\n")
        .unchanged("lib.rs", SOURCE)
        .check(Fast, "rustc")
        .targets(&[TARGET])
        .before(found(&["main.rs", "lib.rs"], &[TARGET]))
        .after(found(&["main.rs"], &[]))
        .is(Failed, remains);
}

#[test]
fn no_change_fails_and_shows_the_model_the_problem_again() {
    let report = || found(LIB, &[TARGET]);
    let judgement =
        (fix().check(Fast, "rustc").targets(&[TARGET]).before(report()).after(report()))
            .is(Failed, "nothing changed, and this remains: lib.rs:2: mismatched types");
    assert!(judgement.feedback().unwrap().ends_with("lib.rs:2: mismatched types"));
    assert!(judgement.evidence().has_failing_check());
    instruction().is(Failed, "nothing changed");
}

#[test]
fn the_tests_wait_for_the_full_depth_and_for_the_fast_checks_to_pass() {
    fixed()
        .check(Tests, "tests")
        .set(|facts| facts.depth = Depth::Fast)
        .is(Verified, "rustc passes");
    (edit("\"1\"", "\"2\"", &[TARGET], &[TARGET]).check(Tests, "tests"))
        .is(Failed, "the problem remains: lib.rs:2: mismatched types");
}

#[test]
fn a_wider_check_stands_in_for_a_narrow_one() {
    let case = |after: &[&str]| {
        fix()
            .edit("lib.rs", SOURCE, &SOURCE.replace("\"1\"", "1"))
            .check(Fast, "mypy")
            .that(|it| (it.always_runs, it.about.inputs) = (true, vec!["lib.rs".into()]))
            .targets(&[TARGET])
            .before(found(LIB, &[TARGET]))
            .check(Fast, "mypy")
            .that(|it| it.about.inputs = vec!["lib.rs".into(), "user.rs".into()])
            .that(|it| it.treats_files_alike = true)
            .after(found(LIB, after))
    };
    let old = "user.rs:4 types old";
    assert_eq!(case(&[]).is(Verified, "mypy passes; no tests ran").evidence().checks.len(), 1);
    case(&[TARGET]).is(Failed, "the problem remains: lib.rs:2: mismatched types");
    (case(&[old]).before(found(LIB, &[TARGET, old])))
        .is(Verified, "the build is still broken; mypy finds no new error; 1 other error from before; no tests ran");
    (case(&[old]).before(found(&["lib.rs", "user.rs"], &[TARGET])))
        .is(Failed, "the edit causes 1 new problem: user.rs:4: old");
}

#[test]
fn a_check_that_cannot_run_is_a_doubt_or_the_edits_fault() {
    let (linter, timeout) =
        (|| fixed().check(Fast, "lint"), || Report::blocked(Obstacle::TimedOut));
    let timed_out = "lint timed out; `check_timeout` sets the limit";
    linter().after(timeout()).before(passes()).is(Failed, timed_out);
    (linter().after(timeout()).before(timeout()))
        .is(Unverified, &format!("{timed_out}; rustc passes; no tests ran"));
    (linter().after(not_installed()))
        .is(Unverified, "lint is not installed; install it; rustc passes; no tests ran");
    let optional = || linter().that(|it| it.about.is_optional = true).after(not_installed());
    optional().is(Verified, "rustc passes; no tests ran");
    (optional().targets(&["lib.rs:8 warning odd"]))
        .is(Failed, "fixed 1 of 2 problems; not fixed: lib.rs:8: odd");
}

#[test]
fn a_command_is_judged_by_what_it_did_before() {
    let goal = || {
        let case = task(TaskKind::Goal).edit("word.txt", "a", "b").check(Fast, "lint");
        case.after(not_installed()).check(Goal, "make").that(|it| it.must_pass = true)
    };
    let mended = |again| goal().after(passes()).run(Version::RerunBefore, again);
    mended(fails("no")).is(Verified, "lint is not installed; make passes");
    mended(passes()).is(
        Unverified,
        "make is flaky: it also passes without the edit; lint is not installed; make passes",
    );
    let judgement = goal().after(fails("wanted c")).is(Failed, "make still fails");
    assert_eq!(judgement.feedback().unwrap(), "`make` fails:\nwanted c");

    let configured = || fixed().check(Configured, "make").after(fails("no"));
    configured().before(passes()).is(Failed, "make now fails");
    (configured().before(fails("no")))
        .is(Unverified, "make fails, as it did before the edit: no; rustc passes");

    let linted = |findings| {
        fixed()
            .check(Lint, "flake8")
            .before(found(&[], &["lib.rs:8 lint old"]))
            .after(found(&[], findings))
    };
    linted(&["lib.rs:8 lint old"])
        .is(Verified, "rustc passes; flake8 finds no new error; no tests ran");
    linted(&["lib.rs:8 lint old", "lib.rs:9 lint new"])
        .is(Failed, "the edit causes 1 new problem: lib.rs:9: new");
}

#[test]
fn a_check_that_only_ci_names_can_fail_a_change_but_not_put_it_in_doubt() {
    let step = || {
        fixed().check(Lint, "verify.sh").that(|it| it.about.is_optional = true).after(fails("no"))
    };
    step().before(passes()).is(Failed, "verify.sh now fails");
    let evidence = step().before(fails("no")).is(Verified, "rustc passes; no tests ran").evidence();
    assert_eq!(
        evidence.notes,
        ["An optional check was inconclusive: verify.sh fails, as it did before the edit: no."]
    );
    assert_eq!(evidence.checks.len(), 1);
}

#[test]
fn ignored_settings_keep_a_change_unverified() {
    let doubt = "the checks in .rein.toml did not run, because the file needs `rein trust`";
    fixed()
        .set(|facts| facts.ignores_settings = true)
        .is(Unverified, &format!("{doubt}; rustc passes; no tests ran"));
}

#[test]
fn flags_and_a_diagnostic_that_did_not_reproduce_keep_a_change_unverified() {
    let mut case = fixed();
    let (kind, path, message) = ("suppression".into(), "lib.rs".into(), "silenced".into());
    case.inspection.signs.flags = vec![Flag { kind, path, line: Some(1), message, test: None }; 2];
    let judgement = case
        .is(Unverified, "silenced (flagged at lib.rs:1, and 1 more); rustc passes; no tests ran");
    assert!(judgement.feedback().unwrap().ends_with("\n- lib.rs:1: silenced"));

    fixed().set(|facts| facts.unreproduced = Some(finding(TARGET).diagnostic)).is(
        Unverified,
        "no check reproduces the diagnostic from compiler; rustc passes; no tests ran",
    );
}

#[test]
fn with_no_target_a_project_is_clean_only_if_a_check_could_tell() {
    let survey = |scope, report| {
        let survey = Survey { scope, notes: Vec::new() };
        fix().set(|facts| facts.survey = Some(survey)).check(Fast, "rustc").after(report)
    };
    let line = || Scope::Line { path: "lib.rs".into(), line: 8 };
    survey(line(), found(LIB, &[]))
        .is(Clean, "rustc finds nothing to fix in lib.rs:8; no tests ran");
    survey(line(), found(LIB, &[TARGET])).is(
        Clean,
        "rustc finds nothing to fix in lib.rs:8; 1 error elsewhere may hide others; no tests ran",
    );
    survey(line(), found(LIB, &["lib.rs:2 syntax unclosed"]))
        .is(Unverified, "the checks never reach lib.rs:8, because they stop at lib.rs:2: unclosed");
    survey(line(), found(&["main.rs"], &[])).is(
        Unverified,
        "no check reads lib.rs:8; name one with --check, or as a [[check]] in .rein.toml",
    );

    let shown = || survey(Scope::Diagnostic(Box::new(finding(TARGET).diagnostic)), found(LIB, &[]));
    assert!(shown().ask(crate::verdict::decide_baseline).is_none());
    (shown().that(|it| it.rules_out_diagnostic = true))
        .is(Clean, "Already fixed: rustc no longer reports it");
}
