//! No check runs needlessly, and none is listed twice.

use serde_json::Value;

use super::{check, check_with, python, text};
use crate::support::{Project, done, edit, installed};

const SHOP: &str = "//- mypy.ini\n[mypy]\n//- cart.py\nimport tax\n\nTOTAL: int = tax.rate(1)\n";
const TAX: &str = "def rate(amount: int) -> int:\n    return amuont\n";

fn listed(json: &Value) -> Vec<&str> {
    json["checks"].as_array().unwrap().iter().map(|check| text(&check["command"])).collect()
}

/// The commands that start with `program`, as often as they ran.
fn ran(project: &Project, json: &Value, program: &str) -> Vec<String> {
    let journal =
        project.sh(&format!("cat $(find ../state -name '{}*.jsonl')", text(&json["run"])));
    let started = regex::Regex::new(r#""check_started"[^}]*?"command":"([^"]*)""#).unwrap();
    let commands = started.captures_iter(&journal).map(|found| found[1].to_owned());
    commands.filter(|command| command.starts_with(program)).collect()
}

#[test]
fn a_type_checker_reads_a_file_and_its_importers_in_one_run() {
    if !installed(&["mypy"]) {
        return;
    }
    let project = python(&["mypy"], SHOP);
    project.write("tax.py", TAX);
    let json = check(&project, &["fix", "tax.py"], "verified", &[]);
    assert_eq!(
        listed(&json),
        ["python3 -c '<compile each file, find undefined names>' tax.py", "mypy tax.py cart.py"]
    );
    assert_eq!(ran(&project, &json, "mypy"), ["mypy tax.py", "mypy tax.py cart.py"]);

    // The one run still tells a target that remains, an old error and a new one apart.
    project.write("cart.py", "import tax\n\nTOTAL: int = tax.rate(1)\nOLD: int = \"\"\n");
    let fix = ["fix", "tax.py", "--no-quick-fix"];
    for (old, new, verdict, words) in [
        ("def", "# Rates.\ndef", "failed", "the problem remains: tax.py:3"),
        ("int:\n    return amuont", "str:\n    return \"\"", "failed", "1 new problem: cart.py:3"),
        ("amuont", "amount", "verified", "1 other error from before"),
    ] {
        let (json, _) = check_with(
            &project,
            [edit("tax.py", old, new), done(if verdict == "failed" { 3 } else { 1 })],
            &fix,
            verdict,
            &[words],
        );
        assert_eq!(listed(&json)[1..], ["mypy tax.py cart.py"]);
        assert_eq!(json["checks"][1]["tolerated"], verdict == "verified");
    }
}

#[test]
fn each_package_of_a_workspace_is_checked_once() {
    let project = Project::new(super::rust::WORKSPACE);
    let top = "[package]\nname = \"top\"\n[dependencies]\nbase = { path = \"base\" }\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + top);
    project.write("src/lib.rs", "");
    let source = "fn unused() {}\n\npub fn rate() -> u32 {\n    let rate = 1;\n    rate += 1;\n    rate\n}\n";
    project.write("base/src/lib.rs", source);
    let json = check(&project, &["fix", "base/src/lib.rs:5"], "verified", &[]);
    let [base, app] = ["base", "app -p top"].map(|it| format!("cargo check -p {it} --all-targets"));
    let (base, app, tests) = (base.as_str(), app.as_str(), "cargo test --workspace");
    assert_eq!(listed(&json), [base, app, tests]);
    assert_eq!(ran(&project, &json, "cargo"), [base, base, app, tests]);
}

#[test]
fn a_target_is_not_fixed_by_naming_another_file_beside_it() {
    let import = "//- mypy.ini\n[mypy]\n//- a.py\nimport b\nONE = 0\n//- lib/b.py\nB = 1\n";
    let any = "//- mypy.ini\n[mypy]\nignore_missing_imports = True\ndisallow_subclassing_any = True\n\
        //- a.py\nfrom b import B\n\nclass A(B):\n    ONE = 0\n//- lib/b.py\nclass B:\n    x = 1\n";
    let global = "//- a.ts\nconst ONE = b;\n//- b.ts\ndeclare global {\n  const b: 1;\n}\n";
    for (tool, fixture, [first, second]) in [
        ("mypy", import, ["a.py", "lib/b.py"]),
        ("mypy", any, ["a.py", "lib/b.py"]),
        ("tsc", global, ["a.ts", "b.ts"]),
    ] {
        if !installed(&[tool]) {
            continue;
        }
        let project = python(&[tool], fixture);
        let steps = [edit(first, "ONE", "TWO"), edit(second, "1", "2"), done(3)];
        let fix = ["fix", first, "--no-quick-fix"];
        check_with(&project, steps, &fix, "failed", &["the problem remains"]);
    }
}
