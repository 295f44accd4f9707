//! Past runs: the journal, and the commands that work from it.

mod faults;
mod journal;
mod replay;
mod resume;
mod show;
mod undo;

use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, Step, call};

fn read(path: &str) -> Step {
    call("read_file", json!({"path": path}))
}

fn run(command: &str) -> Step {
    call("run_command", json!({"command": command}))
}

fn start(project: &Project, arguments: &[&str]) -> Child {
    project.rein_command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn journal_of(project: &Project, run: &Value) -> PathBuf {
    project.scratch.path().join(format!("state/rein/runs/{}.jsonl", run.as_str().unwrap()))
}

fn runs(project: &Project) -> Vec<Value> {
    project.rein(&["runs", "--json"]).expect_exit(0).json()["runs"].as_array().unwrap().clone()
}

/// The last run replays to its own diff and verdict, with no step that differs.
#[track_caller]
pub fn assert_replays(project: &Project) {
    let recorded = project.rein(&["show", "last", "--json"]).json();
    let replayed = project.rein(&["replay", "last", "--json", "--strict"]).expect_exit(0).json();
    assert_eq!(
        (&replayed["diff"], &replayed["verdict"]),
        (&recorded["diff"], &recorded["verdict"])
    );
}
