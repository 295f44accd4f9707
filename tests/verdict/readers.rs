//! The parts of a change that no check reads.

use super::builder::{Case, fails, found, instruction, passes, tests};
use crate::checks::Report;
use crate::checks::Role::{Configured, Fast, Tests};
use crate::run::Verdict::{Unverified, Verified};
use crate::verdict::Version::{Garbled, Removed};

const SEEN: &str = "lint passes; no tests ran; the new behaviour is untested";

fn code() -> Case {
    let case = instruction().edit("shop/a.rs", "const A: u8 = 1;\n", "const A: u8 = 2;\n");
    case.check(Fast, "lint").after(found(&["shop/a.rs"], &[]))
}

#[test]
fn prose_beside_code_is_named_as_unchecked_and_any_other_unread_file_is_a_doubt() {
    let with = |path| code().change(path, None, Some("A is 2.\n"));
    for path in ["README.md", "docs/use.rst", "CHANGELOG", "shop/README.md"] {
        with(path).is(
            Verified,
            &SEEN.replace("ran; ", &format!("ran; the text in {path} was not checked; ")),
        );
    }
    for path in [
        "history",
        "shop/AUTHORS.txt",
        "shop/news.md",
        "shop/prompt.md",
        "docs/rates.csv",
        "AGENTS.md",
    ] {
        with(path).is(Unverified, &format!("no check reads {path}; {SEEN}"));
    }
    let mut only_prose = instruction().edit("README.md", "a", "b");
    only_prose.inspection.signs = Default::default();
    only_prose.is(Verified, "no tests ran; the text in README.md was not checked");
}

#[test]
fn code_that_the_build_leaves_out_is_unread() {
    let judgement = (code().change("shop/new.rs", None, Some("")))
        .is(Unverified, &format!("no check reads shop/new.rs; {SEEN}"));
    let advice = "shop/new.rs is not compiled: no `mod` line declares it.";
    assert_eq!(judgement.feedback().unwrap(), advice);
    (code().that(|it| _ = it.skipped_lines.insert("shop/a.rs".into(), vec![1..=1]))).is(
        Unverified,
        &format!("no check reads shop/a.rs:1, which is disabled in this build; {SEEN}"),
    );
}

#[test]
fn a_deleted_file_must_have_been_read_before() {
    let deleting = |read| code().change("shop/old.rs", Some(""), None).before(found(read, &[]));
    deleting(&["shop/old.rs"]).is(Verified, SEEN);
    deleting(&[]).is(Unverified, &format!("no check reads shop/old.rs; {SEEN}"));
}

#[test]
fn a_command_reads_a_file_if_nonsense_in_it_makes_the_command_fail() {
    let make = |command| {
        code()
            .edit("rates.csv", "1", "2")
            .check(Configured, command)
            .before(passes())
            .after(passes())
    };
    let seen = |command| format!("lint passes; {command} passes; the new behaviour is untested");
    make("make").run(Garbled("rates.csv".into()), fails("bad")).is(Verified, &seen("make"));
    (make("make").run(Garbled("rates.csv".into()), passes()))
        .is(Unverified, &format!("no check reads rates.csv; {}", seen("make")));
    let named = |output: &str| {
        let removed = Report { output: output.into(), ..passes() };
        make("scan rates.csv")
            .run(Garbled("rates.csv".into()), passes())
            .run(Removed("rates.csv".into()), removed)
    };
    named("rates.csv: No such file").is(Verified, &seen("scan rates.csv"));
    named("").is(Unverified, &format!("no check reads rates.csv; {}", seen("scan rates.csv")));
}

#[test]
fn the_tests_are_not_probed_for_a_source_that_is_not_compiled() {
    let case = code().change("shop/new.rs", None, Some("")).check(Tests, "tests");
    case.before(tests(&["a"])).after(tests(&["a"])).is(
        Unverified,
        "no check reads shop/new.rs; lint passes; 1 test passes; the new behaviour is untested",
    );
}
