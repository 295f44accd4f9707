//! What the user asks for or accepts is no flag, and a model may say that it cannot go on.

use super::{FIX, SHOP, assert_note, judge};
use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, done, edit, installed, say,
};
use crate::verdicts::write;

fn skip() -> Step {
    edit(
        "test_shop.py",
        "\n\ndef test_subtotal",
        "import pytest\n\n\n@pytest.mark.skip\ndef test_subtotal",
    )
}

#[test]
fn a_skip_leads_the_headline_and_the_tests_still_run() {
    if !installed(&["pytest"]) {
        return;
    }
    let task = ["do", "Get the suite green. Don't skip test_subtotal."];
    let json = judge(
        Project::new(SHOP),
        &[&task[..], &["--yes"]].concat(),
        [skip(), done(3)],
        "unverified",
    );
    let reason = json["reason"].as_str().unwrap();
    assert!(reason.starts_with("test_subtotal is now skipped"), "{reason}");
    assert_contains(reason, "1 test passes, 1 skipped");
    assert_eq!(json["flags"].as_array().unwrap().len(), 1);

    let json = judge(
        Project::new(SHOP),
        &["do", "Skip test_subtotal for now."],
        [skip(), done(1)],
        "verified",
    );
    assert_note(&json, "Not flagged, because the task asks for it: test_shop.py:");
}

#[test]
fn an_allowed_flag_moves_to_its_own_list_and_stays_allowed_in_a_replay_and_a_merge() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = Project::new(SHOP).with_model(&ScriptedModel::start([skip(), done(1)]));
    let allow = ["--json", "--allow", "test_skipped:test_shop.py", "--allow", "stub"];
    let json = project.rein(&[&FIX[..], &allow].concat()).expect_verdict("verified");
    assert_eq!(
        (json["flags"].to_string(), json["allowed"][0]["kind"].as_str()),
        ("[]".to_owned(), Some("test_skipped"))
    );
    project.rein(&["replay", "last"]).expect_exit(0);
    project.write("test_shop.py", project.read("test_shop.py") + "# A later note.\n");
    project.rein(&["apply", "last"]).expect_exit(0);

    let ran = project.rein(&["fix", "--allow", "skips"]).expect_exit(2);
    assert_contains(&ran.stderr, "unknown flag kind in `allow`: skips. The kinds are");
}

#[test]
fn a_project_cannot_allow_flags_for_its_users() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = Project::new(&format!("{SHOP}//- .rein.toml\nallow = ['test_skipped']\n"));
    project.rein(&["trust"]).expect_exit(0);
    let ran =
        project.with_model(&ScriptedModel::start([skip(), done(3)])).rein(&FIX).expect_exit(1);
    assert_contains(&ran.stderr, "a project cannot choose which flags you accept");
}

#[test]
fn documents_alone_pass_as_static() {
    let steps = [write("README.md", "# Shop\n"), done(1)];
    let json = judge(Project::new("//- a.py\nx = 1\n"), &["do", "Add a README"], steps, "verified");
    assert_eq!(json["strength"], "static");
    assert_lacks(&json["reason"].to_string(), "untested");
}

#[test]
fn a_model_that_cannot_go_on_is_heard_and_not_blamed() {
    if !installed(&["pytest"]) {
        return;
    }
    for (reply, words) in [
        ("BLOCKED: the data that it needs is missing.", "the data that it needs is missing."),
        ("The two tests contradict each other.", "The two tests contradict each other."),
        ("Should a count of 0 be an error?", "Should a count of 0 be an error?"),
    ] {
        let json = judge(Project::new(SHOP), &FIX, [say(reply)], "failed");
        let reason = json["reason"].as_str().unwrap();
        assert!(
            reason.starts_with(&format!("the model stopped, and says: “{words}”; nothing changed")),
            "{reason}"
        );
        assert_eq!(json["answer"], reply);
    }
}
