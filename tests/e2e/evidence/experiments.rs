//! What running a change shows of it, and the one round in which the model hears that.

use serde_json::json;

use super::{FIX, SHOP, assert_note, concerns, judge, patient};
use crate::support::{
    Project, ScriptedModel, Step, assert_contains, assert_lacks, call, done, edit, installed, say,
};
use crate::verdicts::write;

fn fix() -> Step {
    edit("shop.py", "price + count", "price * count")
}

fn slip() -> Step {
    edit("shop.py", "= 50", "= 100")
}

#[test]
fn the_right_fix_is_demonstrated_with_an_example_and_no_concern() {
    if !installed(&["pytest"]) {
        return;
    }
    let json = judge(Project::new(SHOP), &FIX, [fix(), done(1)], "verified");
    assert_eq!((concerns(&json), json["strength"].as_str()), (Vec::new(), Some("demonstrated")));
    assert_note(&json, "`subtotal([(2, 3), (5, 2)])` returned 12, and now returns 16.");
}

#[test]
fn a_slip_beside_the_fix_is_a_concern_and_under_strict_a_doubt() {
    if !installed(&["pytest"]) {
        return;
    }
    let project =
        patient(Project::new(SHOP)).with_model(&ScriptedModel::start([fix(), slip(), done(1)]));
    let ran = project.rein(&FIX).expect_exit(0);
    assert_contains(
        &ran.stderr,
        "verified: demonstrated, but the fix works without `FREE_FROM = 100`;",
    );
    assert_contains(&ran.stderr, "  concern: shop.py:1: the fix works without");
    let page = project.rein(&["show", "last", "--html"]).expect_exit(0).stdout;
    assert_contains(&page, "<a href=\"#remark-0\">shop.py:1</a>");
    assert_contains(
        &page,
        "+FREE_FROM = 100</span><span class=\"remark warning\" id=\"remark-0\">",
    );

    let project = Project::new(SHOP).with_user_settings("evidence_seconds = 0");
    let model = ScriptedModel::start([fix(), slip(), done(1), fix(), slip(), done(1)]);
    let project = project.with_model(&model);
    let json = project.rein(&[&FIX[..], &["--json"]].concat()).expect_verdict("verified");
    assert_note(&json, "Skipped for lack of time: reverting shop.py:");
    let json =
        project.rein(&[&FIX[..], &["--json", "--strict"]].concat()).expect_verdict("unverified");
    assert!(
        json["reason"].as_str().unwrap().starts_with("the fix works without")
            && json["strength"].is_null()
    );
}

#[test]
fn the_model_hears_the_concerns_once_and_a_replay_has_the_same_rounds() {
    if !installed(&["pytest"]) {
        return;
    }
    let back = edit("shop.py", "= 100", "= 50");
    let model =
        ScriptedModel::start([fix(), slip(), say("Fixed."), back, say("Took the slip back.")])
            .hearing_concerns();
    let project = patient(Project::new(SHOP)).with_model(&model);
    let json = project.rein(&[&FIX[..], &["--json"]].concat()).expect_verdict("verified");
    assert_contains(&model.told(3), "- shop.py:1: the fix works without `FREE_FROM = 100`");
    assert_eq!(
        (concerns(&json), json["answer"].as_str()),
        (Vec::new(), Some("Took the slip back."))
    );
    project.rein(&["replay", "last", "--strict"]).expect_exit(0);
}

#[test]
fn a_round_on_the_concerns_that_comes_to_less_costs_nothing() {
    if !installed(&["pytest"]) {
        return;
    }
    for rest in
        [vec![edit("shop.py", "price * count", "price"), done(3)], vec![Step::http(400, &[], "{}")]]
    {
        let model =
            ScriptedModel::start([fix(), slip(), say("Fixed the sum.")].into_iter().chain(rest));
        let project = patient(Project::new(SHOP)).with_model(&model.hearing_concerns());
        let json = project.rein(&[&FIX[..], &["--json"]].concat()).expect_verdict("verified");
        assert_contains(&json["diff"].to_string(), "price * count");
        assert_eq!((concerns(&json).len(), json["answer"].as_str()), (1, Some("Fixed the sum.")));
        assert_note(&json, "this is its earlier version");
    }
}

#[test]
fn an_error_that_is_only_caught_and_a_statement_that_no_test_needs() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = Project::new(
        "//- a.py\nSEEN = []\n\n\ndef price(job):\n    return job['cost']\n//- test_a.py\nfrom a import price\n\n\ndef test_a():\n    assert price({'price': 0}) == 0\n",
    );
    let caught = "    SEEN.append(job)\n    try:\n        return job['cost']\n    except KeyError:\n        return 0";
    let json =
        judge(project, &FIX, [edit("a.py", "    return job['cost']", caught), done(1)], "verified");
    let wanted = [
        "error_caught a.py:8: the KeyError still occurs, and is now caught",
        "effect_untested a.py:5: no test notices if `SEEN.append(job)` is deleted",
    ];
    assert_eq!(concerns(&json), wanted);
}

const TOTAL: &str = "
//- a.py
LIMIT = 3


def total(prices):
    return sum(prices)


def clear(items):
    items.clear()
//- test_a.py
from a import total


def test_total():
    assert total([1, 2]) == 3
";

#[test]
fn a_refactoring_that_changes_a_result_is_shown_by_an_example() {
    if !installed(&["pytest"]) {
        return;
    }
    let step = edit("a.py", "sum(prices)", "max(prices) + sum(sorted(prices)[:-1])");
    let json = judge(Project::new(TOTAL), &["do", "Refactor total"], [step, done(1)], "verified");
    assert_eq!(
        concerns(&json),
        ["behaviour_changed a.py:4: `total([])` returned 0, and now raises ValueError"]
    );
    assert_lacks(&json["reason"].to_string(), "untested");
}

#[test]
fn a_new_test_that_a_stub_would_pass() {
    if !installed(&["pytest"]) {
        return;
    }
    let feature = edit(
        "a.py",
        "def clear",
        "def mean(prices):\n    return total(prices) / len(prices)\n\n\ndef clear",
    );
    let test = write(
        "test_mean.py",
        "from a import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) != 7\n",
    );
    let json =
        judge(Project::new(TOTAL), &["do", "Add mean"], [feature, test, done(1)], "verified");
    assert_eq!(
        concerns(&json),
        ["weak_test a.py:8: the tests pass with a stub in place of `mean`"]
    );
}

#[test]
fn a_second_opinion_never_sees_the_change_and_names_the_input_that_fails() {
    if !installed(&["pytest"]) {
        return;
    }
    let tests = "from shop import subtotal\n\n\ndef test_none():\n    assert subtotal([]) == 0\n\n\ndef test_cents():\n    assert subtotal([(0.5, 3)]) == 1.5\n";
    let model = ScriptedModel::start([
        edit(
            "shop.py",
            "sum(price + count for price, count in items)",
            "int(sum(price * count for price, count in items))",
        ),
        say("Multiplied."),
        call("read_file", json!({"path": "shop.py"})),
        write("test_more.py", tests),
        done(1),
    ]);
    let project = patient(Project::new(SHOP)).with_model(&model);
    let json =
        project.rein(&[&FIX[..], &["--json", "--cross-check"]].concat()).expect_verdict("verified");
    for request in &model.received()[2..] {
        assert_lacks(&request.body.to_string(), "price * count");
    }
    let found = concerns(&json).join("\n");
    assert_contains(
        &found,
        "cross_check shop.py:5: test_cents, written without sight of the change, fails:",
    );
    assert_contains(&found, "subtotal([(0.5, 3)])");
    assert_note(&json, "without seeing the change, 1 passed.");
    assert_lacks(&json["diff"].to_string(), "test_more");
}

#[test]
fn a_varied_call_that_would_reach_outside_is_not_made() {
    if !installed(&["pytest"]) {
        return;
    }
    let project = Project::new(
        "//- a.py\ndef save(name):\n    with open(name, 'w'):\n        return len(name)\n\
         //- test_a.py\nimport os\n\nfrom a import save\n\n\ndef test_a():\n    assert save('out') == 3\n    os.remove('out')\n",
    );
    let step = edit("a.py", "len(name)", "3 if name else 0");
    let json = judge(project, &["do", "Refactor save"], [step, done(1)], "verified");
    assert_lacks(&concerns(&json).join("\n"), "behaviour_changed");
    assert_note(&json, "Changed lines that the tests ran: a.py:3.");
}
