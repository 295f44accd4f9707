//! A use that was left behind when the user renamed something in their uncommitted change.

use std::collections::BTreeSet;

use super::candidate::{Candidate, Meaning, cost};
use super::place::{Place, ancestors};
use crate::context::syntax::{Language, Outline, Symbol};
use crate::run::FileChange;
use crate::text::{self, is_word, occurrences};

/// How alike two definitions must be for one to be the other under a new name.
const MIN_LIKENESS: f64 = 0.6;

pub fn candidates(place: &Place, uncommitted: &[FileChange]) -> Vec<Candidate> {
    let Some(unknown) = place.unknown_name() else { return Vec::new() };
    let (old, mut candidates) = (unknown.text, Vec::new());
    for new in BTreeSet::from_iter(uncommitted.iter().flat_map(|it| new_names(it, old))) {
        // To correct an import alone would leave its uses unknown.
        let is_imported =
            place.outline().imports.iter().any(|it| it.range.contains(&unknown.range.start));
        let mut everywhere = place.occurrences(old);
        everywhere.retain(|range| {
            let is_prose = |it: tree_sitter::Node| {
                it.kind().contains("comment") || it.kind().contains("string")
            };
            !place.text[..range.start].ends_with('.')
                && place.node(range).is_some_and(|it| !ancestors(it).take(2).any(is_prose))
        });
        let choices =
            is_imported.then_some(everywhere).into_iter().chain([vec![unknown.range.clone()]]);
        candidates.extend(choices.map(|ranges| {
            let edits = ranges.into_iter().map(|it| place.edit(it, &new)).collect();
            Candidate::new(format!("follow the rename of `{old}` to `{new}`"), edits, cost::RENAME)
                .meaning(Meaning::Definition(new.clone()))
        }));
    }
    candidates
}

/// The words that are new in this file, and stand where `old` stood.
fn new_names(change: &FileChange, old: &str) -> Vec<String> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else { return Vec::new() };
    if occurrences(before, old).len() <= occurrences(after, old).len() {
        return Vec::new();
    }
    let mut names = Vec::from_iter(redefined(change, old));
    for edit in text::block_edits(before, after) {
        for line in before[edit.byte_range].lines().filter(|it| !occurrences(it, old).is_empty()) {
            names.extend(edit.new_text.lines().filter_map(|it| replacement(line, it, old)));
        }
    }
    let is_new = |name: &String| {
        let outline = Language::of(&change.path).map(|it| it.outline(before)).unwrap_or_default();
        let was_defined = outline.symbols.iter().any(|it| it.name == *name);
        !was_defined && occurrences(after, name).len() > occurrences(before, name).len()
    };
    names.retain(is_new);
    names
}

/// The word that `changed` has in place of `old`, if the two lines differ in nothing else.
fn replacement(line: &str, changed: &str, old: &str) -> Option<String> {
    let (line, changed) = (line.trim(), changed.trim());
    let start = occurrences(line, old).first()?.start;
    let new = changed.strip_prefix(&line[..start])?.split(|it| !is_word(it)).next()?;
    let is_name = new.starts_with(|it: char| !it.is_ascii_digit()) && new != old;
    let rest = |line: &str, name: &str| line.replace(name, "\0");
    let is_same = rest(line, old) == rest(changed, new) || line.replacen(old, new, 1) == changed;
    (is_name && is_same).then(|| new.to_owned())
}

/// Where its signature has changed too, a definition is known by its body.
fn redefined(change: &FileChange, old: &str) -> Option<String> {
    let (before, after, language) =
        (change.before.as_ref()?, change.after.as_ref()?, Language::of(&change.path)?);
    let [was, is] = [before, after].map(|it| language.outline(it));
    let has = |outline: &Outline, name: &str| outline.symbols.iter().any(|it| it.name == name);
    let gone = was.symbols.iter().find(|it| it.name == old && !has(&is, old))?;
    let is_its_heir = |it: &&Symbol| {
        it.kind == gone.kind
            && !has(&was, &it.name)
            && strsim::sorensen_dice(&before[gone.range.clone()], &after[it.range.clone()])
                >= MIN_LIKENESS
    };
    let mut heirs = is.symbols.iter().filter(is_its_heir);
    heirs.next().filter(|_| heirs.next().is_none()).map(|it| it.name.clone())
}
