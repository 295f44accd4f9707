//! Which changed lines the tests run, in each language, with no coverage tool installed.

use super::{assert_note, concerns, judge};
use crate::support::{Project, ScriptedModel, assert_contains, done, edit, installed};

const DO: [&str; 2] = ["do", "Handle negative numbers"];

/// The edit puts `branch` before `last`. Of its lines only `unrun` must be named.
#[track_caller]
fn check(project: Project, path: &str, (last, branch): (&str, &str), unrun: usize) {
    let json =
        judge(project, &DO, [edit(path, last, &format!("{branch}{last}")), done(1)], "verified");
    let name = path.rsplit('/').next().unwrap();
    let wanted = format!("not_run {path}:{unrun}: no test runs line {unrun} of {name}");
    assert_eq!(
        (concerns(&json), json["strength"].as_str()),
        (vec![wanted], Some("tested")),
        "{json:#}"
    );
}

const PYTHON: &str = "\"\"\"Signs.\"\"\"\nfrom __future__ import annotations\n\n\ndef sign(x):\n    \"\"\"One, or minus one.\"\"\"\n    return 1\n";
const PYTHON_EDIT: (&str, &str) =
    ("    return 1", "    # A comment is no code.\n    if x < 0:\n        return -1\n");
const UNITTEST: &str = "//- test_sign.py\nimport unittest\n\nfrom sign import sign\n\n\nclass Sign(unittest.TestCase):\n    def test_one(self):\n        self.assertEqual(sign(5), 1)\n";

#[test]
fn python_under_any_runner_and_however_it_is_saved() {
    if !installed(&["pytest", "make"]) {
        return;
    }
    check(Project::new(&format!("//- sign.py\n{PYTHON}{UNITTEST}")), "sign.py", PYTHON_EDIT, 9);
    let project = Project::new(&format!(
        "//- Makefile\ntest:\n\tenv -i PATH=\"$$PATH\" python3 -m unittest\n{UNITTEST}"
    ));
    project.write("sign.py", format!("\u{feff}{}", PYTHON.trim_end().replace('\n', "\r\n")));
    check(project, "sign.py", PYTHON_EDIT, 9);
}

#[test]
fn a_change_that_no_test_reaches_is_static() {
    if !installed(&["pytest"]) {
        return;
    }
    let project =
        Project::new(&format!("//- sign.py\n{PYTHON}\n\ndef size(x):\n    return x\n{UNITTEST}"));
    let json =
        judge(project, &DO, [edit("sign.py", "return x", "return abs(x)"), done(1)], "verified");
    assert_eq!(json["strength"], "static");
    assert_contains(&json["reason"].to_string(), "no test runs the changed code");
}

#[test]
fn where_it_is_unknown_the_evidence_says_so() {
    if !installed(&["pytest"]) {
        return;
    }
    let shy = "//- test_shy.py\nimport sign\n\n\ndef test_shy():\n    assert not [it for it in vars(sign) if 'rein' in it]\n";
    let steps =
        || [edit("sign.py", PYTHON_EDIT.0, &[PYTHON_EDIT.1, PYTHON_EDIT.0].concat()), done(1)];
    let project = |more: &str| Project::new(&format!("//- sign.py\n{PYTHON}{UNITTEST}{more}"));
    let json = judge(project(shy), &DO, steps(), "verified");
    assert_note(&json, "Coverage is unknown: some tests failed when Rein instrumented");
    for (settings, why) in
        [("coverage = false", "`coverage` is off"), ("evidence_seconds = 0", "there was no time")]
    {
        let project =
            project("").with_user_settings(settings).with_model(&ScriptedModel::start(steps()));
        let json = project.rein(&[DO[0], DO[1], "--json"]).expect_verdict("verified");
        assert_note(&json, &format!("Coverage is unknown: {why}"));
        assert_eq!((concerns(&json), json["strength"].as_str()), (Vec::new(), Some("tested")));
    }
}

#[test]
fn javascript_under_jest_and_behind_a_linter() {
    if !installed(&["npm", "jest", "prettier"]) {
        return;
    }
    let project = Project::new(
        r#"
//- package.json
{ "scripts": { "test": "prettier --check sign.js && jest" } }
//- sign.js
module.exports = function sign(x) {
  return 1;
};
//- sign.test.js
jest.mock("fs");
test("one", () => expect(require("./sign")(5)).toBe(1));
"#,
    );
    check(project, "sign.js", ("  return 1;", "  if (x < 0) return -1;\n"), 2);
}

#[test]
fn typescript_under_vitest() {
    if !installed(&["npm", "vitest", "tsc"]) {
        return;
    }
    let project = Project::new(
        r#"
//- package.json
{ "type": "module", "scripts": { "test": "vitest run --globals" } }
//- sign.ts
export const sign = (x: number): number => {
  return 1;
};
//- sign.test.js
import { sign } from "./sign";
test("one", () => expect(sign(5)).toBe(1));
"#,
    );
    check(project, "sign.ts", ("  return 1;", "  if (x < 0) {\n    return -1;\n  }\n"), 3);
}

#[test]
fn go() {
    if !installed(&["go"]) {
        return;
    }
    let project = Project::new(
        "//- go.mod\nmodule a\n\ngo 1.21\n//- a.go\npackage a\n\nfunc Sign(x int) int {\n\treturn 1\n}\n\
         //- a_test.go\npackage a\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) {\n\tif Sign(5) != 1 {\n\t\tt.Fail()\n\t}\n}\n",
    );
    check(project, "a.go", ("\treturn 1", "\tif x < 0 {\n\t\treturn -1\n\t}\n"), 5);
}

#[test]
fn rust_without_the_standard_library_or_any_warning() {
    let project = Project::rust(
        "//- src/lib.rs\n#![no_std]\n#![deny(warnings)]\npub fn sign(x: i32) -> i32 {\n    match x {\n        5 => 1,\n        _ => 2,\n    }\n}\n\n\
         #[test]\nfn one() {\n    assert_eq!(sign(5), 1);\n    assert!(sign(0) >= 0);\n}\n",
    );
    check(project, "src/lib.rs", ("        _ => 2,", "        0 => 0,\n        ..0 => -1,\n"), 7);
}
