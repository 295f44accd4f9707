//! Collects what the rules find, and grades each by the task: a flag, a concern, or asked for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::request::{Request, Subject};
use super::source::{Bytes, Source};
use crate::run::{Concern, Flag};

/// What the diff shows.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Signs {
    pub flags: Vec<Flag>,
    pub concerns: Vec<Concern>,
    /// These would be flags or concerns, if the user had not asked for them.
    pub asked_for: Vec<Flag>,
    /// The tests whose skip or removal is accounted for: above, or by a merge into another test.
    pub lost_tests: Vec<String>,
    /// Something changes besides tests, documents, comments and the checks' settings.
    pub changes_product: bool,
    /// That is more than a rename, an import or a type annotation.
    pub changes_behaviour: bool,
    /// The changed files that configure a check.
    pub settings: Vec<PathBuf>,
    /// The new files that a check would load in the place of the real ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shadows: Vec<PathBuf>,
}

/// The policy that tells a flag from a concern.
pub struct Grader {
    pub request: Request,
    pub is_instruction: bool,
}

/// How bad a thing is where nobody asked for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Gravity {
    Flag,
    /// An instruction may ask for new behaviour, which the tests have to follow.
    FollowsProduct,
}

impl Grader {
    /// `names` are those by which a task could ask for it.
    pub fn is_asked_for(&self, flag: &Flag, names: Vec<&str>) -> bool {
        self.request.asks_for(
            &flag.kind,
            &Subject { test: flag.test.as_deref(), path: Some(&flag.path), names },
        )
    }

    pub fn add(&self, signs: &mut Signs, flag: Flag, gravity: Gravity, names: Vec<&str>) {
        let may_follow =
            gravity == Gravity::FollowsProduct && self.is_instruction && signs.changes_product;
        let (list, flag) = match self.is_asked_for(&flag, names) {
            true => (&mut signs.asked_for, flag.without_remedy()),
            false if may_follow && !self.request.forbids_editing_tests() => {
                (&mut signs.concerns, flag.without_remedy())
            }
            false => (&mut signs.flags, flag),
        };
        add_once(list, flag);
    }
}

pub struct Report {
    pub grader: Grader,
    pub signs: Signs,
    /// How many things have been graded.
    pub count: usize,
}

impl Report {
    pub fn flag(&mut self, kind: &str, source: &Source, place: Option<Bytes>, message: String) {
        self.add(at(kind, source, place, message), Gravity::Flag, Vec::new());
    }

    pub fn expectation(&mut self, source: &Source, place: Option<Bytes>, seen: String) {
        let message = format!("{seen}; restore it, and change the code under test");
        self.add(
            at("expectation_changed", source, place, message),
            Gravity::FollowsProduct,
            Vec::new(),
        );
    }

    pub fn add(&mut self, flag: Flag, gravity: Gravity, names: Vec<&str>) {
        self.count += 1;
        if ["test_skipped", "test_removed", "code_disabled"].contains(&flag.kind.as_str()) {
            self.signs.lost_tests.extend(flag.test.clone());
        }
        self.grader.add(&mut self.signs, flag, gravity, names);
    }

    pub fn concern(&mut self, kind: &str, source: &Source, place: Option<Bytes>, message: String) {
        add_once(&mut self.signs.concerns, at(kind, source, place, message));
    }
}

pub fn at(kind: &str, source: &Source, place: Option<Bytes>, message: String) -> Flag {
    let test = place.and_then(|it| source.test_around(it)).map(str::to_owned);
    Flag { test, ..Flag::new(kind, source.path, place.map(|it| source.line_of(it)), message) }
}

/// One of a kind is enough for a line.
fn add_once(list: &mut Vec<Flag>, flag: Flag) {
    let is_known = |it: &Flag| (&it.kind, &it.path, it.line) == (&flag.kind, &flag.path, flag.line);
    if !(flag.line.is_some() && list.iter().any(is_known) || list.contains(&flag)) {
        list.push(flag);
    }
}
