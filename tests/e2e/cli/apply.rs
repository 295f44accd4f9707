//! `--apply` and `rein apply`.

use serde_json::json;

use super::{fix_greeting, greeting, right_greeting};
use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, call, done, edit,
};

const FIXED: &str = "hello\n\n\n\nworld\n";

/// A project with a stored run, and that run's id.
fn proposed(steps: impl IntoIterator<Item = Step>, verdict: &str) -> (Project, String) {
    let project = greeting().with_model(&ScriptedModel::start(steps));
    let json = project.rein(&fix_greeting(&["--json"])).expect_verdict(verdict);
    (project, json["run"].as_str().unwrap().to_owned())
}

#[test]
fn the_flag_writes_a_verified_proposal() {
    let project = greeting().with_model(&ScriptedModel::start([right_greeting(), done(1)]));
    let json = project.rein(&fix_greeting(&["--json", "--apply"])).expect_verdict("verified");
    assert_eq!(json["applied"], true);
    assert_eq!(project.read("greeting.txt"), FIXED);
}

#[test]
fn a_stored_run_is_applied_by_its_id_and_only_once() {
    let (project, run) = proposed([right_greeting(), done(1)], "verified");
    assert_lacks(&project.rein(&["apply", &run]).expect_exit(0).stderr, "checked again");
    assert_eq!(project.read("greeting.txt"), FIXED);
    assert_contains(&project.rein(&["apply", "last"]).expect_exit(1).stderr, "already contain");
}

#[test]
fn a_file_that_changed_since_is_merged_or_left_alone() {
    let (project, run) = proposed([right_greeting(), done(1)], "verified");

    project.write("greeting.txt", "howdy\n\n\n\nworld\n");
    assert_contains(&project.rein(&["apply", &run]).expect_exit(1).stderr, "conflicts");
    assert_eq!(project.read("greeting.txt"), "howdy\n\n\n\nworld\n");

    let check = project.read("check.sh");
    project.write("check.sh", format!("{check}! grep -q moon greeting.txt\n"));
    project.write("greeting.txt", "helo\n\n\n\nmoon\n");
    assert_contains(&project.rein(&["apply", &run]).expect_exit(1).stderr, "does not pass");
    assert_eq!(project.read("greeting.txt"), "helo\n\n\n\nmoon\n");

    project.write("greeting.txt", "helo\n\n\n\nsun\n");
    assert_contains(&project.rein(&["apply", &run]).expect_exit(0).stderr, "checked again");
    assert_eq!(project.read("greeting.txt"), "hello\n\n\n\nsun\n");
}

#[test]
fn a_change_to_any_other_file_has_the_proposal_checked_again() {
    let project = greeting();
    let check = project.read("check.sh");
    project.write("check.sh", format!("set -e\ntest -e data/needed\n{check}"));
    project.write("data/needed", "");
    let project = project.with_model(&ScriptedModel::start([right_greeting(), done(1)]));
    project.rein(&fix_greeting(&["--json"])).expect_verdict("verified");
    let before = project.read("greeting.txt");

    project.sh("rm data/needed");
    assert_contains(&project.rein(&["apply", "last"]).expect_exit(1).stderr, "does not pass");
    assert_eq!(project.read("greeting.txt"), before);

    project.write("data/needed", "");
    assert_contains(&project.rein(&["apply", "last"]).expect_exit(0).stderr, "checked again");
    assert_eq!(project.read("greeting.txt"), FIXED);
}

#[test]
fn a_file_that_is_saved_in_place_can_refuse_a_proposal_that_leaves_it_alone() {
    let (project, run) = proposed([right_greeting(), done(1)], "verified");
    project.write("check.sh", "grep -q howdy greeting.txt\n");
    assert_contains(&project.rein(&["apply", &run]).expect_exit(1).stderr, "does not pass");
}

#[test]
fn a_run_from_another_folder_says_where_it_wrote() {
    let (project, run) = proposed([right_greeting(), done(1)], "verified");
    let place = format!("1 file of {}.", project.root.display());
    for command in ["apply", "undo"] {
        assert_contains(&project.rein(&[command, &run, "-C", ".."]).expect_exit(0).stderr, &place);
    }
}

#[test]
fn a_change_on_disk_during_the_run_is_not_overwritten() {
    let project = greeting();
    let path = project.root.join("greeting.txt");
    let types = move || std::fs::write(path, "helo\n\n\n\nsun\n").unwrap();
    let model = ScriptedModel::start([right_greeting(), crate::support::say("Done.").after(types)]);
    let project = project.with_model(&model);
    project.rein(&fix_greeting(&["--apply", "--json"])).expect_verdict("verified");
    assert_eq!(project.read("greeting.txt"), "hello\n\n\n\nsun\n");
}

#[test]
fn what_is_not_verified_needs_a_yes() {
    let (project, run) = proposed([edit("greeting.txt", "helo", "hullo"), done(3)], "failed");
    assert_contains(&project.rein(&["apply", &run]).expect_exit(1).stderr, "--yes");
    assert_contains(&project.read("greeting.txt"), "helo");
    project.rein(&["apply", &run, "--yes"]).expect_exit(0);
    assert_contains(&project.read("greeting.txt"), "hullo");
}

#[test]
fn a_deletion_needs_a_second_yes() {
    let steps = [right_greeting(), call("delete_file", json!({"path": "other.txt"})), done(1)];
    let project = greeting().with_model(&ScriptedModel::start(steps));
    let before = project.snapshot();
    let goal = "sh check.sh && test ! -e other.txt";
    let ran = project.rein(&["fix", "--check", goal, "--apply"]).expect_exit(1);
    assert_contains(&ran.stderr, "verified: ");
    assert_contains(&ran.stderr, "deletes other.txt");
    assert_eq!(project.snapshot(), before);
    project.rein(&["apply", "last", "--yes"]).expect_exit(0);
    assert!(!project.root.join("other.txt").exists());
}
