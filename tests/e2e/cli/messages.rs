//! What a run tells the user on the way, and how often.

use crate::support::{Project, ScriptedModel, assert_contains, assert_lacks, done};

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
    let model = ScriptedModel::start([done(2)]);
    let project = Project::new(SHOP).with_model(&model);

    let progress = project.rein(&["fix", "--no-quick-fix", "--check", "pytest"]).stderr;
    assert_contains(&progress, "[original code] pytest");
    assert_lacks(&progress, "[with the change]");

    let progress = Project::new(SHOP).rein(&["doctor"]).stderr;
    assert_contains(&progress, "[original code] pytest");
    assert_lacks(&progress, "[with the change]");
}
