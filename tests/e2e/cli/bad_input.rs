//! Wrong usage names its cause and the next step, and exits 2.

use std::net::TcpListener;

use super::{fix_greeting, greeting};
use crate::support::{Project, Ran, assert_contains};

#[test]
fn each_mistake_is_named() {
    let project = greeting();
    let cases: &[(&[&str], &str)] = &[
        (&["fix", "nope.rs"], "nope.rs does not exist"),
        (&["fix", "nope.rs:3"], "nope.rs does not exist"),
        (&["fix", "other.txt:9"], "other.txt has 1 line, so there is no line 9"),
        (&["fix", "other.txt:0"], "there is no line 0"),
        (&["fix", ".."], "to work in another\n"),
        (&["fix", "--check", " "], "`--check` needs a command"),
        (&["fix", "-C", "nowhere"], "cannot open the folder nowhere"),
        (&["fix", "-C", "other.txt"], "is not a folder"),
        (&["fix", "--max-steps", "0"], "--max-steps"),
        (&["fix", "--model", "nobody/x"], "openai-compatible"),
        (&["do"], "give an instruction"),
        (&["do", "tidy up"], "--model PROVIDER/NAME"),
        (&["ask", "why?"], "--model PROVIDER/NAME"),
        (&["apply", "../x"], "there is no run named `../x`"),
        (&["apply", "last"], "there has been no run"),
    ];
    for (arguments, wanted) in cases {
        assert_contains(&project.rein(arguments).expect_exit(2).stderr, wanted);
    }
}

#[test]
fn an_error_is_one_json_object_too() {
    let json = greeting().rein(&["fix", "nope.rs", "--json"]).expect_exit(2).json();
    assert_contains(json["error"].as_str().unwrap(), "nope.rs does not exist");
    let json = greeting().rein(&["fix", "--json", "--fast"]).expect_exit(2).json();
    assert_eq!(json["error"], "unexpected argument '--fast' found");
}

#[test]
fn a_server_that_is_down_is_named() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url = format!("http://{address}/v1");
    let arguments = fix_greeting(&["--model", "openai-compatible/m", "--base-url", &url]);
    assert_contains(&greeting().rein(&arguments).expect_exit(2).stderr, &address.to_string());
}

#[test]
fn a_missing_cargo_is_named() {
    let project = Project::rust("//- src/lib.rs\npub fn f() -> u32 {}\n");
    let output = project.rein_command(&["fix"]).env("PATH", project.scratch.path()).output();
    let ran = Ran::from(output.unwrap()).expect_exit(2);
    assert_contains(&ran.stderr, "cargo");
    assert_contains(&ran.stderr, "PATH");
}

#[test]
fn a_task_over_the_limit_is_refused() {
    let project = greeting();
    project.write("../task", "a".repeat((1 << 20) + 1));
    let task = std::fs::File::open(project.root.join("../task")).unwrap();
    let ran = Ran::from(project.rein_command(&["ask", "-"]).stdin(task).output().unwrap());
    assert_contains(&ran.expect_exit(2).stderr, "stdin is over 1 MiB");
}
