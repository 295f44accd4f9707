//! Errors that were there before, errors uncovered and errors caused; and fixing all.

use super::{check, check_with, text};
use crate::support::{Project, assert_contains, done, edit, say};

const WRONG_TYPE: &str = "pub fn one() -> u32 {\n    \"1\"\n}\n";

#[test]
fn an_error_elsewhere_is_counted_and_one_that_the_edit_causes_is_refused() {
    let project = Project::rust("");
    let rest =
        "\npub fn two() -> u32 {\n    one() + 1\n}\n\npub fn other() -> bool {\n    [3]\n}\n";
    project.write("src/lib.rs", format!("{WRONG_TYPE}{rest}"));
    let arguments = ["fix", "src/lib.rs:2"];

    let steps = [edit("src/lib.rs", "\"1\"", "// Shifts the lines.\n    1"), done(1)];
    check_with(
        &project,
        steps,
        &arguments,
        "verified",
        &["1 other error from before", "no tests ran"],
    );

    let steps = [edit("src/lib.rs", "one() -> u32", "one() -> &'static str"), done(3)];
    let (_, model) =
        check_with(&project, steps, &arguments, "failed", &["1 new problem", "src/lib.rs:6"]);
    assert_contains(&model.told(2), "E0369");

    // The compiler now stops sooner, so the target is out of sight but not fixed.
    check_with(
        &project,
        [edit("src/lib.rs", "\"1\"", "(\"1\""), done(3)],
        &arguments,
        "failed",
        &["remains"],
    );

    let (json, model) =
        check_with(&project, [say("Fixed."), done(2)], &arguments, "failed", &["nothing changed"]);
    assert_contains(&model.told(1), "mismatched types");
    assert_eq!(json["checks"][0]["passed"], false);
}

#[test]
fn an_uncovered_error_blocks_only_where_it_is_in_scope_or_uses_the_change() {
    let project = Project::rust("//- src/lib.rs\npub fn one() -> u32 {\n    (1\n}\n");
    let source = project.read("src/lib.rs");
    let steps = |times| [edit("src/lib.rs", "(1", "1"), done(times)];
    let line = ["fix", "src/lib.rs:2", "--no-quick-fix"];

    project.write("src/lib.rs", format!("{source}\npub fn other() -> bool {{\n    [3]\n}}\n"));
    check_with(&project, steps(1), &line, "verified", &["1 other problem uncovered"]);
    check_with(&project, steps(3), &["fix"], "failed", &["fixed 1 of 2 problems", "src/lib.rs:6"]);
    check(&project, &["fix", "src/lib.rs:6"], "unverified", &["the checks never reach"]);

    project.write("src/lib.rs", format!("{source}\npub fn user() -> bool {{\n    [one()]\n}}\n"));
    check_with(&project, steps(3), &line, "failed", &["1 new problem"]);
}

#[test]
fn a_partial_fix_is_offered_and_says_what_is_left() {
    let project = Project::rust("");
    let rest = "\npub fn maps() -> [BTreeMap<u8, u8>; 1] {\n    [BTreeMap::new()]\n}\n";
    project.write("src/lib.rs", format!("{WRONG_TYPE}{rest}"));
    let json = check(&project, &["fix"], "failed", &["fixed 2 of 3 problems", "mismatched types"]);
    assert_contains(text(&json["diff"]), "+use std::collections::BTreeMap;");
    assert_contains(&json["notes"].to_string(), "Not fixed: src/lib.rs:");

    let (_, model) =
        check_with(&project, [done(3)], &["fix", "--no-quick-fix"], "failed", &["3 problems"]);
    let told = model.told(0);
    assert_contains(&told, "The same cause shows at src/lib.rs:6");
    assert!(told.find("cannot find type").unwrap() < told.find("error[E0308]").unwrap(), "{told}");
}

#[test]
fn a_target_that_is_taken_out_of_the_build_is_not_fixed() {
    let project =
        Project::rust(&format!("//- src/lib.rs\npub mod one;\n//- src/one.rs\n{WRONG_TYPE}"));
    for step in [
        edit("src/lib.rs", "pub mod one;", "pub fn other() {}"),
        edit("src/one.rs", "pub fn", "#[cfg(any())]\npub fn"),
    ] {
        check_with(&project, [step, done(3)], &["fix"], "failed", &["the problem remains"]);
    }
}
