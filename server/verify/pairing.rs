//! Tells which findings are the same before and after an edit.

use std::sync::LazyLock;

use regex::Regex;

use super::changes::Changes;
use crate::checks::finding::Finding;

#[derive(Default)]
pub struct Pairing<'a> {
    pub kept: Vec<(&'a Finding, &'a Finding)>,
    pub gone: Vec<&'a Finding>,
    pub new: Vec<&'a Finding>,
}

/// Matches findings across the edits by code, message and place; then those whose code was moved.
pub fn pair<'a>(changes: &Changes, before: &'a [Finding], after: &'a [Finding]) -> Pairing<'a> {
    static LINE_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"line \d+|:\d+:\d+").expect("the pattern is valid"));
    let keyed = |it: &'a Finding| {
        let message = LINE_NUMBER.replace_all(&it.diagnostic.message, "");
        ((it.path(), it.code(), message), it)
    };
    let mut pairing = Pairing::default();
    let mut new: Vec<_> = after.iter().map(keyed).collect();
    let mut unplaced = Vec::new();
    for (key, old) in before.iter().map(keyed) {
        let lines = changes.moved(old.path(), old.diagnostic.span.start);
        match new.iter().position(|(it, now)| *it == key && lines.contains(&now.line())) {
            Some(index) => pairing.kept.push((old, new.remove(index).1)),
            None => unplaced.push((key, old)),
        }
    }
    for (key, old) in unplaced {
        let was_moved = |now: &Finding| changes.is_same_line(old.path(), old.line(), now.line());
        match new.iter().position(|(it, now)| *it == key && was_moved(now)) {
            Some(index) => pairing.kept.push((old, new.remove(index).1)),
            None => pairing.gone.push(old),
        }
    }
    pairing.new = new.into_iter().map(|(_, finding)| finding).collect();
    pairing
}
