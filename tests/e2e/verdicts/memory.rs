//! A check's result is reused for the very same files, and the nearest tests run first.

use serde_json::Value;

use super::{check, check_with, python, text};
use crate::support::{Project, assert_contains, assert_lacks, done, edit, installed};

const SHOP: &str = r#"
//- .gitignore
made/
//- made/rates/rate.txt
2
//- tax.py
def rate():
    return math.floor(float(open("made/rates/rate.txt").read()) * float(open("../beside/factor").read()))
//- test_tax.py
from tax import rate


def test_rate():
    assert rate() == 2
"#;

fn were_tests_remembered(json: &Value) -> bool {
    let mut checks = json["checks"].as_array().unwrap().iter();
    checks.find(|it| text(&it["command"]).contains("pytest")).unwrap()["remembered"] == true
}

#[test]
fn tests_are_run_again_only_when_something_that_they_can_read_has_changed() {
    if !installed(&["ruff", "pytest"]) {
        return;
    }
    let project =
        python(&["ruff", "pytest"], SHOP).with_user_settings("[sandbox]\nread = ['../beside']");
    project.write("../beside/factor", "1");
    let fix =
        |project: &Project| check(project, &["fix", "tax.py"], "verified", &["1 test passes"]);
    assert!(!were_tests_remembered(&fix(&project)));
    project.write("tax.py", project.read("tax.py"));
    assert!(were_tests_remembered(&fix(&project)));

    for path in ["made/rates/rate.txt", "../beside/factor", "test_tax.py"] {
        project.write(path, project.read(path) + "\n");
        assert!(!were_tests_remembered(&fix(&project)), "{path}");
    }
    let project = project.with_env("TZ", "Asia/Tokyo");
    assert!(!were_tests_remembered(&fix(&project)));
    let project =
        project.with_user_settings("remember_checks = false\n[sandbox]\nread = ['../beside']");
    assert!(!were_tests_remembered(&fix(&project)));
}

#[test]
fn the_nearest_tests_of_a_slow_suite_run_first_and_can_only_fail_a_change() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = python(
        &["pytest"],
        "//- tax.py\ndef rate():\n    return 2\n\n\ndef cap():\n    return 9\n//- test_tax.py\nimport tax\n\n\ndef test_rate():\n    assert tax.rate() == 2\n\
         //- test_far.py\nimport time\n\nimport tax\n\n\ndef test_cap():\n    time.sleep(3.1)\n    assert tax.cap() == 9\n",
    )
    .with_user_settings("coverage = false\nevidence_seconds = 0");
    let steps = [edit("tax.py", "return 2", "return 1 + 1"), done(1)];
    check_with(&project, steps, &["do", "Spell the rate out"], "verified", &["2 tests pass"]);

    let steps = [edit("tax.py", "return 2", "return 3"), done(3)];
    let (json, _) = check_with(&project, steps, &["do", "Tidy up"], "failed", &["test_rate"]);
    assert_contains(&json["checks"].to_string(), "pytest test_tax.py");
    assert_lacks(&json["checks"].to_string(), "1 test passes");

    let steps = [edit("tax.py", "return 9", "return 8"), done(3)];
    check_with(&project, steps, &["do", "Tidy up"], "failed", &["test_cap"]);
}
