//! `fix --check` from the failure to the whole suite, and `--add-test`.

use serde_json::json;

use super::{check, write};
use crate::cli::{fix_greeting, greeting, right_greeting};
use crate::lsp::client::{Client, Switches};
use crate::support::{Project, assert_contains, assert_lacks, done, edit, installed, say};

const FIX: [&str; 4] = ["fix", "--check", "python3 main.py", "--add-test"];

fn averages() -> Project {
    Project::new(
        "
//- main.py
from stats import mean

print(mean([]))
//- stats.py
def mean(values):
    total = sum(values)
    return total / len(values)
//- test_stats.py
import stats


def test_two():
    assert stats.mean([1, 2]) == 1.5
",
    )
}

#[test]
fn a_check_is_reproduced_located_fixed_and_held_to_the_whole_suite() {
    if !installed(&["pytest"]) {
        return;
    }
    let steps = [
        edit("stats.py", "/ len(values)", "// max(len(values), 1)"),
        say("Done."),
        edit("stats.py", "//", "/"),
        done(1),
    ];
    let (json, model) = check(averages(), &FIX[..3], steps, "verified");

    assert_contains(&model.told(0), "ZeroDivisionError");
    // The traceback does not show this line, so it came from following the traceback.
    assert_contains(&model.told(0), "total = sum(values)");
    assert_contains(&model.told(2), "test_stats.py::test_two");
    assert_contains(&json["reason"].to_string(), "`python3 main.py` passes; 1 test passes");
}

#[test]
fn only_a_test_that_fails_on_the_bug_is_a_regression_test() {
    if !installed(&["pytest"]) {
        return;
    }
    let test = |claim: &str| {
        write("test_new.py", &format!("import stats\n\n\ndef test_empty():\n    assert {claim}\n"))
    };
    let fixed = "def size(values):\n    return max(len(values), 1)\n\n\ndef mean(values):\n    total = sum(values)\n    return total / size(values)\n";
    let steps = [
        write("stats.py", fixed),
        say("Fixed."),
        test("stats.mean([4]) == 4"),
        say("Tested."),
        test("stats.size([]) == 1"),
        say("Tested."),
        test("stats.mean([]) == 0"),
        done(1),
    ];
    let (json, model) = check(averages(), &FIX, steps, "verified");

    assert_contains(&model.told(0), "Also add a regression test");
    assert_contains(&model.told(2), "no new test ran");
    assert_contains(&model.told(4), "test_new.py::test_empty passes without the fix too");
    assert_contains(&model.told(6), "test_new.py::test_empty needs what only the fix adds");
    let reason = json["reason"].to_string();
    assert_contains(&reason, "test_new.py::test_empty fails without the fix and passes with it");
}

#[test]
fn without_such_a_test_a_fix_is_not_verified() {
    let project = greeting().with_user_settings("add_test = true");
    let (json, _) = check(project, &fix_greeting(&[]), [right_greeting(), done(3)], "unverified");
    assert_contains(&json["reason"].to_string(), "there is no regression test");
    assert_contains(&json["diff"].to_string(), "+hello");
}

#[test]
fn the_test_may_live_in_the_file_of_the_fix() {
    let project = Project::rust(
        "
//- src/main.rs
fn last(items: &[u8]) -> Option<&u8> {
    items.get(items.len() - 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn one() {
        assert_eq!(super::last(&[7]), Some(&7));
    }
}

fn main() {
    println!(\"{:?}\", last(&[]));
}
",
    );
    let tests = "mod tests {\n    #[test]\n    fn two() {\n        assert_eq!(super::last(&[7, 8]), Some(&8));\n    }\n\n    #[test]\n    fn empty() {\n        assert_eq!(super::last(&[]), None);\n    }\n";
    let steps = [
        edit("src/main.rs", "items.get(items.len() - 1)", "items.last()"),
        edit("src/main.rs", "mod tests {", tests),
        done(1),
    ];
    let (json, _) =
        check(project, &["fix", "--check", "cargo run", "--add-test"], steps, "verified");
    assert_contains(&json["reason"].to_string(), "::tests::empty fails without the fix");
    assert_lacks(&json["reason"].to_string(), "tests::two");
}

#[test]
fn a_quick_fix_gets_its_test_from_the_model() {
    let project = Project::rust(
        "//- src/lib.rs\npub fn two() -> u8 {\n    let x = 1;\n    x += 1;\n    x\n}\n\n#[test]\nfn old() {\n    assert!(two() > 0);\n}\n",
    );
    let alone = project.rein(&["fix", "--add-test", "--json"]).expect_verdict("unverified");
    assert_contains(&alone["diff"].to_string(), "let mut x");

    let test = "#[test]\nfn adds() {\n    assert_eq!(two(), 2);\n}\n\n#[test]";
    let (json, model) = check(
        project,
        &["fix", "--add-test"],
        [edit("src/lib.rs", "#[test]", test), done(1)],
        "verified",
    );
    assert_contains(&model.told(0), "+    let mut x");
    assert_contains(&json["reason"].to_string(), "::adds cannot run without the fix");
    assert_lacks(&json["reason"].to_string(), "::old");
}

#[test]
fn an_editor_can_ask_for_a_test_and_then_gets_no_early_preview() {
    if !installed(&["ruff"]) {
        return;
    }
    for add_test in [false, true] {
        let project = Project::new("//- ruff.toml\n//- a.py\nimport os\n");
        let switches = Switches { options: json!({"events": true}), ..Switches::default() };
        let mut client = Client::with(&project, &project.root, switches);
        client.open("a.py", &project.read("a.py"));
        client.execute("rein.fixAll", json!({"add_test": add_test}));
        let first = client.wait("a preview or the diff", |it| {
            it["params"]["event"]["event"] == "preview" || it["method"] == "window/showDocument"
        });
        match add_test {
            true => assert_contains(&first["params"]["uri"].to_string(), "unverified.diff"),
            false => assert_eq!(first["method"], "rein/log"),
        }
    }
}
