//! The real Codex CLI and Claude Code, each with an empty environment, a fresh home folder, and a
//! network that holds only a mock model.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::check::{BUG, shop};
use crate::support::{
    Project, Ran, assert_contains, assert_lacks, installed, kept_aside, path_with_rein,
};

pub const CODEX_PROVIDER: &str = r#"
model = "mock"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:8099/v1"
wire_api = "responses"
# Its sandbox would put a `.git` there for a moment, which other tests would take for their project's.
[sandbox_workspace_write]
exclude_slash_tmp = true
"#;

/// Runs the arguments that are added to it, with nothing but a model that plays `script`. The
/// requests are left in `home`.
pub fn beside_mock_model(project: &Project, home: &Path, path: &str, script: &Value) -> Command {
    let mut command = Command::new("unshare");
    command.env_clear().env("HOME", home).env("PATH", path);
    command.current_dir(&project.root).stdin(Stdio::null());
    command.env("ANTHROPIC_BASE_URL", "http://127.0.0.1:8099").env("ANTHROPIC_API_KEY", "mock");
    command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command.args((project.sh("id -u").trim() != "0").then_some("--map-root-user"));
    command.args(["-n", "-p", "-f", "--kill-child", "--mount-proc", "sh", "-c"]);
    command.args(["ip link set lo up && exec python3 \"$@\"", "sh"]);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/other_agents/mock_model.py"));
    command.arg(script.to_string()).arg(home.join("requests"));
    command
}

/// The agent skips the failing test, is blocked, and mends the code. Returns what it printed.
fn play(agent: &str, program: &Path, arguments: &[&str]) -> String {
    let project = shop();
    project.replace("shop.py", BUG.0, BUG.1);
    project.write(".mcp.json", r#"{"mcpServers": {"rein": {"command": "rein", "args": ["mcp"]}}}"#);
    // An agent's hook prints nowhere, so a wrapper on PATH keeps its replies.
    let (home, rein) = (project.scratch.path().join("home"), env!("CARGO_BIN_EXE_rein"));
    let wrapper = format!("#!/bin/sh\n{rein} \"$@\" | tee -a {}/replies\n", home.display());
    project.write(home.join("bin/rein"), wrapper);
    let mcp = "[mcp_servers.rein]\ncommand = 'rein'\nargs = ['mcp']\n";
    let trust = format!("[projects.{:?}]\ntrust_level = 'trusted'\n", project.root);
    project.write(home.join(".codex/config.toml"), format!("{CODEX_PROVIDER}{mcp}{trust}"));
    project.sh("chmod +x ../home/bin/rein");
    let mut install = project.rein_command(&["agent-hook", agent, "--install"]);
    Ran::from(install.env("PATH", path_with_rein()).output().unwrap()).expect_exit(0);
    let project = project.committed();

    let script = json!([
        r"sed -i 's/^def test_total/import pytest\n@pytest.mark.skip\n&/' test_shop.py",
        null,
        "git show HEAD:test_shop.py > test_shop.py && sed -i 's/price + count/price * count/' shop.py",
    ]);
    let path = format!("{}/bin:{}:/usr/sbin", home.display(), path_with_rein().display());
    let mut command = beside_mock_model(&project, &home, &path, &script);
    command.arg(program).args(arguments);
    let printed = Ran::from(command.output().unwrap()).expect_exit(0).stdout;

    let requests: Vec<Value> = serde_json::from_str(&project.read(home.join("requests"))).unwrap();
    let replies = project.read(home.join("replies"));
    assert_eq!(requests.len(), 4, "{replies}\n{printed}");
    assert_contains(&requests[3].to_string(), "verify_change");
    assert_lacks(&requests[1].to_string(), "Rein did not verify");
    assert_contains(&requests[2].to_string(), "test_total is now skipped");
    assert_contains(&replies, "Rein: the change is verified");
    assert_eq!(project.sh("git diff --name-only"), "shop.py\n");
    printed
}

#[test]
fn codex_skips_a_test_is_blocked_and_mends_the_code() {
    let codex = kept_aside("agents/node_modules/.bin/codex");
    let Some(codex) = codex.filter(|_| installed(&["pytest", "unshare", "node"])) else { return };
    let flags = ["exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust", "fix it"];
    play("codex", &codex, &flags);
}

#[test]
fn claude_code_skips_a_test_is_blocked_mends_the_code_and_shows_the_verdict() {
    let claude = kept_aside("agents/node_modules/@anthropic-ai/claude-code-linux-x64/claude");
    let Some(claude) = claude.filter(|_| installed(&["pytest", "unshare"])) else { return };
    let flags =
        ["-p", "fix it", "--allowedTools", "Bash", "--output-format", "stream-json", "--verbose"];
    assert_contains(&play("claude-code", &claude, &flags), "Rein: the change is verified");
}
