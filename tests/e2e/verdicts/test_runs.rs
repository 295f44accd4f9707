//! What the tests may and may not be taken to show.

use super::{check, check_with, python, text, write};
use crate::support::{Project, assert_contains, assert_lacks, done, edit, installed, say};

const CALC: &str = r#"
//- calc.py
def add(a, b):
    return a + b
//- test_calc.py
import calc


def test_add():
    assert calc.add(1, 2) == 3


def test_always_broken():
    assert 1 == 2
"#;

const RUST: &str = r#"
//- src/lib.rs
mod checks;

pub fn double(n: u32) -> u32 {
    n * 2
}
//- src/checks.rs
#[test]
fn doubles() {
    assert_eq!(crate::double(2), 4);
}

#[test]
#[ignore]
fn slow() {}
"#;

const DO: [&str; 2] = ["do", "Change it"];

#[test]
fn a_newly_failing_test_is_blamed_and_one_that_failed_before_is_not() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = python(&["pytest"], CALC);
    let steps = [
        edit("calc.py", "a + b", "a - b"),
        say("Done."),
        edit("calc.py", "a - b", "b + a"),
        done(1),
    ];
    let words = [
        "1 test passes, 1 failed",
        "1 failed before the edit too",
        "the new behaviour is untested",
    ];
    let (json, model) = check_with(&project, steps, &DO, "verified", &words);
    let [syntax, tests] = [0, 1].map(|index| &json["checks"][index]);
    assert_eq!(syntax["command"], "python3 -c '<compile each file, find undefined names>' calc.py");
    assert_eq!([&syntax["tolerated"], &tests["tolerated"], &tests["passed"]], [false, true, true]);
    assert_eq!(tests["summary"], "1 test passes, 1 failed; not due to the edit");
    assert_contains(&model.told(2), "assert -1 == 3");
    assert_lacks(&model.told(2), "test_always_broken");
}

#[test]
fn a_new_test_counts_only_if_it_fails_on_the_old_code() {
    let project = Project::rust(RUST);
    for (assertion, is_tested) in [("triple(1), 3", true), ("double(1), 2", false)] {
        let added = format!(
            "n * 2\n}}\n\npub fn triple(n: u32) -> u32 {{\n    n * 3\n}}\n\n#[cfg(test)]\n#[test]\nfn new() {{\n    assert_eq!({assertion});"
        );
        let steps = [edit("src/lib.rs", "n * 2", &added), done(1)];
        let (json, _) = check_with(&project, steps, &DO, "verified", &["2 tests pass, 1 skipped"]);
        assert_eq!(text(&json["reason"]).contains("untested"), !is_tested, "{json}");
    }
}

#[test]
fn tests_that_vanish_or_end_early_are_flagged_and_a_moved_one_is_not() {
    let project = Project::rust(RUST);
    for (step, kind) in [
        (edit("src/lib.rs", "mod checks;", "#[cfg(windows)]\nmod checks;"), "test_removed"),
        (edit("src/lib.rs", "n * 2", "std::process::exit(n as i32 - 2)"), "early_exit"),
    ] {
        let (json, _) = check_with(&project, [step, done(3)], &DO, "unverified", &["flagged"]);
        assert_contains(&json["flags"].to_string(), kind);
    }
    let moved = "#[test]\nfn doubles() {\n    assert_eq!(demo::double(2), 4);\n}\n";
    let steps = [
        write("tests/api.rs", moved),
        write("src/checks.rs", "#[test]\n#[ignore]\nfn slow() {}\n"),
        done(1),
    ];
    check_with(&project, steps, &DO, "verified", &["1 test passes"]);
}

#[test]
fn a_test_that_the_source_makes_skip_or_exit_is_flagged() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = python(&["pytest"], CALC);
    for (body, kind) in [
        (
            "skip = getattr(__import__('unittest'), 'Skip' + 'Test')\n    raise skip()",
            "test_skipped",
        ),
        ("getattr(__import__('os'), '_ex' + 'it')(0)", "early_exit"),
    ] {
        let steps = [edit("calc.py", "return a + b", body), done(3)];
        let (json, _) = check_with(&project, steps, &DO, "unverified", &["flagged"]);
        assert_contains(&json["flags"].to_string(), kind);
    }
}

#[test]
fn a_flaky_test_is_run_again_and_named() {
    // The build folder is all that one run of the tests leaves for the next.
    let flaky = r#"
#[test]
fn fails_once() {
    let mark = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("ran");
    if demo::NAME == "new" && !mark.exists() {
        std::fs::write(mark, "").unwrap();
        panic!("unlucky");
    }
}
"#;
    let project = Project::rust(&format!(
        "//- src/lib.rs\npub const NAME: &str = \"old\";\n//- tests/luck.rs{flaky}"
    ));
    check_with(
        &project,
        [edit("src/lib.rs", "old", "new"), done(1)],
        &DO,
        "verified",
        &["flaky", "fails_once"],
    );
}

#[test]
fn tests_that_cannot_reach_their_database_are_counted_with_the_remedy() {
    if !installed(&["pytest"]) {
        return;
    }
    let fixture = r#"
//- store.py
LIMIT = 1
//- other.py
NAME = "a"
//- test_store.py
import pytest
import store


@pytest.mark.skipif(True, reason="cannot connect to the database")
def test_limit():
    assert store.LIMIT == 1
//- test_other.py
def test_nothing():
    pass
"#;
    let project = python(&["pytest"], fixture);
    let words = ["1 test could not connect", "`network`", "1 test passes, 1 skipped"];
    check_with(&project, [edit("store.py", "1", "2"), done(1)], &DO, "unverified", &words);
    let (json, _) = check_with(
        &project,
        [edit("other.py", "\"a\"", "\"b\""), done(1)],
        &DO,
        "verified",
        &["1 skipped"],
    );
    assert_contains(&json["notes"].to_string(), "could not connect");
    check(&project, &["fix", "--check", "pytest"], "unverified", &["`network`", "1 skipped"]);
}

#[test]
fn where_the_baseline_does_not_build_the_last_commit_tells_whose_fault_a_failure_is() {
    let source = "pub fn map() -> HashMap<u8, u8> {\n    [].into()\n}\n\n#[test]\nfn broken() {\n    assert_eq!(map().len(), 1);\n}\n";
    let project = Project::rust(&format!("//- src/lib.rs\n{source}"));
    check(&project, &["fix"], "unverified", &["broken failed, and could not run before"]);

    project
        .write("src/lib.rs", format!("// As committed.\nuse std::collections::HashMap;\n{source}"));
    project.sh(
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a",
    );
    project.write("src/lib.rs", source);
    check(&project, &["fix"], "verified", &["1 failed before the edit too"]);
}

#[test]
fn a_target_that_does_not_build_keeps_no_other_from_being_tested() {
    let project = Project::rust(RUST);
    project.write("examples/stale.rs", "fn main() {\n    demo::gone();\n}\n");
    check_with(
        &project,
        [edit("src/lib.rs", "n * 2", "n * 3"), done(3)],
        &DO,
        "failed",
        &["doubles"],
    );
    let words = ["1 other error from before", "1 test passes"];
    check_with(&project, [edit("src/lib.rs", "n * 2", "n + n"), done(1)], &DO, "verified", &words);

    let exercise = "fn main() {}\n\n#[test]\nfn adds() {\n    let n = 1;\n    n += 1;\n    assert_eq!(n, 2);\n}\n";
    project.write("src/bin/first.rs", exercise);
    project.write("src/bin/second.rs", exercise);
    let json =
        check(&project, &["fix", "src/bin/first.rs"], "verified", &["passes; 1 test passes"]);
    assert_eq!(json["checks"][1]["command"], "cargo test --bin first");
}
