//! `rein agent-hook --install` and `--uninstall`.

use serde_json::Value;

use crate::support::{Project, Ran, assert_contains, path_with_rein};

fn hook(project: &Project, agent: &str, flag: &str) -> Ran {
    let mut command = project.rein_command(&["agent-hook", agent, flag]);
    command.env("PATH", path_with_rein()).output().unwrap().into()
}

#[test]
fn each_agent_gets_both_hooks_once_and_loses_them_again() {
    for (agent, file, place, timeout) in [
        ("claude-code", ".claude/settings.json", "/Stop/0/hooks/0", ("timeout", 600)),
        ("codex", ".codex/hooks.json", "/Stop/0/hooks/0", ("timeout", 600)),
        ("gemini", ".gemini/settings.json", "/AfterAgent/0/hooks/0", ("timeout", 600_000)),
        ("cursor", ".cursor/hooks.json", "/stop/0", ("timeout", 600)),
        ("copilot", ".github/hooks/rein.json", "/agentStop/0", ("timeoutSec", 600)),
    ] {
        let project = Project::new("").committed();
        let command = format!("\"rein agent-hook {agent}");
        assert_contains(&hook(&project, agent, "--install").expect_exit(0).stdout, &command);
        let text = project.read(file);
        let settings: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(settings["hooks"].pointer(place).unwrap()[timeout.0], timeout.1);
        assert_eq!(text.matches(&command).count(), 2);
        assert_contains(&hook(&project, agent, "--install").expect_exit(0).stderr, "already");
        assert_eq!(project.read(file), text);
        hook(&project, agent, "--uninstall").expect_exit(0);
        assert!(!project.root.join(file).exists());
    }
}

#[test]
fn what_was_in_the_file_stays_byte_for_byte() {
    const FILE: &str = ".claude/settings.json";
    let plain = "{\n\t// Mine.\n\t\"size\": 1.50,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t\
        {\"hooks\": [{\"command\": \"rein agent-hook codex && say größe\"}]}\n\t\t]\n\t}\n}\n";
    for text in [plain.to_owned(), format!("\u{feff}{}", plain.replace('\n', "\r\n"))] {
        let project = Project::new("").committed();
        project.write(FILE, &text);
        hook(&project, "claude-code", "--install").expect_exit(0);
        let installed = project.read(FILE);
        assert_eq!(installed.matches("rein agent-hook claude-code").count(), 2);
        text.lines().for_each(|line| assert_contains(&installed, line));
        hook(&project, "claude-code", "--uninstall").expect_exit(0);
        assert_eq!(project.read(FILE), text);
    }
}

#[test]
fn a_comment_outlives_the_last_hook_and_a_chained_command_counts_as_installed() {
    let project = Project::new("//- .codex/hooks.json\n{\"hooks\": {\n// My old hook.\n}}\n");
    hook(&project, "codex", "--install").expect_exit(0);
    project.replace(".codex/hooks.json", "\"rein ", "\"make && rein ");
    assert_contains(&hook(&project, "codex", "--install").stderr, "already");
    project.replace(".codex/hooks.json", "make && ", "");
    hook(&project, "codex", "--uninstall").expect_exit(0);
    assert_contains(&project.read(".codex/hooks.json"), "// My old hook.");
}

#[test]
fn no_hook_is_installed_from_a_package_runners_cache() {
    let project = Project::new("");
    let cached = project.scratch.path().join("_npx/rein");
    std::fs::create_dir(cached.parent().unwrap()).unwrap();
    std::fs::copy(env!("CARGO_BIN_EXE_rein"), &cached).unwrap();
    let said = project.sh(&format!("! {cached:?} agent-hook codex --install 2>&1"));
    assert_contains(&said, "the cache of npx or uvx");
    assert!(!project.root.join(".codex/hooks.json").exists());
}

#[test]
fn a_file_that_cannot_be_read_is_left_alone() {
    for text in ["{\"hooks\": ", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": {}}}"] {
        let project = Project::new(&format!("//- .codex/hooks.json\n{text}"));
        assert_contains(&hook(&project, "codex", "--install").expect_exit(2).stderr, "hooks.json");
        assert_eq!(project.read(".codex/hooks.json"), text);
    }
}
