//! Every way in which a run is stopped says why, and keeps the work so far.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::support::{Project, Ran, ScriptedModel, Step, assert_contains, call, edit};

/// Runs the script until it is stopped, for `reason`.
#[track_caller]
fn stopped(
    settings: &str,
    steps: impl IntoIterator<Item = Step>,
    reason: &str,
) -> (ScriptedModel, Value) {
    let model = ScriptedModel::start(steps);
    let project = greeting().with_model(&model).with_user_settings(settings);
    let json = project.rein(&fix_greeting(&["--json"])).expect_verdict("failed");
    assert_contains(json["reason"].as_str().unwrap(), reason);
    (model, json)
}

fn searches() -> impl Iterator<Item = Step> {
    (0..30).map(|number| call("search", json!({"pattern": format!("word{number}")})))
}

#[test]
fn steps_are_limited() {
    let steps = [edit("greeting.txt", "helo", "hullo")].into_iter().chain(searches());
    let (model, json) = stopped("max_steps = 3", steps, "limit of 3 steps");
    assert_eq!(model.received().len(), 3);
    assert_contains(json["diff"].as_str().unwrap(), "+hullo");
}

#[test]
fn tokens_are_limited() {
    let (model, _) = stopped("max_tokens = 200", searches(), "limit of 200 tokens");
    assert_eq!(model.received().len(), 2);
}

#[test]
fn time_is_limited_even_within_a_reply() {
    stopped("max_seconds = 1", [Step::hang()], "time limit of 1 s");
}

#[test]
fn a_tool_that_keeps_failing_trips_the_breaker() {
    let steps = (0..30).map(|number| edit("greeting.txt", &format!("absent{number}"), "x"));
    let (model, _) = stopped("max_tool_failures = 3", steps, "edit_file failed 3 times in a row");
    assert_eq!(model.received().len(), 3);
}

#[test]
fn a_repeated_call_is_warned_of_and_then_stopped() {
    let steps = (0..30).map(|_| call("read_file", json!({"path": "greeting.txt"})));
    let (model, _) = stopped("", steps, "repeated the same read_file call");
    assert_contains(&model.told(3), "Warning");
    assert_eq!(model.received().len(), 5);
}

#[test]
fn edits_that_alternate_are_warned_of_and_then_stopped() {
    let steps = (0..15)
        .flat_map(|_| [edit("greeting.txt", "helo", "hi"), edit("greeting.txt", "hi", "helo")]);
    let (model, _) = stopped("", steps, "kept undoing and redoing its edits");
    assert_contains(&model.told(4), "Warning");
    assert_eq!(model.received().len(), 6);
}

#[test]
fn a_call_that_was_cut_off_does_not_run() {
    let arguments = r#"{"path": "greeting.txt", "content": "hello"}"#;
    let steps = (0..9).map(|_| Step::reply("", &[("write_file", arguments)], "length"));
    let (model, json) = stopped("", steps, "cut off at the output limit");
    assert_contains(&model.told(1), "Send less");
    assert_eq!(json["diff"], "");
}

#[test]
fn a_fix_at_the_last_step_is_still_checked() {
    let project = greeting().with_model(&ScriptedModel::start([right_greeting()]));
    project.rein(&fix_greeting(&["--json", "--max-steps", "1"])).expect_verdict("verified");
}

#[test]
fn an_instruction_that_was_stopped_halfway_is_not_verified() {
    let model = ScriptedModel::start([right_greeting()]);
    let project = greeting().with_model(&model).with_user_settings("[[check]]\ncommand = \"true\"");
    project.rein(&["do", "tidy up", "--json", "--max-steps", "1"]).expect_verdict("unverified");
}

#[test]
fn ctrl_c_stops_the_stream_and_keeps_the_work() {
    let model = ScriptedModel::start([right_greeting(), Step::hang()]);
    let project = greeting().with_model(&model);
    let before = project.snapshot();
    let mut command = project.rein_command(&fix_greeting(&["--json", "--apply"]));
    let rein = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    model.wait_for_requests(2);

    kill_process(Pid::from_child(&rein), Signal::INT).unwrap();

    let json = Ran::from(rein.wait_with_output().unwrap()).expect_verdict("cancelled");
    assert_contains(json["diff"].as_str().unwrap(), "+hello");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_hook_also_guards_what_no_model_declared_done() {
    let hook = "[[hook]]\non = \"before_finish\"\ncommand = \"echo not on Fridays >&2; exit 2\"\n";
    let stopped =
        greeting().with_model(&ScriptedModel::start([right_greeting()])).with_user_settings(hook);
    stopped.rein(&fix_greeting(&["--json", "--max-steps", "1"])).expect_verdict("unverified");

    let quick = Project::rust(
        "//- src/lib.rs\npub fn f() -> u8 {\n    let x = 1;\n    x += 1;\n    x\n}\n",
    );
    let ran = quick.with_user_settings(hook).rein(&["fix", "--json"]);
    assert_contains(&ran.stderr, "not on Fridays");
    ran.expect_verdict("unverified");
}
