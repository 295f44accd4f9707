//! An editor's diagnostic: matched to a check's own, already fixed, or not reproduced.

use serde_json::json;

use super::python;
use crate::lsp::client::Client;
use crate::support::{Project, ScriptedModel, assert_contains, done, edit, installed};

/// The diagnostic's place, source, code, severity and message; then words of the verdict.
type Case<'a> = (&'a str, &'a str, &'a str, u8, &'a str, &'a str);

#[track_caller]
fn check(project: &Project, path: &str, buffer: &str, case: Case) {
    let (place, source, code, severity, message, verdict) = case;
    let mut client = Client::start(project);
    client.open(path, buffer);
    let range = client.range_of(path, place);
    let shown = json!({"range": range, "source": source, "code": code, "severity": severity, "message": message});
    client.pick_at(path, range, json!([shown]), "Fix this diagnostic");
    client.message(verdict);
}

#[test]
fn a_rust_diagnostic_is_judged_by_the_tool_that_raised_it() {
    let model = ScriptedModel::start([edit("src/lib.rs", "n += 1", "n += 2"), done(1)]);
    let project = Project::rust("//- src/lib.rs\n").with_model(&model);
    let broken = "pub fn f() -> u32 {\n    let n = 1;\n    n += 1;\n    n\n}\n";
    let sound = broken.replace("let n", "let mut n");
    let pedantic = "pub fn f(n: u8) -> u32 {\n    n as u32\n}\n";
    let no_value = "pub fn f() -> u32 {\n    let n = 1;\n    n + 1;\n}\n";
    let twice = "cannot assign twice to immutable variable `n`";
    let native = "cannot mutate immutable variable `n`";
    let cast = "casts from `u8` to `u32` can be expressed infallibly using `From`";
    for (buffer, case) in [
        (broken, ("n += 1", "rust-analyzer", "need-mut", 1, native, "Rein: verified")),
        (no_value, ("}", "rust-analyzer", "E0308", 1, "expected u32, found ()", "Rein: verified")),
        (broken, ("pub fn", "rustc", "E0384", 1, twice, "Rein: verified")),
        (
            pedantic,
            (
                "n as u32",
                "clippy",
                "cast_lossless",
                2,
                cast,
                "Rein: verified: static; cargo clippy",
            ),
        ),
        (&sound, ("n += 1", "rustc", "E0384", 1, twice, "Already fixed")),
        (&sound, ("n += 1", "rust-analyzer", "need-mut", 1, native, "no check reproduces")),
    ] {
        check(&project, "src/lib.rs", buffer, case);
    }
}

#[test]
fn a_python_diagnostic_is_judged_by_the_tool_that_raised_it() {
    if !installed(&["mypy", "pyright"]) {
        return;
    }
    let wrong = "Type \"Literal['1']\" is not assignable to declared type \"int\"";
    let incompatible = "Incompatible types in assignment";
    let (broken, sound) = ("n: int = '1'\n", "n: int = 1 * 1\n");
    for (tools, buffer, case) in [
        (
            &["pyright"][..],
            broken,
            ("'1'", "Pylance", "reportAssignmentType", 1, wrong, "Rein: verified"),
        ),
        (&["mypy"], sound, ("1", "mypy", "assignment", 1, incompatible, "Already fixed")),
        (
            &[],
            sound,
            ("1", "pylint", "C0103", 2, "Constant name is not upper case", "no check reproduces"),
        ),
    ] {
        let model = ScriptedModel::start([edit("app.py", buffer, "n: int = 1\n"), done(1)]);
        check(&python(tools, "//- app.py\n").with_model(&model), "app.py", buffer, case);
    }
}

#[test]
fn a_check_that_still_fails_from_before_gets_no_tick() {
    if !installed(&["ruff"]) {
        return;
    }
    let project = python(&["ruff"], "//- ruff.toml\nlint.select = [\"F\"]\n//- a.py\n");
    let mut client = Client::start(&project);
    client.open("a.py", "import os\n\nprint(f\"\")\n");
    client.fix_import("a.py");
    let (_, page) = client.page("verified.diff");
    assert_contains(&page, "✓ python3 -c");
    assert_contains(&page, "! ruff check --no-fix a.py: 1 warning; not due to the edit");
}
