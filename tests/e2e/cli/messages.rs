//! What a run tells the user on the way, and how often.

use serde_json::json;

use super::{FIX_GREETING, greeting, right_greeting};
use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks, call, done};

const SHOP: &str = "
//- shop.py
def total(prices):
    return math.fsum(prices)
//- test_shop.py
from shop import total


def test_total():
    assert total([1, 2]) == 3
";

#[test]
fn each_run_of_a_check_says_which_code_it_ran_on() {
    let project = Project::new(SHOP).committed();
    project.replace("shop.py", "def total", "import math\n\n\ndef total");

    let progress = project.rein(&["check"]).expect_exit(0).stderr;

    assert_contains(&progress, "[original code] pytest: 0 tests pass, 1 failed\n");
    assert_contains(&progress, "[with the change] pytest: 1 test passes\n");
}

#[test]
fn a_check_that_runs_before_any_edit_is_never_said_to_run_on_the_change() {
    let model = ScriptedModel::start([done(3)]);
    let project = Project::new(SHOP).with_model(&model);

    let progress = project.rein(&["fix", "--no-quick-fix", "--check", "pytest"]).stderr;
    assert_contains(&progress, "[original code] pytest");
    assert_lacks(&progress, "[with the change]");

    let progress = Project::new(SHOP).rein(&["doctor"]).stderr;
    assert_contains(&progress, "[original code] pytest");
    assert_lacks(&progress, "[with the change]");
}

#[test]
fn the_remedy_for_missing_tools_is_given_once() {
    let checks = "[[check]]\ncommand = 'no-such-tool a'\n[[check]]\ncommand = 'no-such-tool b'\n";
    let model = ScriptedModel::start([right_greeting(), done(1)]);
    let fixed = greeting().with_user_settings(checks).with_model(&model).rein(&FIX_GREETING);
    let examined = greeting().with_user_settings(checks).rein(&["doctor"]);

    for ran in [fixed, examined] {
        let output = ran.stderr + &ran.stdout;
        assert_eq!(output.matches("install no-such-tool").count(), 1, "{output}");
    }
}

#[test]
fn a_broken_hook_is_reported_once_however_many_calls_it_blocks() {
    let read = |path| call("read_file", json!({"path": path}));
    let model = ScriptedModel::start([read("greeting.txt"), read("other.txt"), done(1)]);
    let hook = "[[hook]]\non = 'before_tool'\ncommand = 'exit 3'\n";
    let project = greeting().with_user_settings(hook).with_model(&model);

    let progress = project.rein(&["ask", "What is the greeting?"]).stderr;

    let notices = progress.lines().filter(|it| it.starts_with("The hook `exit 3`"));
    assert_eq!(notices.count(), 1, "{progress}");
}
