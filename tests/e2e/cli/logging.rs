//! The debug log of `REIN_LOG`.

use serde_json::json;

use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks, call, done, edit};

const KEY: &str = "sk-4f9a1c77e2b05d36";

/// The log of a fix whose check names a key and a control code, and what the model's command printed.
fn log(value: &str) -> (String, String) {
    let command = json!({"command": "echo \"[$REIN_LOG]\" # a remark"});
    let model =
        ScriptedModel::start([call("run_command", command), edit("a.txt", "old", "new"), done(1)]);
    let project = Project::new("//- a.txt\nold diary\n").with_model(&model);
    let project = project.with_env("REIN_LOG", value).with_env("REIN_API_KEY", KEY);
    let check = format!("grep -q new a.txt # {KEY} \x1b[2J");
    let ran = project.rein(&["fix", "--json", "--yes", "--check", &check]);
    assert_lacks(&ran.stderr, "\x1b");
    let events: Vec<_> = ran.stderr.lines().filter(|line| line.contains(" rein::")).collect();
    let events = events.join("\n");
    ran.expect_verdict("verified");
    (events, model.told(1))
}

#[test]
fn it_shows_commands_requests_and_syncs_but_no_secret() {
    let (events, printed) = log("trace");
    for wanted in ["command started", "grep -q new", "command ended", "request", "slot sync"] {
        assert_contains(&events, wanted);
    }
    [KEY, "diary", "a remark"].iter().for_each(|unwanted| assert_lacks(&events, unwanted));
    assert_contains(&printed, "[]");
    assert_lacks(&printed, "rein::");
}

#[test]
fn it_is_off_by_default_and_can_be_limited_to_a_module() {
    assert_eq!(log("").0, "");
    let events = log("warn, rein::model=debug").0;
    assert_contains(&events, "rein::model");
    assert_lacks(&events, "rein::shadow");
}

#[test]
fn a_bad_value_is_refused() {
    for value in ["debgu", "rein::shadow=loud", "hyper=trace", "rein=", "debug,"] {
        let ran = Project::new("").with_env("REIN_LOG", value).rein(&["runs"]).expect_exit(2);
        assert_contains(&ran.stderr, &format!("REIN_LOG is {value:?}; set it to a level"));
    }
}
