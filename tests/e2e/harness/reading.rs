use super::*;
use crate::support::{call, done, say};

#[test]
fn the_reading_tools_see_the_edits() {
    let project = Project::new(
        "//- .gitignore\nbuild\n//- build/out.txt\nalpha\n//- src/a.txt\nalpha\nbeta(\n//- src/old.txt\nalpha\n",
    );
    check(
        &project,
        &[
            edit("src/a.txt", "alpha", "Gamma", &[]),
            write("src/new/b.js", "function gamma() {\n  return 7;\n}\n", &[]),
            ("delete_file", json!({"path": "src/old.txt"}), &[]),
            search("gamma", &["src/a.txt:1:Gamma", "src/new/b.js:1:"]),
            search("alpha", &["No match"]),
            search("beta(", &["plain text", "src/a.txt:2:beta("]),
            ("search", json!({"pattern": "gamma", "glob": "*.js"}), &["b.js", "!a.txt"]),
            ("search", json!({"pattern": "alpha", "path": "build"}), &["build/out.txt:1"]),
            ("list_dir", json!({"path": "src"}), &["a.txt\nnew/", "!old.txt"]),
            ("list_dir", json!({"path": ".", "recursive": true}), &["src/new/b.js", "!out.txt"]),
            ("find_symbol", json!({"name": "gamma"}), &["src/new/b.js", "return 7"]),
            ("find_symbol", json!({"name": "nowhere"}), &["no definition"]),
            (
                "read_file",
                json!({"path": "src/a.txt", "start_line": 2, "end_line": 99}),
                &["2|beta(", "!Gamma"],
            ),
            ("read_file", json!({"path": "src/a.txt", "start_line": 50}), &["last line"]),
            read("src/old.txt", &["does not exist"]),
            read("src", &["list_dir"]),
            ("task_notes", json!({"text": "Next: b."}), &["Saved"]),
            ("task_notes", json!({}), &["Next: b."]),
            (
                "ask_user",
                json!({"question": "Which?", "options": ["a", "b"]}),
                &["Nobody answered"],
            ),
        ],
    );
}

#[test]
fn a_bad_call_is_understood_or_told_what_is_wrong() {
    let project = Project::new("//- a.txt\none\ntwo\n");
    check(
        &project,
        &[
            (
                "edit_file",
                json!({"path": "a.txt", "old_string": "a", "new_text": 1}),
                &[
                    "`old_text` is missing",
                    "did you mean `old_text`",
                    "`new_text` must be of type string",
                ],
            ),
            (
                "read_file",
                json!({"path": "a.txt", "start_line": "2", "end_line": null}),
                &["2|two", "!one"],
            ),
            ("read_file", json!({"path": "a.txt", "start_line": -1}), &["`start_line`"]),
            (
                "read_file",
                json!(["a.txt"]),
                &["must be of type object", "read_file{path: string, start_line?: integer"],
            ),
            ("readFile", json!({}), &["Did you mean read_file?"]),
        ],
    );
    let loose = [("read_file", r#"{"path": "a.txt",}"#), ("read_file", r#"{"path": "a.t"#)];
    let prose = r#"<tool_call>{"name": "search", "arguments": {"pattern": "two"}}</tool_call>"#;
    let session = Session::start(
        &project,
        &["ask", "What?"],
        vec![Step::reply("", &loose, "tool_calls"), say(prose), done(1)],
    );
    assert_contains(&session.results(1)[0], "1|one");
    assert_contains(&session.results(1)[1], "not valid JSON");
    assert_contains(&session.results(2)[0], "a.txt:2:two");
}

#[test]
fn results_fit_a_small_window() {
    let project = Project::new("");
    project.write("long.txt", (1..=5000).map(|it| format!("line {it}\n")).collect::<String>());
    let steps = vec![
        call("read_file", json!({"path": "long.txt"})),
        call("search", json!({"pattern": "line"})),
        done(1),
    ];
    let session = Session::start(&project, &["ask", "What?", "--context-window", "4096"], steps);
    let (page, found) = (&session.results(1)[0], &session.results(2)[0]);
    assert!(page.len() < 4096 && found.len() < 4096);
    assert_contains(page, &format!("start_line {}", page.lines().count()));
    assert_contains(found, "of 5000 lines");
}

#[test]
fn the_settings_and_the_task_decide_the_tools() {
    let project = Project::new("//- a.txt\na\n");
    let all = check(&project, &[("web_fetch", json!({}), &["There is no tool"])]);
    assert!(all.model.received()[0].body["tools"].to_string().len() < 5000);
    for name in [
        "read_file",
        "list_dir",
        "search",
        "find_symbol",
        "edit_file",
        "write_file",
        "delete_file",
        "run_command",
    ] {
        assert!(all.offered().contains(&name.to_owned()), "{name}");
    }
    check_with(
        &project,
        &["ask", "What?"],
        &[
            write("b.txt", "b", &["read-only"]),
            run("true", &["read-only"]),
            read("a.txt", &["1|a"]),
        ],
    );

    let project = project.with_user_settings("tools.disabled = ['run_*', 'explore']");
    project.write(".rein.toml", "tools.disabled = ['search']\nweb.fetch = true");
    project.rein(&["trust"]).expect_exit(0);
    let some = check(&project, &[run("true", &["switched off"]), search("a", &["switched off"])]);
    let mut expected = all.offered();
    expected.retain(|name| !["run_command", "explore", "search"].contains(&name.as_str()));
    assert_eq!(some.offered(), expected);
}
