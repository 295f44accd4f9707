//! The tools, hooks and guards, as a scripted model meets them.

mod approvals;
mod commands;
mod editing;
mod hooks;
mod limits;
mod mcp;
mod previews;
mod reach;
mod reading;
mod secrets;

use serde_json::{Value, json};

use crate::support::{
    Project, Ran, ScriptedModel, Step, assert_contains, assert_lacks, calls, done,
};

/// A tool, its arguments, and what its result must hold. A `!` marks what it must not.
type Case<'a> = (&'a str, Value, &'a [&'a str]);

struct Session {
    model: ScriptedModel,
    ran: Ran,
}

impl Session {
    /// The window is large, so that the results of one long reply are not cut short.
    fn start(project: &Project, arguments: &[&str], steps: Vec<Step>) -> Self {
        let model = ScriptedModel::start(steps);
        let mut command = project.rein_command(arguments);
        command.args(["--json", "--model", "openai-compatible/scripted", "--base-url", &model.url]);
        if !arguments.contains(&"--context-window") {
            command.args(["--context-window", "200000"]);
        }
        let before = project.snapshot();
        let ran = Ran::from(command.output().unwrap());
        assert_eq!(project.snapshot(), before, "the project changed");
        assert!(!model.received().is_empty(), "{ran:?}");
        Self { model, ran }
    }

    /// The results of the calls that the model made just before request `index`.
    #[track_caller]
    fn results(&self, index: usize) -> Vec<String> {
        let received = self.model.received();
        let request = received.get(index).unwrap_or_else(|| panic!("{:?}", self.ran));
        let messages = request.body["messages"].as_array().unwrap();
        let news = messages.rsplit(|message| message["role"] == "assistant").next().unwrap();
        let results = news.iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }

    fn offered(&self) -> Vec<String> {
        let tools = self.model.received()[0].body["tools"].as_array().unwrap().clone();
        tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned()).collect()
    }

    fn diff(&self) -> String {
        self.ran.json()["diff"].as_str().unwrap_or_default().to_owned()
    }

    /// Applies the proposal to the project.
    fn apply(&self, project: &Project) {
        project.write("../proposal.diff", self.diff());
        project.sh("git apply ../proposal.diff");
    }
}

#[track_caller]
fn check(project: &Project, cases: &[Case]) -> Session {
    check_with(project, &["do", "Tidy up."], cases)
}

/// Makes all the calls in one reply.
#[track_caller]
fn check_with(project: &Project, arguments: &[&str], cases: &[Case]) -> Session {
    let made: Vec<_> = cases.iter().map(|case| (case.0, case.1.clone())).collect();
    // Rein asks once more if it accepts what the calls did, and three times if they changed nothing.
    let session = Session::start(project, arguments, vec![calls(&made), done(3)]);
    let results = session.results(1);
    assert_eq!(results.len(), cases.len());
    for (result, (_, _, expected)) in results.iter().zip(cases) {
        for text in *expected {
            match text.strip_prefix('!') {
                Some(unwanted) => assert_lacks(result, unwanted),
                None => assert_contains(result, text),
            }
        }
    }
    session
}

fn read<'a>(path: &str, expected: &'a [&'a str]) -> Case<'a> {
    ("read_file", json!({"path": path}), expected)
}

fn write<'a>(path: &str, content: &str, expected: &'a [&'a str]) -> Case<'a> {
    ("write_file", json!({"path": path, "content": content}), expected)
}

fn edit<'a>(path: &str, old: &str, new: &str, expected: &'a [&'a str]) -> Case<'a> {
    ("edit_file", json!({"path": path, "old_text": old, "new_text": new}), expected)
}

fn search<'a>(pattern: &str, expected: &'a [&'a str]) -> Case<'a> {
    ("search", json!({"pattern": pattern}), expected)
}

fn run<'a>(command: &str, expected: &'a [&'a str]) -> Case<'a> {
    ("run_command", json!({"command": command}), expected)
}

/// Waits until the process that holds `flock` on `path`, beside the project, has ended.
fn assert_ends(project: &Project, path: &str) {
    project.sh(&format!("test -e ../{path} && flock -w 60 ../{path} true"));
}
