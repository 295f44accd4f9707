//! Each agent's events, as its documentation gives them.

use std::fs::File;

use serde_json::{Value, json};

use crate::check::{BUG, SKIP, checked_by, shop};
use crate::support::{Project, Ran, assert_contains, installed};

struct Agent<'a>(&'a str, &'a Project);

impl Agent<'_> {
    fn send(&self, flags: &[&str], event: &str) -> Ran {
        let Self(name, project) = self;
        let file = project.scratch.path().join("event.json");
        project.write(&file, event);
        let mut command = project.rein_command(&[&["agent-hook", name], flags].concat());
        // The event names the project, wherever the hook is started.
        command.current_dir(project.scratch.path()).stdin(File::open(file).unwrap());
        command.output().unwrap().into()
    }

    fn event(&self, prompt: Option<&str>) -> String {
        let (root, index) = (&self.1.root, usize::from(prompt.is_none()));
        let mut event = match self.0 {
            "copilot" => json!({"sessionId": "s", "cwd": root}),
            "cursor" => json!({
                "hook_event_name": (["beforeSubmitPrompt", "stop"][index]),
                "conversation_id": "s", "workspace_roots": [root], "status": "completed",
            }),
            "gemini" => json!({
                "hook_event_name": (["BeforeAgent", "AfterAgent"][index]),
                "session_id": "s", "cwd": root, "prompt": "Go",
            }),
            _ => json!({
                "hook_event_name": (["UserPromptSubmit", "Stop"][index]),
                "session_id": "s", "cwd": root, "stop_hook_active": true,
            }),
        };
        prompt.into_iter().for_each(|it| event["prompt"] = it.into());
        event.to_string()
    }

    fn prompt(&self, text: &str) {
        let wanted = if self.0 == "cursor" { json!({"continue": true}) } else { json!({}) };
        assert_eq!(self.send(&[], &self.event(Some(text))).expect_exit(0).json(), wanted);
    }

    fn stop(&self) -> Value {
        self.send(&[], &self.event(None)).expect_exit(0).json()
    }

    #[track_caller]
    fn blocked(&self) -> String {
        let reply = self.stop();
        let key = if self.0 == "cursor" { "followup_message" } else { "reason" };
        assert!(self.0 == "cursor" || reply["decision"] == "block", "{reply}");
        reply[key].as_str().unwrap().to_owned()
    }

    /// What the user is told.
    #[track_caller]
    fn finished(&self) -> String {
        let ran = self.send(&[], &self.event(None)).expect_exit(0);
        let news = ran.stderr.trim_end();
        let wanted = if self.0 == "cursor" { json!({}) } else { json!({"systemMessage": news}) };
        assert_eq!(ran.json(), wanted);
        news.to_owned()
    }
}

fn word() -> Project {
    checked_by("grep -q good word", "//- word\ngood\n").committed()
}

#[test]
fn each_agent_is_blocked_until_it_mends_its_change() {
    for name in ["claude-code", "codex", "gemini", "cursor", "copilot"] {
        let project = word();
        let agent = Agent(name, &project);
        agent.prompt("Reword it");
        assert_eq!(agent.stop(), json!({}));
        project.write("word", "bad\n");
        let reason = agent.blocked();
        assert_contains(&reason, "grep -q good word");
        // Some agents hand the reason back as a prompt, and the turn goes on.
        agent.prompt(&reason);
        agent.blocked();
        project.write("word", "very good\n");
        assert_contains(&agent.finished(), "Rein: the change is verified");
    }
}

#[test]
fn after_three_blocks_the_user_is_told_that_the_change_is_not_verified() {
    for name in ["codex", "cursor"] {
        let project = word();
        let agent = Agent(name, &project);
        agent.prompt("Reword it");
        project.write("word", "bad\n");
        (0..3).for_each(|_| _ = agent.blocked());
        if name == "cursor" {
            assert_contains(&agent.blocked(), "Tell the user this");
        }
        assert_contains(&agent.finished(), "not verified, after the agent was sent back 3 times");
        agent.prompt("Now only explain it");
        assert_eq!(agent.stop(), json!({}));
    }
}

#[test]
fn the_users_earlier_work_is_not_blamed_and_a_commit_hides_nothing() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    let agent = Agent("claude-code", &project);
    project.replace("test_shop.py", "def test_label", "def off_label");
    agent.prompt("Tidy total");
    project.replace("shop.py", BUG.0, "count * price");
    assert_contains(&agent.finished(), "the change is verified");

    agent.prompt("Speed it up");
    project.replace("shop.py", "count * price", BUG.1);
    project.replace("test_shop.py", SKIP.0, SKIP.1);
    project.sh("git commit -qam done");
    assert_contains(&agent.blocked(), "test_total is now skipped");
}

#[test]
fn at_its_deadline_the_hook_says_that_the_change_is_not_verified() {
    let project = checked_by("tail -f word", "//- word\ngood\n").committed();
    let agent = Agent("claude-code", &project);
    agent.prompt("Go");
    project.write("word", "other\n");
    let reply = agent.send(&["--deadline", "1"], &agent.event(None)).expect_exit(0).json();
    assert_contains(&reply["systemMessage"].to_string(), "not verified: the checks took over 1 s");
}

#[test]
fn a_fault_in_the_set_up_is_told_and_never_has_the_exit_code_that_blocks() {
    let project = Project::new("//- a\n1\n");
    let agent = Agent("codex", &project);
    for event in ["", "[1]", "{\"cwd\": 3}"] {
        assert_contains(&agent.send(&[], event).expect_exit(1).stderr, "no hook event");
    }
    agent.send(&["--unknown"], "{}").expect_exit(1);
    agent.prompt("Go");
    assert_contains(&agent.finished(), "not verified: the project is not in a git repository");
}

#[test]
fn a_change_whose_turn_was_cut_short_is_not_passed_over_in_silence() {
    let project = word();
    let agent = Agent("claude-code", &project);
    agent.prompt("Reword it");
    project.write("word", "bad\n");
    agent.blocked();
    let sub_agent = agent.event(Some("Go")).replacen('{', r#"{"agent_id": "z","#, 1);
    agent.send(&[], &sub_agent).expect_exit(0);
    agent.blocked();
    agent.prompt("Never mind");
    assert_contains(&agent.finished(), "from the previous turn were not checked");
    agent.prompt("Explain it");
    assert_eq!(agent.stop(), json!({}));
}

#[test]
fn older_commits_that_a_switch_or_a_pull_brings_are_not_the_agents_but_an_amend_is() {
    let project = word();
    let agent = Agent("codex", &project);
    project.sh("export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; git commit -q --amend -m first; \
        git checkout -qb theirs; echo bad > word; git commit -qam bad; git checkout -q main");
    for script in ["git checkout -q theirs", "git checkout -q main", "git merge -q theirs"] {
        agent.prompt("Get their work");
        project.sh(script);
        assert_contains(&agent.finished(), "a pull or a branch switch were not checked");
    }
    project.sh("echo good 2 > word; GIT_COMMITTER_DATE=2021-01-01T00:00:00Z git commit -qam good");
    agent.prompt("Reword it");
    project.sh("echo worse > word; git commit -q --amend -am good");
    agent.blocked();
}

#[test]
fn a_yes_keeps_the_request_before_it_and_another_work_tree_is_named() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = shop();
    let agent = Agent("claude-code", &project);
    agent.prompt("Skip test_total. Show me the plan first");
    assert_eq!(agent.stop(), json!({}));
    agent.prompt("Yes, go ahead.");
    project.replace("test_shop.py", SKIP.0, SKIP.1);
    assert_contains(&agent.finished(), "the change is verified");

    agent.prompt("Work in a work tree");
    project.sh("git worktree add -q ../other");
    let moved = agent.event(None).replace("/project", "/other");
    assert_contains(&agent.send(&[], &moved).stdout, "other, which was not checked");
}
