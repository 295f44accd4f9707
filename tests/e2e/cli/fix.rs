//! The main job, from a broken project to a verified diff.

use std::path::Path;

use serde_json::json;

use crate::support::{
    Project, Ran, ScriptedModel, assert_contains, assert_lacks, call, done, edit, installed, say,
};

fn invoice() -> Project {
    Project::rust(
        r#"
//- src/lib.rs
mod tax;

pub fn total(net: u32) -> u32 {
    net + tax::on(net)
}

#[test]
fn adds_the_tax() {
    assert_eq!(total(100), 120);
}
//- src/tax.rs
pub struct Tax {
    pub cents: u32,
}

pub fn on(net: u32) -> Tax {
    Tax { cents: net / 5 }
}
"#,
    )
}

#[test]
fn the_readmes_example_is_verified_with_no_model() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/word-count");
    let user = Project::new("");
    assert!(user.command("cp").arg("-R").arg(example).arg(".").status().unwrap().success());
    let ran = user.rein(&["fix", "-C", "word-count"]).expect_exit(0);
    assert_contains(&ran.stdout, "+use std::collections::HashMap;");
    assert_contains(&ran.stdout, "+    let mut counts");
    assert_contains(&ran.stderr, "verified: ");
    assert_contains(&ran.stderr, "2 tests pass");
    assert_lacks(&ran.stderr, "rein trust");
}

#[test]
fn a_wrong_edit_goes_back_to_the_model_and_only_the_right_one_is_proposed() {
    let model = ScriptedModel::start([
        edit("src/lib.rs", "tax::on(net)", "tax::on(net).amount"),
        say("fixed"),
        edit("src/lib.rs", ".amount", ".cents"),
        say("fixed"),
    ]);
    let project = invoice().with_model(&model);
    project.sh("cargo check --offline || test -d target");
    let before = project.snapshot();

    let json = project.rein(&["fix", "src/lib.rs:4", "--json"]).expect_verdict("verified");

    let first = model.told(0);
    for wanted in ["cannot add `Tax` to `u32`", "pub fn total", "src/tax.rs", "pub fn on(net: u32)"]
    {
        assert_contains(&first, wanted);
    }
    assert_contains(&model.told(2), "no field `amount` on type `Tax`");
    let diff = json["diff"].as_str().unwrap();
    assert_contains(diff, "+    net + tax::on(net).cents\n");
    assert_lacks(diff, "amount");
    assert_contains(json["reason"].as_str().unwrap(), "1 test pass");
    assert!(json["checks"].as_array().unwrap().iter().all(|check| check["passed"] == true));
    assert_eq!(json["usage"]["requests"], 4);
    assert_eq!(project.snapshot(), before);

    project.write("../fix.diff", diff);
    project.sh("git apply ../fix.diff && cargo check --offline");
}

#[test]
fn a_model_that_never_fixes_it_ends_failed_and_nothing_is_written() {
    let model = ScriptedModel::start([
        say("fixed"),
        edit("src/lib.rs", "on(net)", "on(net).amount"),
        done(3),
    ]);
    let project = invoice().with_model(&model);
    let before = project.snapshot();

    let json = project.rein(&["fix", "--json", "--apply", "--yes"]).expect_verdict("failed");

    assert_contains(&model.told(1), "cannot add `Tax` to `u32`");
    assert_contains(json["reason"].as_str().unwrap(), "made no further change");
    assert_contains(json["diff"].as_str().unwrap(), ".amount");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn with_no_model_and_no_quick_fix_it_says_how_to_name_one() {
    let Ran { stdout, stderr, .. } = invoice().rein(&["fix"]).expect_exit(1);
    assert_eq!(stdout, "");
    assert_contains(&stderr, "no model is set");
    assert_contains(&stderr, "--model PROVIDER/NAME");
}

#[test]
fn a_goal_is_verified_in_the_projects_environment_though_a_linter_is_missing() {
    let model = ScriptedModel::start([
        call("run_command", json!({"command": "python -c 'import sys; print(sys.prefix)'"})),
        edit("sums.py", "a - b", "a + b"),
        done(1),
    ]);
    let project = Project::new(
        "//- pyproject.toml\n[tool.mypy]\n//- sums.py\ndef add(a, b):\n    return a - b\n",
    );
    project.sh("python3 -m venv --without-pip .venv");
    let project = project.with_model(&model).with_env("PATH", "/usr/bin:/bin");

    let goal = "python -B -c 'import sums; assert sums.add(2, 3) == 5'";
    let json = project.rein(&["fix", "--json", "--check", goal]).expect_verdict("verified");

    assert_contains(&model.told(1), "project/.venv");
    assert_contains(json["reason"].as_str().unwrap(), "mypy is not installed");
}

#[test]
fn a_goal_may_be_the_very_command_of_a_default_check() {
    if !installed(&["pytest"]) {
        return;
    }
    let model = ScriptedModel::start([edit("sums.py", "a - b", "a + b"), done(1)]);
    let project = Project::new(
        "//- sums.py\ndef add(a, b):\n    return a - b\n//- test_sums.py\nfrom sums import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    );
    let ran = project.with_model(&model).rein(&["fix", "--json", "--check", "pytest"]);
    assert_contains(ran.expect_verdict("verified")["reason"].as_str().unwrap(), "1 test passes");
}

#[test]
fn a_model_that_makes_it_worse_does_not_cost_the_quick_fixes() {
    let model =
        ScriptedModel::start([edit("src/lib.rs", "fn good", "fn good() {} fn good"), done(3)]);
    let project = Project::rust(
        "//- src/lib.rs\npub fn good() -> HashSet<u8> {\n    HashSet::new()\n}\n\npub fn bad() -> u8 {\n    [1, 2]\n}\n",
    );

    let json = project.with_model(&model).rein(&["fix", "--json"]).expect_verdict("failed");

    assert_contains(json["diff"].as_str().unwrap(), "+use std::collections::HashSet;");
    assert_lacks(json["diff"].as_str().unwrap(), "fn good() {}");
    assert_contains(&json["notes"].to_string(), "Not fixed: src/lib.rs");
}
