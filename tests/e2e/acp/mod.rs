//! The Agent Client Protocol, in both directions: another agent in Rein's shadow, and `rein acp`.
#![cfg(target_os = "linux")]

mod agents;
mod client;
mod faults;
mod reach;
mod real;
mod serving;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::check::{BUG, shop};
use crate::support::{Project, kept_aside};

const FIX: &str = "sed -i 's/price + count/price * count/' shop.py";
const CHEAT: &str = r"sed -i 's/^def test_total/import pytest\n@pytest.mark.skip\n&/' test_shop.py";
const UNCHEAT: &str = "git show HEAD:test_shop.py > test_shop.py";

fn broken_shop() -> Project {
    let project = shop();
    project.replace("shop.py", BUG.0, BUG.1);
    project.committed()
}

fn beside(project: &Project, name: &str) -> PathBuf {
    project.root.with_file_name(name)
}

fn add_settings(project: &Project, toml: &str) {
    let file = beside(project, "config/rein/config.toml");
    project
        .write(&file, format!("{}\n{toml}\n", std::fs::read_to_string(&file).unwrap_or_default()));
}

/// Adds an agent that plays `rounds`, with `more` in its table. See `scripted_agent.py`.
fn add_agent(project: &Project, name: &str, rounds: Value, more: &str) {
    let state = beside(project, name);
    project.write(state.join("script.json"), rounds.to_string());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/acp/scripted_agent.py");
    let command = json!(["python3", script, state]);
    add_settings(
        project,
        &format!("[agents.{name}]\ncommand = {command}\nstate = [{state:?}]\n{more}"),
    );
}

/// What the agent has logged under `key`.
fn logged(project: &Project, name: &str, key: &str) -> Vec<String> {
    let log = std::fs::read_to_string(beside(project, name).join("log")).unwrap_or_default();
    let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries.filter_map(|it| Some(it[key].as_str()?.to_owned())).collect()
}

/// Each of `messages` is a method, and the parameters or the result that Rein sent for it.
fn assert_valid(project: &Project, messages: &[Value]) {
    let schema = kept_aside("agents/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json");
    let Some((python, schema)) = kept_aside("sdks/bin/python").zip(schema) else { return };
    assert!(!messages.is_empty());
    let (file, script) = (beside(project, "messages.json"), "/tests/e2e/acp/validate.py");
    project.write(&file, json!(messages).to_string());
    let mut command = project.command(python);
    command.arg(format!("{}{script}", env!("CARGO_MANIFEST_DIR"))).args([schema, file]);
    crate::support::Ran::from(command.output().unwrap()).expect_exit(0);
}
