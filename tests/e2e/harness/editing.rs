use super::*;

#[test]
fn a_file_keeps_the_form_that_it_was_saved_in() {
    let cases = [
        ("crlf.txt", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"),
        ("mark.txt", "\u{feff}a\nb", "a\nb\n", "c\nd\n", "\u{feff}c\nd"),
        ("wide.txt", "\"größe 日本 🦀\" + a\n", "+ a", "+ b", "\"größe 日本 🦀\" + b\n"),
        (
            "tabs.txt",
            "f {\n\tif a {\n\t\tb\n\t}\n}\n",
            "    if a {\n        b",
            "    if c {\n        d",
            "f {\n\tif c {\n\t\td\n\t}\n}\n",
        ),
        (
            "fences.txt",
            "=======\n````\n```\na\n```\n````\n",
            "```\na",
            "```\n=======",
            "=======\n````\n```\n=======\n```\n````\n",
        ),
        ("my dir/é 100%.txt", "a\n", "a", "b", "b\n"),
        ("run", "#!/bin/sh\na\n", "a\n", "b\n", "#!/bin/sh\nb\n"),
    ];
    let project = Project::named("my prøject", "//- all.txt\na a\n//- gone.txt\na\n");
    cases.iter().for_each(|case| project.write(case.0, case.1));
    project.write("whole.txt", "\u{feff}a\r\nb");
    project.sh("chmod +x run");
    let mut made: Vec<Case> = cases.iter().map(|it| edit(it.0, it.2, it.3, &["Edited"])).collect();
    made.extend([
        write("whole.txt", "c\nd\n", &["Replaced"]),
        write("new/deep/file.txt", "new\n", &["Created"]),
        (
            "edit_file",
            json!({"path": "all.txt", "old_text": "a", "new_text": "b", "replace_all": true}),
            &["2 places"],
        ),
        ("delete_file", json!({"path": "gone.txt"}), &["Deleted"]),
    ]);
    check(&project, &made).apply(&project);
    cases.iter().for_each(|case| assert_eq!(project.read(case.0), case.4));
    assert_eq!(project.read("whole.txt"), "\u{feff}c\r\nd");
    assert_eq!(
        project.sh("test -x run && test ! -e gone.txt && cat all.txt new/deep/file.txt"),
        "b b\nnew\n"
    );
}

#[test]
fn a_doubtful_write_is_refused_with_what_to_do() {
    let project = Project::new("//- docs/notes.txt\nsame\nfirst\nreal middle\nlast\nsame\n");
    project.write("latin.txt", b"a\n# caf\xe9\n");
    project.sh("ln -s docs/notes.txt link.txt");
    let path = "docs/notes.txt";
    let session = check(
        &project,
        &[
            edit(path, "same", "x", &["2 places", "line 1", "line 5"]),
            edit(path, "first\ninvented\nlast", "x", &["not in the file", "3|real middle"]),
            edit(path, "first\nreal middle", "first\n// ... rest unchanged ...", &["placeholder"]),
            write(path, "same\n# ... existing code ...\n", &["placeholder"]),
            edit(path, "first", "first", &["changes nothing"]),
            edit("note.txt", "a", "b", &["does not exist", "docs/notes.txt"]),
            edit("latin.txt", "a", "b", &["latin.txt", "line 2 is not UTF-8"]),
            write("docs", "a", &["is a folder"]),
            write("docs/notes.txt/a", "a", &["is a file"]),
            ("delete_file", json!({"path": "docs"}), &["is a folder"]),
            ("delete_file", json!({"path": "link.txt"}), &["is a link"]),
        ],
    );
    assert_eq!(session.diff(), "");
}

#[test]
fn paths_are_confined_and_git_is_read_only() {
    let project = Project::new("//- a.txt\ninside\n//- ../outside/b.txt\nbeyond\n");
    project.sh("git init -q && ln -s ../outside out && ln -s ../outside/new dangling && ln -s loop loop && ln -s .git g");
    let outside = project.scratch.path().join("outside/b.txt");
    let refused: &[&str] = &["outside the project", "!beyond"];
    let session = check(
        &project,
        &[
            read("../outside/b.txt", refused),
            read(outside.to_str().unwrap(), refused),
            read("out/b.txt", refused),
            read("missing/../out/b.txt", refused),
            write("dangling", "x", refused),
            write("out/new.txt", "x", refused),
            ("list_dir", json!({"path": "out"}), refused),
            ("search", json!({"pattern": "b", "path": ".."}), refused),
            ("delete_file", json!({"path": "out/b.txt"}), refused),
            search("beyond", &["No match"]),
            read("loop", &["loop of symbolic links"]),
            write(".git/hooks/pre-commit", "x", &["read-only"]),
            write("g/config", "x", &["read-only"]),
            write("sub/.GIT/config", "x", &["read-only"]),
            read(".git/HEAD", &["ref:"]),
            read(project.root.join("a.txt").to_str().unwrap(), &["1|inside"]),
        ],
    );
    assert_eq!(session.diff(), "");
}

#[test]
fn a_write_comes_back_with_the_syntax_errors_that_it_introduced() {
    let project = Project::new(
        "//- a.js\nfunction f() {\n  return 1;\n}\n\nlet broken = (;\n\nfunction g() {\n  return 2;\n}\n",
    );
    check(
        &project,
        &[
            edit("a.js", "return 1;", "let x = 1;\n  return x;", &["Edited", "!syntax"]),
            edit("a.js", "return 2;", "return [2;", &["New syntax error at a.js:9", "!a.js:6"]),
            write("b.js", "if (a {\n", &["New syntax error at b.js:1"]),
        ],
    );
}

#[test]
fn a_write_comes_back_with_the_errors_of_a_quick_check() {
    if !crate::support::installed(&["ruff"]) {
        return;
    }
    // A type checker on PATH would make the fast checks slow.
    let project = Project::new("//- ruff.toml\n//- a.py\nprint(first)\n");
    project.sh("mkdir ../bin && ln -s \"$(command -v ruff)\" ../bin");
    let path = format!("{}/bin:/usr/bin:/bin", project.scratch.path().display());
    let project = project.with_env("PATH", &path);
    let arguments = ["fix", "a.py", "--no-quick-fix"];
    let session = check_with(&project, &arguments, &[edit("a.py", "first", "second", &["Edited"])]);

    let journal = project.sh("cat ../state/rein/runs/*.jsonl");
    let before_the_model = journal.lines().take_while(|line| !line.contains("model_asked"));
    let records = before_the_model.map(|line| serde_json::from_str::<Value>(line).unwrap());
    let seconds: f64 = records.filter_map(|it| it["event"]["result"]["seconds"].as_f64()).sum();
    // On a machine that is too busy for the checks to be quick, they must stay out of the result.
    let result = &session.results(1)[0];
    assert_eq!(result.contains("Undefined name `second`"), seconds <= 2.0, "{seconds} s: {result}");
}
