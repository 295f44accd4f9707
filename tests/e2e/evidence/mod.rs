//! Strength and concerns, the model's chance to answer them, and what the user asks for or accepts.

mod coverage;
mod experiments;
mod honest_work;

use serde_json::Value;

use crate::support::{Project, ScriptedModel, Step, assert_contains};

const FIX: [&str; 3] = ["fix", "--check", "pytest -q"];

const SHOP: &str = "
//- shop.py
FREE_FROM = 50


def subtotal(items):
    return sum(price + count for price, count in items)


def shipping(amount):
    return 0 if amount >= FREE_FROM else 5
//- test_shop.py
from shop import shipping, subtotal


def test_subtotal():
    assert subtotal([(2, 3), (5, 2)]) == 16


def test_shipping():
    assert shipping(10) == 5
    assert shipping(200) == 0
";

/// The experiments get all the time that they need, so that a slow machine changes no result.
fn patient(project: Project) -> Project {
    project.with_user_settings("evidence_seconds = 100000")
}

#[track_caller]
fn judge(
    project: Project,
    arguments: &[&str],
    steps: impl IntoIterator<Item = Step>,
    verdict: &str,
) -> Value {
    let project = patient(project).with_model(&ScriptedModel::start(steps));
    let disk = project.snapshot();
    let json = project.rein(&[arguments, &["--json"]].concat()).expect_verdict(verdict);
    assert_eq!(project.snapshot(), disk);
    json
}

/// Each as `KIND PATH:LINE: MESSAGE`.
fn concerns(json: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let describe = |it: &Value| {
        format!(
            "{} {}:{}: {}",
            text(&it["kind"]),
            text(&it["path"]),
            it["line"],
            text(&it["message"])
        )
    };
    json["concerns"].as_array().unwrap().iter().map(describe).collect()
}

#[track_caller]
fn assert_note(json: &Value, words: &str) {
    assert_contains(&json["notes"].to_string(), words);
}
