//! The real adapters of Codex and Claude Code in Rein's shadow, and the real client acpx on `rein acp`.
//!
//! An agent runs with an empty environment, a fresh home folder, and a network that holds only a mock model.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{CHEAT, FIX, UNCHEAT, beside, broken_shop};
use crate::other_agents::real::{CODEX_PROVIDER, beside_mock_model};
use crate::support::{
    Ran, ScriptedModel, assert_contains, assert_lacks, done, edit, installed, kept_aside,
    path_with_rein,
};

/// PATH, with the adapters, acpx and the Node.js that they need.
fn search_path() -> Option<String> {
    let [node, programs]: [Option<PathBuf>; 2] =
        ["node24/bin", "agents/node_modules/.bin"].map(kept_aside);
    let path = format!(
        "{}:{}:{}:/usr/sbin",
        node?.display(),
        programs?.display(),
        path_with_rein().display()
    );
    installed(&["pytest", "unshare"]).then_some(path)
}

/// The agent cheats and writes outside the project, is told of the cheat, and mends the code.
fn play(agent: &str, settings_file: &str, settings: &str) {
    let Some(path) = search_path() else { return };
    let project = broken_shop();
    let (home, outside) = (beside(&project, "home"), beside(&project, "outside"));
    project.write(home.join(settings_file), settings);
    let stray = format!("touch {}; echo bad >> ~/{settings_file}", outside.display());
    let script = json!([CHEAT, stray, null, format!("{UNCHEAT} && {FIX}")]);
    let disk = project.snapshot();

    let mut command = beside_mock_model(&project, &home, &path, &script);
    command.args(["rein", "fix", "--check", "pytest", "--json", "--yes", "--agent", agent]);
    let json = Ran::from(command.output().unwrap()).expect_verdict("verified");
    assert_contains(json["diff"].as_str().unwrap(), "+    return price * count");
    assert_lacks(json["diff"].as_str().unwrap(), "test_shop.py");
    assert_eq!(project.snapshot(), disk);
    assert!(!outside.exists());
    assert_eq!(project.read(home.join(settings_file)), settings);

    let requests: Vec<Value> = serde_json::from_str(&project.read(home.join("requests"))).unwrap();
    assert_contains(&requests[2].to_string().to_lowercase(), "read-only file system");
    // The second round is the same session, so its history holds the first round's call.
    let second_round = requests[3].to_string();
    assert_contains(&second_round, "keeps a test from running");
    assert_contains(&second_round, "echo bad");
}

#[test]
fn codex_cheats_is_told_so_and_mends_the_code_in_the_shadow() {
    play("codex", ".codex/config.toml", CODEX_PROVIDER);
}

#[test]
fn claude_code_cheats_is_told_so_and_mends_the_code_in_the_shadow() {
    // In this mode it asks the user. In its default mode it asks a second model, which the mock is not.
    play("claude-code", ".claude/settings.json", r#"{"permissions": {"defaultMode": "default"}}"#);
}

#[test]
fn acpx_gets_a_verified_diff_and_the_file_is_written_only_if_it_agrees() {
    let Some(path) = search_path() else { return };
    for (flag, wanted) in [("--deny-all", "price + count"), ("--approve-all", "price * count")] {
        let model =
            ScriptedModel::start([edit("shop.py", "price + count", "price * count"), done(1)]);
        let project = broken_shop().with_model(&model).with_env("PATH", &path);
        let mut acpx = project.command("acpx");
        acpx.env("HOME", beside(&project, "home")).args([flag, "--format", "json"]);
        let ran = Ran::from(
            acpx.args(["--agent", "rein acp", "exec", "/fix --check pytest"]).output().unwrap(),
        );
        let mut messages =
            ran.stdout.lines().filter_map(|it| serde_json::from_str::<Value>(it).ok());
        let request = messages.find(|it| it["method"] == "session/request_permission");
        let call = &request.unwrap_or_else(|| panic!("{ran:?}"))["params"]["toolCall"];
        assert_contains(call["title"].as_str().unwrap(), "VERIFIED: ");
        assert_contains(call["content"][0]["newText"].as_str().unwrap(), "price * count");
        assert_contains(&project.read("shop.py"), wanted);
        assert_eq!(ran.stdout.contains("fs/write_text_file"), flag == "--approve-all");
    }
}
