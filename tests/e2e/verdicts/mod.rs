//! Checks, quick fixes and verdicts.

mod baseline;
mod commands;
mod dependencies;
mod economy;
mod editor;
mod memory;
mod python;
mod rust;
mod test_runs;

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, Step, assert_contains, call};

const PYTHON_TOOLS: [&str; 4] = ["ruff", "mypy", "pyright", "pytest"];

/// A project whose PATH has only these of the Python tools.
pub fn python(tools: &[&str], fixture: &str) -> Project {
    let project = Project::new(fixture);
    let bin = project.scratch.path().join("bin");
    std::fs::create_dir(&bin).unwrap();
    for tool in tools {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), bin.join(tool)).unwrap();
    }
    let outer: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let is_kept = |folder: &std::path::PathBuf| {
        let holds = |name: &&str| folder.join(name).exists();
        ["sh", "python3"].iter().any(holds) || !PYTHON_TOOLS.iter().any(holds)
    };
    let path = std::env::join_paths([bin].into_iter().chain(outer.into_iter().filter(is_kept)));
    project.with_env("PATH", path.unwrap().to_str().unwrap())
}

/// Runs Rein with no model. The verdict must be `verdict`, and its reason must hold `words`.
#[track_caller]
pub fn check(project: &Project, arguments: &[&str], verdict: &str, words: &[&str]) -> Value {
    let json = project.rein(&[arguments, &["--json"]].concat()).expect_verdict(verdict);
    words.iter().for_each(|words| assert_contains(text(&json["reason"]), words));
    json
}

/// As [`check`], with a model that takes `steps`.
#[track_caller]
pub fn check_with(
    project: &Project,
    steps: impl IntoIterator<Item = Step>,
    arguments: &[&str],
    verdict: &str,
    words: &[&str],
) -> (Value, ScriptedModel) {
    let model = ScriptedModel::start(steps);
    let flags = ["--model", "openai-compatible/scripted", "--base-url", &model.url];
    (check(project, &[arguments, &flags].concat(), verdict, words), model)
}

pub fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({"path": path, "content": content}))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn trust(project: &Project) {
    project.rein(&["trust"]).expect_exit(0);
}
