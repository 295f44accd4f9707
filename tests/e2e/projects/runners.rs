//! Results come test by test from any runner, and finding by finding from any linter.

use super::{CALC, judge, link_modules};
use crate::support::{Project, installed};
use crate::verdicts::python;

const TESTS: &str = r#"
//- sum.js
exports.add = (a, b) => a + b;
//- sum.test.js
const assert = require("assert");
const { add } = require("./sum.js");

it("always fails", () => assert.fail());
it("adds", () => assert.equal(add(2, 3), 5));
it("takes zero", () => assert.equal(add(0, 0), 0));
"#;

#[test]
fn a_runner_that_is_told_to_bail_still_reports_every_test() {
    for (program, script, settings) in [
        (
            "vitest",
            "vitest --globals --bail 1 --outputFile out.json",
            ("vitest.config.mjs", "export default { test: { bail: 1 } };"),
        ),
        (
            "mocha",
            "true && mocha --reporter dot sum.test.js",
            (".mocharc.json", r#"{"bail": true}"#),
        ),
        ("jest", "jest --bail", ("jest.config.json", r#"{"bail": 1}"#)),
    ] {
        if !installed(&["npm", program]) {
            return;
        }
        let project = Project::new(TESTS);
        project.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
        project.write(settings.0, settings.1);
        link_modules(&project, program);
        judge(
            &project,
            ["sum.js", "a + b", "b + a"],
            "verified",
            &["2 tests pass, 1 failed; 1 failed before the edit too"],
        );
    }
}

#[test]
fn a_script_that_stops_at_an_old_failure_is_a_doubt() {
    if !installed(&["npm", "mocha"]) {
        return;
    }
    let project = Project::new(TESTS);
    project.write("package.json", r#"{"scripts": {"test": "mocha sum.test.js && node more.js"}}"#);
    judge(&project, ["sum.js", "a + b", "b + a"], "unverified", &["a part of it may not have run"]);
    let json = judge(
        &project,
        ["sum.js", "a + b", "a - b"],
        "failed",
        &["1 test failed: sum.test.js::adds"],
    );
    assert_eq!(json["flags"], serde_json::json!([]));
}

#[test]
fn a_check_that_writes_junit_xml_is_judged_test_by_test() {
    let runner = r#"
//- .rein.toml
[[check]]
command = "python3 run.py"
//- old-report.xml
<testsuite><testcase name="stale"><failure/></testcase></testsuite>
//- run.py
import os
import sys

from calc import add

results = {"old": False, "sums": add(2, 3) == 5, "zero": add(0, 0) == 0}
cases = [f'<testcase name="{it}">{"" if ok else "<failure/>"}</testcase>' for it, ok in results.items()]
os.makedirs("reports")
with open("reports/unit.xml", "w") as file:
    file.write(f'<testsuite name="unit">{"".join(cases)}</testsuite>')
sys.exit(1)
"#;
    let project = python(&[], &format!("{runner}{CALC}"));
    project.rein(&["trust"]).expect_exit(0);
    judge(
        &project,
        ["calc.py", "a + b", "b + a"],
        "verified",
        &["2 tests pass, 1 failed; 1 failed before the edit too"],
    );
    judge(&project, ["calc.py", "a + b", "a - b"], "failed", &["1 test failed: unit::sums"]);
}

#[test]
fn a_check_that_gives_sarif_is_judged_finding_by_finding() {
    if !installed(&["ruff"]) {
        return;
    }
    for destination in ["", " -o lint.sarif"] {
        let project = python(&["ruff"], &format!("//- old.py\nprint(1)\n{CALC}"));
        project.write(".rein.toml", format!("[[check]]\ncommand = \"ruff check --select T --output-format sarif{destination}\"\n"));
        project.rein(&["trust"]).expect_exit(0);
        judge(&project, ["calc.py", "a + b", "b + a"], "verified", &["finds no new error"]);
        judge(
            &project,
            ["calc.py", "a + b", "print(a) or a + b"],
            "failed",
            &["calc.py:2: `print` found [T201]"],
        );
    }
}
