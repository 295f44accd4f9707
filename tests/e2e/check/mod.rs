//! `rein check`: which change is judged, by which checks, and how the result is told.

mod changes;
mod ci;
mod formats;
mod judging;
mod spellings;

use serde_json::Value;

use crate::support::Project;

pub const BUG: (&str, &str) = ("price * count", "price + count");
pub const SKIP: (&str, &str) =
    ("def test_total", "import pytest\n\n\n@pytest.mark.skip\ndef test_total");

/// A committed project whose two tests pass.
pub fn shop() -> Project {
    let fixture = "
//- shop.py
def total(price, count):
    return price * count


def label(name):
    return name.title()
//- test_shop.py
from shop import label, total


def test_total():
    assert total(3, 4) == 12


def test_label():
    assert label('tea') == 'Tea'
";
    Project::new(fixture).with_user_settings("coverage = false\nevidence_seconds = 0").committed()
}

/// A project that has only this check, which is quick.
pub fn checked_by(command: &str, fixture: &str) -> Project {
    let settings = format!("[[check]]\ncommand = {}", toml::Value::from(command));
    Project::new(fixture).with_user_settings(&settings)
}

/// No file may change, not even one of git's.
#[track_caller]
fn check(project: &Project, flags: &[&str], verdict: &str) -> Value {
    let disk = project.snapshot();
    let json = project.rein(&[&["check", "--json"], flags].concat()).expect_verdict(verdict);
    assert_eq!(project.snapshot(), disk);
    json
}

fn kinds(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
