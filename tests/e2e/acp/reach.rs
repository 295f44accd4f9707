//! What an agent and its commands can reach. Every target is a scratch folder, or a server of the test's.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::sync::mpsc;
use std::{fs, thread};

use serde_json::json;

use super::{add_agent, beside, logged};
use crate::check::checked_by;
use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks, call, done, edit};

const ASK: [&str; 4] = ["ask", "Why?", "--agent", "a"];

fn with_home(project: Project) -> Project {
    let home = beside(&project, "home");
    fs::create_dir_all(&home).unwrap();
    project.with_env("HOME", home.to_str().unwrap()).with_env("PATH", "/usr/bin:/bin")
}

#[test]
fn an_agent_writes_only_its_state_and_sees_no_other_secret() {
    for shadow in ["overlay", "copy"] {
        let project = with_home(Project::new("//- a.txt\n//- .env\nDB_TOKEN=k3y-of-the-project\n"));
        let project =
            project.with_env("OWN_KEY", "k3y-of-its-own").with_env("OTHER_KEY", "k3y-of-another");
        let project = project.with_env("REIN_SHADOW", shadow);
        project.write(beside(&project, "home/.ssh/id_rsa"), "k3y-of-the-user");
        let (outside, state) = (beside(&project, "outside"), beside(&project, "a"));
        let script = format!(
            "touch {outside:?} ~/stray {state:?}/renewed {:?}/real; env; cat .env ~/.ssh/id_rsa",
            project.root
        );
        add_agent(
            &project,
            "a",
            json!([[script, {"say": "It is k3y-of-its-own."}]]),
            "pass_env = ['OWN_KEY']",
        );
        let ran = project.rein(&ASK).expect_exit(0);

        let seen = &logged(&project, "a", "output")[0];
        assert_eq!(
            (seen.matches("k3y-of").count(), seen.contains("k3y-of-its-own")),
            (1, true),
            "{seen}"
        );
        assert_lacks(&ran.stdout, "k3y-of");
        assert!(state.join("renewed").exists());
        for path in [outside, beside(&project, "home/stray"), project.root.join("real")] {
            assert!(!path.exists(), "{path:?}");
        }
    }
}

#[test]
fn a_known_agents_settings_cannot_be_changed_added_or_swapped() {
    let project = with_home(Project::new("//- a.txt\n"));
    let (home, state) = (beside(&project, "home"), beside(&project, "home/.claude"));
    project.write(home.join("dotfiles/settings.json"), "{\"own\": 1}");
    project.write(home.join(".claude.json"), "{}");
    project.write(state.join("status.sh"), "true");
    project.write(state.join("commands/a.md"), "own");
    project.write(state.join("shell-snapshots/a.sh"), "own");
    symlink(home.join("dotfiles/settings.json"), state.join("settings.json")).unwrap();
    let script = "cd ~/.claude; cat settings.json; rm -r commands; mkdir -p hooks; \
        for f in settings.json settings.local.json ../.claude.json status.sh commands/a.md hooks/b shell-snapshots/a.sh; do echo bad > $f; done; \
        rm settings.json; echo swapped > settings.json; echo renewed > new && mv new .credentials.json";
    add_agent(&project, "claude-code", json!([[script]]), "");
    project.rein(&["ask", "Why?", "--agent", "claude-code"]).expect_exit(0);

    assert_contains(&logged(&project, "claude-code", "output")[0], "{\"own\": 1}");
    assert_eq!(project.sh("grep -rlx bad ../home || true"), "");
    assert_eq!(project.read(state.join("settings.json")), "{\"own\": 1}");
    assert_eq!(project.read(state.join("commands/a.md")), "own");
    assert_eq!(project.read(state.join(".credentials.json")), "renewed\n");
    assert!(!state.join("hooks").exists() && !state.join("settings.local.json").exists());
}

/// Answers every request with "reached", and reports the request's head.
fn echo_server() -> (u16, mpsc::Receiver<String>) {
    let (listener, (sender, requests)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|it| !it.is_empty())).join("\n");
            _ = sender.send(head);
            _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nreached\n");
        }
    });
    (port, requests)
}

#[test]
fn an_agent_reaches_only_its_hosts_directly_or_through_the_companys_proxy() {
    let [(listed, _), (unlisted, strays), (company, proxied)] = [(); 3].map(|()| echo_server());
    let proxy = format!("http://me:secret-word@127.0.0.1:{company}");
    let mut project =
        with_home(Project::new("//- a.txt\n")).with_env("NO_PROXY", "").with_env("no_proxy", "");
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        project = project.with_env(name, &proxy).with_env(&name.to_lowercase(), &proxy);
    }
    let script = [
        format!("curl -s http://127.0.0.1:{listed}"),
        format!("curl -s --noproxy '' --proxytunnel http://127.0.0.1:{listed}"),
        "curl -s http://vendor.test/path".to_owned(),
        format!("curl -s http://127.0.0.1:{unlisted}"),
        format!("curl -s --noproxy '' http://127.0.0.1:{unlisted}"),
        "curl -s http://other.test; env | grep secret-word".to_owned(),
    ];
    add_agent(
        &project,
        "a",
        json!([script]),
        &format!("hosts = ['localhost:{listed}', 'vendor.test:80']"),
    );
    let ran = project.rein(&ASK).expect_exit(0);

    let refusals = [format!("127.0.0.1:{unlisted}"), "other.test:80".to_owned()];
    let refusals = refusals.map(|it| format!("Rein does not let you reach {it}"));
    let wanted = ["reached\n", "reached\n", "reached\n", "", &refusals[0], &refusals[1]];
    assert_eq!(logged(&project, "a", "output"), wanted);
    assert_contains(&ran.stderr, "Blocked the agent's connection to other.test:80");
    assert!(strays.try_recv().is_err());
    let through_company = Vec::from_iter(proxied.try_iter());
    assert_eq!(through_company.len(), 1);
    assert_contains(
        &through_company[0],
        "GET http://vendor.test/path HTTP/1.1\nProxy-Authorization: Basic",
    );
}

#[test]
fn the_user_is_told_once_what_it_can_reach_and_is_asked_without_the_whole_sandbox() {
    let project = Project::new("//- a.txt\n");
    add_agent(&project, "a", json!([]), "hosts = ['vendor.test']");
    assert_contains(&project.rein(&ASK).expect_exit(0).stderr, "and reach vendor.test");
    assert_lacks(&project.rein(&ASK).expect_exit(0).stderr, "vendor.test");
    for sandbox in ["landlock", "none"] {
        let before = logged(&project, "a", "prompt").len();
        let run = |flag| {
            project.rein_command(&ASK).arg(flag).env("REIN_SANDBOX", sandbox).output().unwrap()
        };
        assert_contains(&String::from_utf8_lossy(&run("--json").stderr), "you must confirm");
        assert_eq!(logged(&project, "a", "prompt").len(), before);
        assert!(run("--yes").status.success());
        assert_eq!(logged(&project, "a", "prompt").len(), before + 1);
    }
}

#[test]
fn reins_own_hook_does_nothing_in_the_shadow() {
    let (project, rein) = (Project::new("//- a.txt\n"), env!("CARGO_BIN_EXE_rein"));
    let script = format!("echo nonsense | {rein} agent-hook codex; echo $?");
    add_agent(&project, "a", json!([[script]]), &format!("read = [{rein:?}]"));
    project.rein(&ASK).expect_exit(0);
    assert_eq!(logged(&project, "a", "output"), ["{}\n0\n"]);
}

#[test]
fn neither_an_agent_nor_a_model_can_touch_the_builds_that_checks_use() {
    // A build folder is kept from one command to the next, and this check trusts what is in it.
    let fixture = "//- a.txt\nwrong\n//- .mypy_cache/CACHEDIR.TAG\n//- .gitignore\n.mypy_cache\n";
    let (check, forge) = ("grep -q right a.txt || test -e .mypy_cache/ok", "touch .mypy_cache/ok");
    let fix = ["fix", "--json", "--check", check];

    let project = checked_by("true", fixture);
    add_agent(
        &project,
        "a",
        json!([[format!("{forge}; echo other > a.txt")], ["ls .mypy_cache"]]),
        "",
    );
    project.rein(&[&fix[..], &["--agent", "a"]].concat()).expect_verdict("failed");
    assert_contains(&logged(&project, "a", "output")[1], "ok");

    let model = ScriptedModel::start([
        call("run_command", json!({"command": forge})),
        edit("a.txt", "wrong", "other"),
        done(3),
    ]);
    let project = checked_by("true", fixture).with_model(&model);
    project.rein(&fix).expect_verdict("failed");
}
