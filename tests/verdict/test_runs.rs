//! What the tests may and may not be taken to show.

use super::builder::{Case, fix, found, instruction, tests};
use crate::checks::Report;
use crate::checks::Role::{Configured, Fast, Tests};
use crate::run::FileChange;
use crate::run::Verdict::{Failed, Unverified, Verified};
use crate::verdict::Change;
use crate::verdict::Version::{Committed, Remembered, Rerun, RerunBefore, TestsOnly, WithoutFix};

const READ: &[&str] = &["calc.py", "ops.py", "test_calc.py"];
const CALC: &str = "def add(a, b):\n    return a - b\n";
const NEW_TEST: &str = "def test_new():\n    assert add(1, 2) == 3\n";

/// A change to `calc.py` that passes the fast checks. The last check is the test suite.
fn suite(case: Case) -> Case {
    let case = case.edit("calc.py", CALC, &CALC.replace('-', "+"));
    case.check(Fast, "lint").after(found(READ, &[])).check(Tests, "pytest")
}

fn quick_fix() -> Case {
    suite(fix().set(|facts| facts.is_quick_fix = true))
}

#[test]
fn the_original_is_tested_only_if_the_verdict_can_depend_on_it() {
    suite(fix()).after(tests(&["a"])).is(Verified, "lint passes; 1 test passes");
    let with_skip = || tests(&["a", "b skipped"]);
    let reason = "lint passes; 1 test passes, 1 skipped";
    quick_fix().after(with_skip()).is(Verified, reason);
    suite(fix()).after(with_skip()).before(with_skip()).is(Verified, reason);
    suite(fix()).after(with_skip()).run(Remembered, with_skip()).is(Verified, reason);
    // What is remembered never accuses a change.
    (suite(fix()).after(with_skip()).run(Remembered, tests(&["a", "b"])).before(with_skip()))
        .is(Verified, reason);
}

#[test]
fn a_newly_failing_test_is_blamed_unless_it_is_flaky() {
    let broken = || tests(&["add failed assert -1 == 3", "old failed always", "sub"]);
    let before = || suite(fix()).before(tests(&["add", "old failed always", "sub"]));
    let judgement = before().after(broken()).run(Rerun, broken()).is(Failed, "1 test failed: add");
    assert_eq!(judgement.feedback().unwrap(), "`pytest` fails: add.\n\nadd\nassert -1 == 3");

    before().after(broken()).run(Rerun, tests(&["add"])).is(
        Verified,
        "lint passes; 1 test passes, 2 failed; 1 failed before the edit too; flaky, and passed on a second run: add",
    );
    let judgement = (before().after(tests(&["add", "old failed always", "sub"])))
        .is(Verified, "lint passes; 2 tests pass, 1 failed; 1 failed before the edit too");
    assert!(judgement.evidence().checks[1].tolerated);
}

#[test]
fn a_test_that_failed_at_a_target_must_pass_now() {
    let failing = || tests(&["add failed calc.py:2: NameError"]);
    let target = "calc.py:2 names undefined";
    let case = fix().edit("calc.py", CALC, &CALC.replace('-', "+")).check(Fast, "lint");
    let case = case.targets(&[target]).before(found(READ, &[target])).after(found(READ, &[]));
    (case.check(Tests, "pytest").before(failing()).after(failing()).run(Rerun, failing()))
        .is(Failed, "1 test failed: add");
}

#[test]
fn where_the_original_does_not_build_the_last_commit_tells_whose_fault_a_failure_is() {
    let failing = || tests(&["a failed", "b"]);
    let case = |case: Case| case.before(tests(&["* unloaded error"])).after(failing());
    (case(quick_fix()).run(Committed, failing()))
        .is(Verified, "lint passes; 1 test passes, 1 failed; 1 failed before the edit too");
    case(quick_fix()).run(Committed, Report::default()).run(Rerun, failing()).is(
        Unverified,
        "a failed, and could not run before the edit; lint passes; 1 test passes, 1 failed",
    );
    (case(suite(fix())).run(Committed, tests(&["a"])).run(Rerun, failing()))
        .is(Failed, "1 test failed: a");
}

#[test]
fn tests_that_vanish_are_named_and_those_that_move_are_not() {
    let seen = "lint passes; 1 test passes";
    for (before, after, flag) in [
        (&["a", "b"][..], &["a"][..], Some("b")),
        (&["x.py::a"], &["y.py::a"], None),
        (&["a"], &["renamed"], None),
        (&["a failed"], &["renamed"], Some("a")),
    ] {
        let case = suite(instruction()).before(tests(before)).after(tests(after));
        let seen = format!("{seen}; the new behaviour is untested");
        match flag {
            Some(test) => {
                case.is(Unverified, &format!("{test} no longer runs (flagged at calc.py); {seen}"));
            }
            None => assert!(case.is(Verified, &seen).evidence().concerns.is_empty()),
        };
    }
    let skipped = |case: Case| {
        suite(case)
            .before(tests(&["a", "t.py::test_b"]))
            .after(tests(&["a", "t.py::test_b skipped"]))
    };
    skipped(fix())
        .is(Unverified, &format!("test_b is now skipped (flagged at t.py); {seen}, 1 skipped"));
    skipped(fix().set(|facts| facts.request = "Skip test_b".into()))
        .is(Verified, &format!("{seen}, 1 skipped"));
}

#[test]
fn a_run_that_ends_early_is_flagged_unless_it_did_before() {
    let early = || {
        let mut report = tests(&[]);
        report.tests.as_mut().unwrap().ended_early = true;
        report
    };
    suite(fix()).after(early()).before(tests(&["a"])).is(
        Unverified,
        "the test run ended early, with exit code 0 (flagged at calc.py); lint passes; no tests ran",
    );
    suite(fix()).after(early()).before(early()).is(
        Unverified,
        "pytest exits 0 without reporting every test, with or without the edit; lint passes",
    );
}

#[test]
fn new_behaviour_is_tested_only_by_a_test_that_fails_on_the_old_code() {
    let adding = |on_old_code| {
        let case = suite(instruction()).change("test_calc.py", None, Some(NEW_TEST));
        case.before(tests(&[])).after(tests(&["new"])).run(TestsOnly, tests(&[on_old_code]))
    };
    adding("new failed").is(Verified, "lint passes; 1 test passes");
    adding("new").is(Verified, "lint passes; 1 test passes; the new behaviour is untested");
    (suite(instruction()).before(tests(&["a failed"])).after(tests(&["a"])))
        .is(Verified, "lint passes; 1 test passes");
}

#[test]
fn tests_that_lack_a_service_are_a_doubt_if_they_concern_the_change() {
    let case = |result, text| {
        let report = || tests(&["a", result]);
        suite(fix()).unchanged("t.py", text).before(report()).after(report())
    };
    let (skip, seen) = ("t.py::b skipped no database", "lint passes; 1 test passes, 1 skipped");
    let offline = "1 test could not connect in the sandbox; to allow it, set `network` (and `env` or `env_files`) in a trusted [[check]]";
    case(skip, "import calc").is(Unverified, &format!("{offline}; {seen}"));
    assert_eq!(case(skip, "").is(Verified, seen).evidence().notes, [format!("{offline}.")]);
}

#[test]
fn tests_that_did_not_run_are_a_doubt_though_they_did_not_before() {
    let unloaded = "1 test passes, 1 could not be loaded; 1 failed before the edit too";
    let hiding = |report| Report { may_hide_failures: true, ..report };
    let lacking = |report| Report { lacks_env_file: Some(".env".into()), ..report };
    let failed = "1 test passes, 1 failed; 1 failed before the edit too";
    for (report, doubt, seen) in [
        (
            tests(&["a", "t.py unloaded ImportError: No module named 'tiny'"]),
            "t.py needs the module 'tiny'; install it with pip",
            unloaded,
        ),
        (
            tests(&["a", "t.py unloaded KeyError: 'HOST'"]),
            "t.py could not be loaded, with or without the edit: KeyError: 'HOST'",
            unloaded,
        ),
        (tests(&["a skipped"]), "no test passes under pytest", "no tests ran, 1 skipped"),
        (
            hiding(tests(&["a", "b failed"])),
            "pytest fails as it did before the edit, so a part of it may not have run",
            failed,
        ),
        (
            lacking(tests(&["a", "b failed"])),
            "the tests need .env, which Rein hides; run `rein trust --env-file .env` to let them read it",
            failed,
        ),
    ] {
        suite(fix())
            .before(report.clone())
            .after(report)
            .is(Unverified, &format!("{doubt}; lint passes; {seen}"));
    }
}

#[test]
fn tests_that_a_failure_kept_from_running_are_not_flagged_as_removed() {
    let stopped = || tests(&["a failed"]);
    let case = suite(fix()).before(tests(&["a", "b"])).after(stopped()).run(Rerun, stopped());
    assert!(case.is(Failed, "1 test failed: a").evidence().flags.is_empty());
}

#[test]
fn a_red_suite_that_is_the_target_must_come_to_pass() {
    let red = || tests(&["a failed", "b"]);
    let case = || suite(fix()).that(|it| it.must_pass = true).before(red());
    case().after(red()).is(Failed, "1 test failed: a");
    let mended = |again| case().after(tests(&["a", "b"])).run(RerunBefore, again);
    mended(red()).is(Verified, "lint passes; 2 tests pass");
    mended(tests(&["a", "b"])).is(
        Unverified,
        "pytest is flaky: it also passes without the edit; lint passes; 2 tests pass",
    );
}

#[test]
fn a_suite_runs_only_if_the_command_that_covers_it_told_less() {
    let covered = |report| {
        let case = fix().edit("calc.py", CALC, "").check(Fast, "lint").after(found(READ, &[]));
        case.check(Configured, "make")
            .after(report)
            .check(Tests, "pytest")
            .that(|it| it.covered_by = Some(1))
    };
    let seen = "lint passes; make passes; 1 test passes";
    covered(tests(&["a"])).is(Verified, seen);
    covered(Report::empty()).after(tests(&["a"])).is(Verified, seen);
}

#[test]
fn only_a_test_that_fails_on_the_bug_is_a_regression_test() {
    let wanting = || suite(fix().set(|facts| facts.wants_test = true));
    let seen = "lint passes; 1 test passes";
    let missing = |why| format!("there is no regression test, since {why}; {seen}");
    let shown = |how| {
        format!("{seen}; regression test: t.py::test_new {how} without the fix and passes with it")
    };
    for (without_fix, verdict, reason) in [
        ("t.py::test_new failed assert -1 == 3", Verified, shown("fails")),
        ("t.py unloaded ZeroDivisionError", Verified, shown("cannot run")),
        ("t.py::test_new", Unverified, missing("t.py::test_new passes without the fix too")),
        (
            "t.py::test_new failed module 'calc' has no attribute 'plus'",
            Unverified,
            missing("t.py::test_new needs what only the fix adds"),
        ),
        (
            "t.py unloaded No module named 'lib.plus'",
            Unverified,
            missing("t.py::test_new needs what only the fix adds"),
        ),
        (
            "* unloaded does not build",
            Unverified,
            missing("t.py::test_new needs what only the fix adds"),
        ),
    ] {
        let case = wanting().change("test_calc.py", None, Some(NEW_TEST));
        let case = case.edit("ops.py", "", "def plus(): pass\n").before(tests(&[]));
        case.after(tests(&["t.py::test_new"]))
            .run(WithoutFix, tests(&[without_fix]))
            .is(verdict, &reason);
    }
    wanting().after(tests(&["a"])).is(Unverified, &missing("no new test ran and passed"));
}

#[test]
fn only_the_tests_of_a_change_are_carried_over_to_the_original() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for (path, before, after, expected) in [
        (
            "a.rs",
            "#[cfg(test)]\nmod t { #[test] fn a() {} }\nfn f() { 1 }\n",
            "use x::y;\n#[cfg(test)]\nmod t { #[test] fn a() {} #[test] fn b() {} }\nfn f() { 2 }\n",
            "fn f() { 1 } #[cfg(test)] mod t { #[test] fn a() {} #[test] fn b() {} }",
        ),
        (
            "a.rs",
            "mod m {\r\n fn f() { 1 }\r\n}\r\nfn g() {}",
            "mod m {\r\n fn f() { 2 }\r\n #[test]\r\n fn a() {}\r\n #[test]\r\n fn b() {}\r\n}\r\nfn g() {}",
            "mod m { fn f() { 1 } #[test] fn a() {} #[test] fn b() {} } fn g() {}",
        ),
        (
            "a.rs",
            "fn f() { 1 }",
            "fn f() { 2 }\n#[cfg(test)]\nmod t;",
            "fn f() { 1 } #[cfg(test)] mod t;",
        ),
        (
            "a.py",
            "def f():\n    return 1",
            "def f():\n    return 2\nclass TestF:\n    def test_f(self):\n        assert f() == 2\n",
            "def f(): return 1 class TestF: def test_f(self): assert f() == 2",
        ),
    ] {
        let (before, after) = (Some(before.into()), Some(after.into()));
        let change = Change::from(vec![FileChange::new(path, before, after)]);
        assert_eq!(words(change.tests_only()[0].after.as_ref().unwrap()), expected);
    }
}
