//! The goal of `--check`, and the `[[check]]` tables.

use std::io::Write;
use std::net::TcpListener;

use super::{check, check_with, python, trust, write};
use crate::support::{Project, assert_contains, assert_lacks, done, edit, installed, say};

#[test]
fn a_goal_must_fail_first_and_pass_after() {
    let project = Project::new("//- word.txt\nhello\n//- notes.txt\nnone\n");
    let goal = ["fix", "--check", "echo wanted: goodbye; cat w*.txt | grep -q goodbye"];
    let steps = [
        edit("word.txt", "hello", "bye"),
        say("Done."),
        edit("word.txt", "bye", "goodbye"),
        done(1),
    ];
    let (_, model) = check_with(&project, steps, &goal, "verified", &["passes"]);
    assert_contains(&model.told(2), "wanted: goodbye");

    let steps = [edit("word.txt", "hello", "goodbye"), edit("notes.txt", "none", "some"), done(1)];
    check_with(&project, steps, &goal, "unverified", &["no check reads notes.txt"]);

    check(&project, &["fix", "--check", "true"], "clean", &["already passes"]);
    check(&project, &["fix"], "unverified", &["no check reads the project", "--check"]);
    let ran = project.rein(&["fix", "--check", "no-such-program"]).expect_exit(2);
    assert_contains(&ran.stderr, "no-such-program");
}

#[test]
fn the_default_checks_guard_a_goal() {
    if !installed(&["pytest"]) {
        return;
    }
    let fixture = "//- app.py\nA = B = 1\n//- test_app.py\nimport app\n\n\ndef test_b():\n    assert app.B == 1\n";
    let goal = ["fix", "--check", "python3 -c 'import app; assert app.A == 2'"];
    check_with(
        &python(&["pytest"], fixture),
        [edit("app.py", "1", "2"), done(3)],
        &goal,
        "failed",
        &["test_b"],
    );
}

#[test]
fn a_check_that_edits_the_sources_is_void() {
    let project = Project::new("//- word.txt\nhello\n");
    let goal = ["fix", "--check", "echo goodbye > word.txt"];
    check(&project, &goal, "unverified", &["changed word.txt", "void"]);
    assert_eq!(project.read("word.txt"), "hello\n");
}

#[test]
fn a_configured_check_counts_once_trusted_and_the_model_cannot_take_it_away() {
    let fixture = r#"
//- .rein.toml
[[check]]
command = "! grep -Hn bad *.ini | sed 's/:bad/: a bad word/' | grep ."
//- a.ini
bad
//- b.ini
bad
"#;
    let project = Project::new(fixture);
    check(&project, &["fix", "a.ini"], "unverified", &["the checks in .rein.toml did not run"]);
    trust(&project);
    let fix = || edit("a.ini", "bad", "good");
    check_with(&project, [fix(), done(1)], &["fix", "a.ini:1"], "verified", &["no new error"]);
    check_with(
        &project,
        [fix(), write(".rein.toml", ""), done(3)],
        &["fix"],
        "failed",
        &["b.ini:1"],
    );
}

#[test]
fn a_trusted_check_gets_its_port_and_its_secrets_and_tells_neither_to_the_model() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|mut it| _ = it.write_all(b"new"))
    });
    let project = Project::new(&format!(
        r#"
//- .rein.toml
[[check]]
command = "python3 probe"
network = [{port}]
env = {{ FIRST = "first-secret-value" }}
env_files = [".env"]
//- .env
SECOND=second-secret-value
//- word.txt
old
//- probe
import os, socket
print("given", os.environ["FIRST"], os.environ["SECOND"])
served = socket.create_connection(("127.0.0.1", {port})).recv(9).decode()
assert open("word.txt").read().strip() == served
"#
    ));
    trust(&project);
    let (json, model) =
        check_with(&project, [edit("word.txt", "old", "new"), done(1)], &["fix"], "verified", &[]);
    assert_contains(&model.told(0), "given");
    assert_lacks(&format!("{json}{}", model.everything_sent()), "secret-value");
}
