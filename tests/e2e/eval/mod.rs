//! Fixes that come with a regression test, and `rein eval`.

mod add_test;
mod suites;

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, Step, call};

/// Runs Rein with a model that takes `steps`. The verdict must be `verdict`.
#[track_caller]
fn check(
    project: Project,
    arguments: &[&str],
    steps: impl IntoIterator<Item = Step>,
    verdict: &str,
) -> (Value, ScriptedModel) {
    let model = ScriptedModel::start(steps);
    let ran = project.with_model(&model).rein(&[arguments, &["--json"]].concat());
    (ran.expect_verdict(verdict), model)
}

fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({"path": path, "content": content}))
}
