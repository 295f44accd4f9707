//! Projects as people set them up, with no configuration for Rein.

mod commands;
mod environments;
mod runners;
mod targets;
mod workspaces;

use serde_json::Value;

use crate::support::{Project, done, edit};
use crate::verdicts::{check_with, text};

const CALC: &str = "//- calc.py\ndef add(a, b):\n    return a + b\n";
const TEST_CALC: &str =
    "//- test_calc.py\nfrom calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n";

/// Has the model make one edit: the file, the old text and the new.
#[track_caller]
fn judge(project: &Project, [path, old, new]: [&str; 3], verdict: &str, words: &[&str]) -> Value {
    let steps = [edit(path, old, new), done(if verdict == "failed" { 3 } else { 1 })];
    check_with(project, steps, &["do", "Change it"], verdict, words).0
}

fn commands(json: &Value) -> Vec<&str> {
    json["checks"].as_array().unwrap().iter().map(|it| text(&it["command"])).collect()
}

/// Gives the project the `node_modules` that holds this program.
fn link_modules(project: &Project, program: &str) {
    let path = which::which(program).unwrap().canonicalize().unwrap();
    let modules = path.ancestors().find(|it| it.ends_with("node_modules")).unwrap();
    let own = project.root.join("node_modules");
    std::fs::create_dir(&own).unwrap();
    for entry in modules.read_dir().unwrap().flatten() {
        std::os::unix::fs::symlink(entry.path(), own.join(entry.file_name())).unwrap();
    }
}
