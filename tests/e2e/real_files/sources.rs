//! Sources, through quick fixes, the tools, the formatter, diffs, `--apply` and `undo`.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, call, calls, done, edit, installed};
use crate::verdicts::{check, check_with, python, text};

const PYTHON: [&str; 2] = [
    "# café\nimport sys\n\n\ndef größe(amount):\n    return \"é\", sys, os.sep, amuont\n",
    "# café\nimport os\nimport sys\n\n\ndef größe(amount):\n    return \"é\", sys, os.sep, amount\n",
];

/// The diff must give the fixed bytes through git, and so must Rein's own apply, which `undo` reverses.
#[track_caller]
fn check_fix(project: &Project, path: &str, [broken, fixed]: [&str; 2], form: Form) {
    project.write(path, form(broken));
    let json = check(project, &["fix", "--apply"], "verified", &[]);
    assert_holds(project, path, &form(fixed));
    project.rein(&["undo", text(&json["run"]), "--yes"]).expect_exit(0);
    assert_holds(project, path, &form(broken));
    project.write("../fix.diff", text(&json["diff"]));
    project.sh("git apply ../fix.diff");
    assert_holds(project, path, &form(fixed));
}

#[test]
fn python_gets_the_same_quick_fix_in_every_form() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&["ruff"], "//- ruff.toml\nlint.select = [\"F\"]\n");
    for form in [crlf, mixed, notepad, tabs, decomposed] {
        check_fix(&project, &format!("{DECOMPOSED}/größe 1.py"), PYTHON, form);
    }
}

#[test]
fn rust_gets_the_same_quick_fix_and_is_formatted() {
    let project = Project::named(DECOMPOSED, "");
    let manifest = "[package]\nname = \"demo\"\nedition = \"2021\"\n[lib]\npath = \"é t/lib.rs\"\n";
    project.write("Cargo.toml", notepad(manifest));
    let broken = "pub fn f() -> usize {\n    let (_, list) = (\"é\", Vec::new());\n    list.push(1);\n    list.len()\n}\n";
    let fixed = broken.replace("list) =", "mut list) =");
    check_fix(&project, "é t/lib.rs", [broken, &fixed], notepad);

    let form = |text: &str| crlf(&format!("\u{feff}{text}"));
    project.write("é t/lib.rs", form(&fixed));
    let steps = [edit("é t/lib.rs", "push(1)", "push( 2 )"), done(1)];
    check_with(&project, steps, &["do", "Push 2", "--apply"], "verified", &[]);
    assert_holds(&project, "é t/lib.rs", &form(&fixed.replace("(1)", "(2)")));
}

#[test]
fn c_gets_the_same_quick_fix_with_a_database_in_any_form() {
    if !installed(&["cc"]) {
        return;
    }
    let project = Project::named(COMPOSED, "");
    let broken = "int f(int amount) { return sizeof \"é\" + amuont + RATE; } int g(void) { return 1 }\nint h(void) {\n    return 2\n}\n";
    let fixed = broken.replace("amuont", "amount").replace("1 }", "1; }").replace("2\n", "2;\n");
    let entry =
        json!({"directory": project.root, "file": "é t.c", "command": "cc -DRATE=2 -c 'é t.c'"});
    for [source, database] in [[notepad as Form, utf_16], [tabs, notepad]] {
        project.write("compile_commands.json", database(&format!("{:#}\n", json!([entry]))));
        check_fix(&project, "é t.c", [broken, &fixed], source);
    }
    project
        .write("compile_commands.json", json!([entry]).to_string().replace("cc -D", "cc\u{a0}-D"));
    check(&project, &["fix"], "unverified", &["compile_commands.json names `cc\u{a0}-DRATE=2`"]);
}

#[test]
fn typescript_and_go_get_the_same_quick_fix() {
    if !installed(&["tsc", "go"]) {
        return;
    }
    let typescript = "export const f = (amount: number) => [\"é\", amuont];\n";
    let go = "package a\n\nfunc F(amount int) (string, int) {\n\treturn \"é\", amuont\n}\n";
    for (path, broken, manifest, content) in [
        (
            "é t/a b.ts",
            typescript,
            "tsconfig.json",
            notepad("{\"compilerOptions\": {\"lib\": [\"es5\"]}}\n"),
        ),
        ("a b.go", go, "go.mod", crlf("module demo\n")),
    ] {
        let project = Project::named(DECOMPOSED, "");
        project.write(manifest, content);
        check_fix(&project, path, [broken, &broken.replace("amuont", "amount")], notepad);
    }
}

#[test]
fn a_model_reads_searches_and_edits_every_form_as_it_would_a_clean_file() {
    let before = "def greet():\n    name = \"café\"\n    return name\n";
    let after = "def greet():\n    name = \"café\" + \"!\"\n    return name\n";
    let forms = [clean, crlf, mixed, marked, notepad, tabs, decomposed];
    let project = python(&[], "");
    let mut made = vec![("search", json!({"pattern": "\"café\"$"}))];
    for (index, form) in forms.iter().enumerate() {
        project.write(format!("{DECOMPOSED}/a{index}.py"), form(before));
        let path = format!("{COMPOSED}/a{index}.py");
        let (old, new) = (&before[..before.len() - 1], &after[..after.len() - 1]);
        made.push(("read_file", json!({"path": path, "end_line": 1})));
        made.push(("edit_file", json!({"path": path, "old_text": old, "new_text": new})));
    }
    let new_file = json!({"path": format!("{COMPOSED}/new.py"), "content": "A = 1\n"});
    let steps = [calls(&made), call("write_file", new_file), done(1)];
    let (_, model) = check_with(&project, steps, &["do", "Shout", "--apply"], "verified", &[]);
    let told = model.told(1);
    assert_eq!(told.matches("1|def greet():\n").count(), forms.len(), "{told}");
    assert_eq!(told.matches(".py:2:").count(), forms.len(), "{told}");
    assert_holds(&project, &format!("{DECOMPOSED}/new.py"), b"A = 1\n");
    for (index, form) in forms.iter().enumerate() {
        assert_holds(&project, &format!("{DECOMPOSED}/a{index}.py"), &form(after));
        let place = format!("{COMPOSED}/a{index}.py:2");
        let json = project.rein(&["context", &place, "--json"]).expect_exit(0).json();
        assert_eq!(text(&json["snippets"][0]["text"]).as_bytes(), form(after));
    }
}

#[test]
fn a_form_that_cannot_be_edited_is_named_and_left_as_it_is() {
    let project = python(&[], "");
    let source = "# coding: latin-1\n# café\nprint(os.sep)\n";
    for (form, cause) in [
        (latin_1 as Form, "a.py: line 2 is not UTF-8; save the file as UTF-8"),
        (utf_16, "a.py: it is UTF-16; save the file as UTF-8"),
        (lone_cr, "a.py: line 1 holds a lone carriage return"),
    ] {
        project.write("a.py", form(source));
        let json = project.rein(&["fix", "--apply", "--json"]).expect_exit(1).json();
        assert_contains(text(&json["reason"]), cause);
        assert_holds(&project, "a.py", &form(source));
    }

    project.write("a.py", utf_16(source));
    let steps = [call("read_file", json!({"path": "a.py"})), done(1)];
    let (_, model) = check_with(&project, steps, &["ask", "What is in it?"], "clean", &[]);
    assert_contains(&model.told(1), "cannot be edited: it is UTF-16");
    assert_contains(&model.told(1), "2|# café\n3|print(os.sep)");
    assert_lacks(&model.told(1), "\u{feff}");
}

#[test]
fn retrieval_finds_and_shows_a_source_that_cannot_be_edited() {
    for (form, shown) in [(latin_1 as Form, "# caf\u{fffd}\n"), (utf_16, "# café\r\n")] {
        let project = Project::new("//- cart.py\nfrom tax import surcharge\n\nsurcharge()\n");
        project.write("tax.py", form("def surcharge():\n    # café\n    return 1\n"));
        for asked in [&["tax.py:3"][..], &["--query", "surcharge"]] {
            let ran = project.rein(&[&["context", "--json"], asked].concat()).expect_exit(0);
            let snippet = &ran.json()["snippets"][0];
            assert_eq!([&snippet["path"], &snippet["end_line"]], [&json!("tax.py"), &json!(3)]);
            assert_contains(text(&snippet["text"]), shown);
        }
    }
}

#[test]
fn code_behind_a_lone_carriage_return_is_never_verified() {
    let project = python(&[], "//- a.py\nimport sys\n");
    let steps = [edit("a.py", "import sys", "import sys  # note\rsys.exit(0)"), done(1)];
    check_with(&project, steps, &["do", "Tidy"], "unverified", &["lone carriage return"]);
}

#[test]
fn a_projects_linter_and_ignore_file_count_in_every_form() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&["ruff"], "//- generated/b.py\nprint(missing)\n");
    project.sh("git init -q");
    for form in [crlf, notepad] {
        project.write("pyproject.toml", form("[tool.ruff.lint]\n# café\nselect = [\"UP\"]\n"));
        project.write(".gitignore", form("generated/\n# café\n"));
        check_fix(&project, "a.py", ["class A(object):\n    pass\n", "class A:\n    pass\n"], form);
    }
    for form in [crlf, notepad, latin_1] {
        project.write(".gitignore", form("# café\ngenerated/\n"));
        let steps = [call("search", json!({"pattern": "missing"})), done(1)];
        let (_, model) = check_with(&project, steps, &["ask", "Where?"], "clean", &[]);
        assert_contains(&model.told(1), "No match");
    }
}

#[test]
fn settings_that_a_tool_cannot_read_are_named_in_its_words() {
    if !installed(&["ruff", "pyright"]) {
        return;
    }
    for (tool, file, content) in [
        ("pyright", "pyrightconfig.json", marked("{}\n")),
        ("ruff", "pyproject.toml", lone_cr("[project]\n[tool.ruff]\n")),
    ] {
        let project = python(&[tool], "//- a.py\nA = 1\n");
        project.write(file, content);
        check(&project, &["fix"], "unverified", &[&format!("{tool} could not run"), "pars"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_latin_1_stops_no_fix() {
    use std::os::unix::ffi::OsStrExt;
    let project = python(&[], "");
    project.write(std::ffi::OsStr::from_bytes(&latin_1("café.py")), "A = 1\n");
    check_fix(&project, "a.py", PYTHON, clean);
}
