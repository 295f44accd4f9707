//! Which cargo command is chosen, and which of its suggestions count.

use super::{check, check_with, text, write};
use crate::support::{Project, assert_contains, assert_lacks, done, edit, say};

pub const WORKSPACE: &str = r#"
//- Cargo.toml
[workspace]
members = ["base", "app"]
default-members = ["app"]
resolver = "2"
//- base/Cargo.toml
[package]
name = "base"
version = "0.1.0"
edition = "2021"
[features]
extra = []
//- base/src/lib.rs
#[cfg(feature = "extra")]
pub mod extra;

pub fn rate() -> u32 {
    2
}
//- base/src/extra.rs
pub fn extra() {}
//- app/Cargo.toml
[package]
name = "app"
version = "0.1.0"
edition = "2021"
[dependencies]
base = { path = "../base" }
//- app/src/lib.rs
pub fn total() -> u32 {
    base::rate() * 2
}
"#;

#[test]
fn several_slips_are_fixed_in_turn_and_the_project_is_untouched() {
    let project = Project::rust("");
    let source = "\u{feff}// größe 🦀\npub fn f() -> usize {\n    let map = HashMap::new();\n    map.insert(1, 2);\n    map.len()\n}\n\n#[test]\nfn counts() {\n    assert_eq!(f(), 1);\n}\n";
    project.write("src/lib.rs", source.replace('\n', "\r\n"));
    let before = project.snapshot();
    let json = check(&project, &["fix"], "verified", &["cargo check passes; 1 test passes"]);
    assert_contains(text(&json["diff"]), "use std::collections::HashMap;\r\n");
    assert_contains(text(&json["diff"]), "+    let mut map = HashMap::new();\r\n");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_guess_is_never_verified_as_a_quick_fix_and_goes_to_the_model_as_a_hint() {
    let moved = "pub fn f(text: String) -> (String, String) {\n    let first = text;\n    (first, text)\n}\n";
    let guard = "pub fn f(lock: &std::sync::Mutex<()>) {\n    let guard = lock.lock();\n}\n";
    let project = Project::rust("");
    for (source, guess) in [(guard, "_guard"), (moved, "text.clone()")] {
        project.write("src/lib.rs", source);
        assert_contains(text(&check(&project, &["fix"], "unverified", &["guess"])["diff"]), guess);
    }
    let steps = [edit("src/lib.rs", "= text;", "= text.clone();"), done(1)];
    let (_, model) = check_with(&project, steps, &["fix"], "verified", &["no tests ran"]);
    assert_contains(&model.told(0), "clone");
}

#[test]
fn clippy_reads_a_file_before_it_is_called_clean() {
    let project = Project::rust("//- src/lib.rs\npub fn f() -> u32 {\n    return 1;\n}\n");
    check(&project, &["fix", "src/lib.rs:2", "--apply"], "verified", &["cargo clippy"]);
    assert_eq!(project.read("src/lib.rs"), "pub fn f() -> u32 {\n    1\n}\n");
    check(&project, &["fix"], "clean", &["cargo check and cargo clippy find nothing"]);
}

#[test]
fn a_members_test_and_code_behind_a_feature_are_read() {
    let project = Project::new(WORKSPACE);
    project.write(
        "base/tests/api.rs",
        "#[test]\nfn t() {\n    let n = 1;\n    n += 1;\n    assert_eq!(n, base::rate());\n}\n",
    );
    check(&project, &["fix", "--apply"], "verified", &["1 test passes"]);

    project.write("base/src/extra.rs", "pub fn extra() -> HashSet<u8> {\n    [1].into()\n}\n");
    for arguments in [&["fix"][..], &["fix", "base/src/extra.rs:1"]] {
        check(&project, arguments, "verified", &["cargo check --features extra pass"]);
    }
}

#[test]
fn a_change_behind_a_feature_is_checked_with_it_though_a_benchmark_needs_nightly() {
    let project = Project::new(WORKSPACE);
    project.write("base/benches/speed.rs", "#![feature(test)]\n");
    let tested = "pub fn extra() {}\n\n#[test]\nfn runs() {\n    extra();\n}\n";
    let steps = [
        write("base/src/extra.rs", "pub fn extra() -> u8 {}\n"),
        say("Done."),
        write("base/src/extra.rs", tested),
        done(1),
    ];
    let words = ["`cargo test -p base --features extra`: 1 test passes"];
    let (_, model) = check_with(&project, steps, &["do", "Test it"], "verified", &words);
    assert_contains(&model.told(2), "mismatched types");
}

#[test]
fn a_change_that_breaks_a_dependent_goes_back_to_the_model() {
    let project = Project::new(WORKSPACE);
    let steps = [
        edit("base/src/lib.rs", "-> u32", "-> u64"),
        say("Done."),
        edit("app/src/lib.rs", "-> u32", "-> u64"),
        done(1),
    ];
    let words = ["cargo check passes", "no tests ran", "the new behaviour is untested"];
    let (_, model) = check_with(&project, steps, &["do", "Widen the rate"], "verified", &words);
    assert_contains(&model.told(2), "app/src/lib.rs:2");
}

#[test]
fn what_no_check_reads_is_neither_clean_nor_verified() {
    let project = Project::new(WORKSPACE);
    project.write("base/src/orphan.rs", "fn broken( {\n");
    project.write("rates.csv", "1\n");
    check(
        &project,
        &["fix", "base/src/orphan.rs"],
        "unverified",
        &["no check reads base/src/orphan.rs"],
    );
    let gated =
        "#[cfg(target_os = \"haiku\")]\npub fn off() -> u32 {\n    \"no\"\n}\n\npub fn rate";
    for (step, place) in [
        (write("base/src/new.rs", "pub fn new() {}\n"), "base/src/new.rs"),
        (edit("base/src/lib.rs", "pub fn rate", gated), "which is disabled in this build"),
        (edit("rates.csv", "1", "2"), "rates.csv"),
    ] {
        check_with(
            &project,
            [step, done(if place == "base/src/new.rs" { 3 } else { 1 })],
            &["do", "Change it"],
            "unverified",
            &["no check reads", place],
        );
    }
}

#[test]
fn only_a_file_that_was_formatted_is_formatted_again() {
    let project = Project::rust("");
    for (rest, expected) in [("", "+    1 + 1\n"), ("pub fn g( ) {}\n", "+    1+1\n")] {
        project.write("src/lib.rs", format!("pub fn f() -> u32 {{\n    \"2\"\n}}\n{rest}"));
        let steps = [edit("src/lib.rs", "\"2\"", "1+1"), done(1)];
        let (json, _) = check_with(&project, steps, &["fix"], "verified", &[]);
        assert_contains(text(&json["diff"]), expected);
        assert_lacks(text(&json["diff"]), "+pub fn g");
    }
}

#[test]
fn a_broken_manifest_is_a_target_and_a_missing_cargo_is_an_error() {
    let project = Project::rust("//- src/lib.rs\n");
    project.write("Cargo.toml", project.read("Cargo.toml").replace("\"demo\"", "\"demo"));
    let steps = [edit("Cargo.toml", "\"demo", "\"demo\""), done(1)];
    let (_, model) = check_with(&project, steps, &["fix"], "verified", &[]);
    assert_contains(&model.told(0), "Cargo.toml:2");

    let empty = project.scratch.path().to_str().unwrap().to_owned();
    let ran = project.with_env("PATH", &empty).rein(&["fix"]).expect_exit(2);
    assert_contains(&ran.stderr, "cargo is not installed");
}

#[test]
fn prose_that_the_build_reads_is_checked() {
    let source = "#![doc = include_str!(\"../README.md\")]\npub const RATE: u32 = 1;\n";
    let readme = "```\nassert!(demo::RATE > 0);\n```\n";
    let project = Project::rust(&format!("//- src/lib.rs\n{source}//- README.md\n{readme}"));
    let change = |new, times| {
        [edit("src/lib.rs", "= 1", "= 2"), edit("README.md", "RATE > 0", new), done(times)]
    };
    check_with(&project, change("RATE > 5", 3), &["do", "Raise it"], "failed", &["1 test failed"]);
    let (json, _) =
        check_with(&project, change("RATE > 1", 1), &["do", "Raise it"], "verified", &[]);
    assert_lacks(text(&json["reason"]), "unchecked");
}
