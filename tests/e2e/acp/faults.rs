//! An agent that cannot start, crashes, hangs, prints nonsense or is stopped.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{add_agent, add_settings, logged};
use crate::check::checked_by;
use crate::shadow::rig::{Sleeper, wait_until};
use crate::support::{Project, Ran, assert_contains};

/// The agent edits a file, leaves two processes behind, and then does `action`.
fn after_an_edit(action: Value, sleeper: &Sleeper, more: &str) -> Project {
    let project = checked_by("grep -q . a.txt", "//- a.txt\nold\n");
    let work = format!("echo new > a.txt; ({0} & setsid {0} &) >/dev/null 2>&1", sleeper.command());
    add_agent(&project, "a", json!([[work, action], ["cat a.txt"]]), more);
    project
}

const DO: [&str; 5] = ["do", "Work.", "--json", "--agent", "a"];

#[test]
fn a_fault_ends_the_run_with_the_work_kept_and_no_process_left() {
    for (action, settings, wanted) in [
        (
            json!({"crash": "out of luck"}),
            "",
            "exited with code 3 before it was done. It printed: out of luck",
        ),
        (json!({"hang": null}), "stall_timeout = 8", "no message for 8 s"),
        (json!({"babble": "la la"}), "", "is not the Agent Client Protocol. It printed: la la"),
        (json!({"babble": "{\"method\": \"x\"}"}), "stall_timeout = 8", "no message for 8 s"),
        (
            json!({"error": {"code": -32603, "message": "Internal error", "data": {"details": "quota"}}}),
            "",
            "Internal error: quota",
        ),
    ] {
        let sleeper = Sleeper::new();
        let project = after_an_edit(action, &sleeper, settings);
        let json = project.rein(&DO).expect_verdict("unverified");
        assert_contains(json["reason"].as_str().unwrap(), wanted);
        assert_contains(json["diff"].as_str().unwrap(), "+new");
        assert_eq!((sleeper.count(), project.read("a.txt")), (0, "old\n".to_owned()));
    }
}

#[test]
fn the_time_limit_stops_an_agent_and_keeps_its_work() {
    let sleeper = Sleeper::new();
    let project = after_an_edit(json!({"hang": null}), &sleeper, "");
    let file = super::beside(&project, "config/rein/config.toml");
    project.write(&file, format!("max_seconds = 12\n{}", project.read(&file)));
    let json = project.rein(&DO).expect_verdict("unverified");
    assert_contains(json["reason"].as_str().unwrap(), "`max_seconds`");
    assert_contains(json["diff"].as_str().unwrap(), "+new");
    assert_eq!(sleeper.count(), 0);
}

#[test]
fn a_cancelled_run_leaves_no_process_and_resumes_with_the_agents_work() {
    let sleeper = Sleeper::new();
    let project = after_an_edit(json!({"hang": null}), &sleeper, "");
    let rein =
        project.rein_command(&DO).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| sleeper.count() == 2);
    kill_process(Pid::from_child(&rein), Signal::INT).unwrap();
    Ran::from(rein.wait_with_output().unwrap()).expect_verdict("cancelled");
    assert_eq!(sleeper.count(), 0);

    let json = project.rein(&["resume", "last", "--json"]).json();
    assert_contains(json["diff"].as_str().unwrap(), "+new");
    assert!(logged(&project, "a", "output").contains(&"new\n".to_owned()));
}

#[test]
fn a_missing_agent_program_or_login_is_told_with_the_next_step() {
    let project = Project::new("//- a.txt\n").with_env("PATH", "/usr/bin:/bin");
    let home = super::beside(&project, "home");
    let project = project.with_env("HOME", home.to_str().unwrap());
    add_agent(
        &project,
        "a",
        json!([[{"error": {"code": -32000, "message": "Authentication required"}}]]),
        "",
    );
    add_settings(&project, "[agents.gone]\ncommand = 'no-such-agent --acp'");
    add_settings(&project, "[agents.wide]\ncommand = 'true'\nstate = ['~']");
    add_settings(&project, "[agents.odd]\ncommand = 'true'\nhosts = ['https://a.test']");
    add_settings(
        &project,
        &format!("[agents.inside]\ncommand = 'true'\nstate = [{:?}]", project.root),
    );
    for (name, wanted) in [
        ("codx", "Rein knows codex, claude-code"),
        ("codex", "npm install -g @agentclientprotocol/codex-acp"),
        ("gone", "needs `no-such-agent`"),
        ("a", "not signed in"),
        ("wide", "name a more specific folder"),
        ("odd", "with no https://"),
        ("inside", "overlaps the project"),
    ] {
        let ran = project.rein(&["ask", "Why?", "--agent", name]).expect_exit(2);
        assert_contains(&ran.stderr, wanted);
    }
}
