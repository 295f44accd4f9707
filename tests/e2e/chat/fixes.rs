//! "Run this test and fix what fails", and "Fix this everywhere".

use serde_json::json;

use super::Chat;
use crate::support::*;

/// In each project `double` adds one, and the test at "here" fails for that. So does another.
#[test]
fn the_test_under_the_cursor_is_run_alone_with_the_projects_runner() {
    if !installed(&["pytest", "go", "node", "jest", "mocha"]) {
        return;
    }
    let javascript = |import: &str| {
        format!(
            "//- lib.js\nexports.double = (n) => n + 1;\n//- lib.test.js\n{import}\nconst assert = require('assert');\nconst {{ double }} = require('./lib.js');\ndescribe('lib', () => {{\n  it('doubles (2)', () => {{\n    assert.equal(double(2), 4); // here\n  }});\n  it('other', () => {{\n    assert.equal(1, 2);\n  }});\n}});\n"
        )
    };
    let package =
        |runner: &str| format!("//- package.json\n{{\"scripts\": {{\"test\": \"{runner}\"}}}}\n");
    let python = "//- lib.py\ndef double(n):\n    return n + 1\n//- test_lib.py\nimport unittest\nfrom lib import double\nclass Doubling(unittest.TestCase):\n    def test_two(self):\n        self.assertEqual(double(2), 4)  # here\n    def test_other(self):\n        self.assertEqual(1, 2)\n";
    let cases = [
        (format!("//- pytest.ini\n[pytest]\n{python}"), "lib.py", "test_lib.py", "pytest test_lib.py::Doubling::test_two"),
        (
            "//- Cargo.toml\n[package]\nname = 'a'\nedition = '2021'\n//- src/lib.rs\npub fn double(n: u8) -> u8 { n + 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn two() {\n        assert_eq!(super::double(2), 4); // here\n    }\n    #[test]\n    fn other() { assert_eq!(1, 2); }\n}\n".to_owned(),
            "src/lib.rs",
            "src/lib.rs",
            "cargo test tests::two",
        ),
        (
            "//- go.mod\nmodule a\n//- a/a.go\npackage a\n\nfunc Double(n int) int { return n + 1 }\n//- a/a_test.go\npackage a\n\nimport \"testing\"\n\nfunc TestTwo(t *testing.T) {\n\tif Double(2) != 4 { // here\n\t\tt.Fail()\n\t}\n}\n\nfunc TestTwoMore(t *testing.T) { t.Fail() }\n".to_owned(),
            "a/a.go",
            "a/a_test.go",
            "go test -count=1 -run '^TestTwo$' .",
        ),
        (package("node --test") + &javascript("const { describe, it } = require('node:test');"), "lib.js", "lib.test.js", "node --test"),
        (package("jest") + &javascript(""), "lib.js", "lib.test.js", r"jest -t 'doubles \(2\)$' lib.test.js"),
        (package("mocha lib.test.js") + &javascript(""), "lib.js", "lib.test.js", "mocha --grep"),
    ];
    for (fixture, source, tests, command) in cases {
        let model = ScriptedModel::start([edit(source, "n + 1", "n * 2"), say("Doubled.")]);
        let project = Project::new(&format!("//- .git/HEAD\n{fixture}")).with_model(&model);
        let mut chat = Chat::start(&project);
        chat.client.open(tests, &project.read(tests));
        let at_top =
            chat.client.actions(tests, chat.client.range(tests, 0..0), json!({"diagnostics": []}));
        assert_lacks(&json!(at_top).to_string(), "Run this test");
        chat.client.pick_at(
            tests,
            chat.client.range_of(tests, "here"),
            json!([]),
            "Run this test and fix what fails",
        );
        let run = chat.hear("Doubled.");
        assert_contains(run["title"].as_str().unwrap(), command);
        assert_eq!(run["word"], "verified", "{run:#}");
    }
}

#[test]
fn every_caller_of_a_changed_signature_is_shown_and_must_be_fixed() {
    let caller =
        |name: &str| format!("//- src/{name}.rs\npub fn run() -> u32 {{\n    crate::rate(1)\n}}\n");
    let library = "//- src/lib.rs\npub mod a;\npub mod b;\npub mod c;\npub fn rate(x: u32, y: u32) -> u32 {\n    x * y\n}\npub fn other(x: u32, y: u32) -> u32 {\n    x + y\n}\npub fn unrelated() -> u32 {\n    other(1)\n}\n";
    let fix = |name: &str| edit(&format!("src/{name}.rs"), "rate(1)", "rate(1, 2)");
    let model =
        ScriptedModel::start([fix("a"), fix("b"), say("Two."), fix("c"), say("All three.")]);
    let project =
        Project::rust(&(["a", "b", "c"].map(caller).concat() + library)).with_model(&model);
    let mut chat = Chat::start(&project);
    chat.client.open("src/a.rs", &project.read("src/a.rs"));
    let range = chat.client.range_of("src/a.rs", "crate::rate");
    let diagnostic = json!({"range": range, "code": "E0061", "source": "rustc", "message": "this function takes 2 arguments but 1 argument was supplied"});
    chat.client.pick_at("src/a.rs", range, json!([diagnostic]), "Fix this everywhere");
    let run = chat.hear("All three.");
    assert_eq!(run["word"], "verified");
    for place in ["src/a.rs:2", "src/b.rs:2", "src/c.rs:2"] {
        assert_contains(&model.told(0), place);
    }
    assert_lacks(&model.told(0), "--> src/lib.rs:11");
    assert_contains(&model.told(3), "src/c.rs:2");
}

#[test]
fn a_type_checker_finds_the_same_mistake_in_other_files() {
    if !installed(&["mypy"]) {
        return;
    }
    let fix = |path| edit(path, "rate(1)", "rate(1, 2)");
    let model = ScriptedModel::start([fix("a.py"), fix("b.py"), say("Both.")]);
    let project = Project::new("//- mypy.ini\n[mypy]\n//- tax.py\ndef rate(x: int, y: int) -> int:\n    return x * y\n//- a.py\nfrom tax import rate\n\nA = rate(1)\n//- b.py\nimport tax\n\nB = tax.rate(1)\nC: int = ''\n").with_model(&model);
    project.rein(&["fix", "a.py:3", "--everywhere", "--json"]).expect_verdict("verified");
    assert_contains(&model.told(0), "b.py:3: Missing positional argument");
    assert_lacks(&model.told(0), "Incompatible types");
}
