//! The default checks of further languages, language servers as checks, and files with no grammar.

mod c;
mod go;
mod java;
mod javascript;
mod servers;

use serde_json::{Value, json};

use crate::lsp::client::Client;
use crate::support::{Project, assert_contains, done, edit};
use crate::verdicts::{check, check_with, text, write};

#[track_caller]
fn assert_adds(json: &Value, line: &str) {
    assert_contains(text(&json["diff"]), &format!("\n+{line}"));
}

/// Asks, as an editor would, for a fix of the error that it shows at `needle`.
fn fix_in_editor(
    project: &Project,
    path: &str,
    needle: &str,
    [source, code, message]: [&str; 3],
) -> Client {
    let mut client = Client::start(project);
    client.open(path, &project.read(path));
    let range = client.range_of(path, needle);
    let shown =
        json!({"range": range, "severity": 1, "source": source, "code": code, "message": message});
    client.pick_at(path, range, json!([shown]), "Fix this diagnostic");
    client
}

#[test]
fn a_file_with_no_grammar_is_read_edited_and_verified_by_its_lines() {
    let project = Project::new("//- notes.txt\nnone\n").with_user_settings(
        r#"[[check]]
command = '''! awk '!/^[a-z]+ <- [0-9]+\r?$/ { print "größe 1.tally:" NR ": not a count" }' *.tally | grep .'''"#,
    );
    project.write("größe 1.tally", "apples <- 1\r\npears <- two\r\nplums <- 3");
    let snippets = project.rein(&["context", "größe 1.tally:2", "--json"]).json();
    assert_contains(text(&snippets["snippets"][0]["text"]), "pears <- two");

    let fix = ["fix", "größe 1.tally:2", "--apply"];
    check_with(
        &project,
        [edit("größe 1.tally", "two", "three"), done(3)],
        &fix,
        "failed",
        &["not a count"],
    );
    let (_, model) =
        check_with(&project, [edit("größe 1.tally", "two", "2"), done(1)], &fix, "verified", &[]);
    assert_contains(&model.told(0), "pears <- two");
    assert_eq!(project.read("größe 1.tally"), "apples <- 1\r\npears <- 2\r\nplums <- 3");
    check(&project, &["fix", "größe 1.tally"], "clean", &[]);
    check(&project, &["fix", "notes.txt"], "unverified", &["no check reads notes.txt"]);
}

#[test]
fn a_missing_toolchain_is_named_with_its_remedy() {
    let fixture = "//- go.mod\nmodule demo\n//- a.go\npackage a\n//- a.ts\n//- a.js\n//- a.c\n//- a.cpp\n//- A.java\n//- m/pom.xml\n//- m/A.java\n";
    let project = Project::new(fixture).with_env("PATH", "/nowhere");
    for (file, words) in [
        ("a.go", "go build is not installed; install Go"),
        ("a.ts", "tsc is not installed; run `npm install`"),
        ("a.js", "install Node.js"),
        ("A.java", "install a JDK"),
        ("m/A.java", "install Maven"),
        ("a.c", "install a C compiler"),
        ("a.cpp", "install a C++ compiler"),
    ] {
        assert_contains(&project.rein(&["fix", file]).expect_exit(2).stderr, words);
    }
}
