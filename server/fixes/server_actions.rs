//! The quick fixes of the project's own language server, and the names that it knows at a place.
//!
//! Invariant: what a server offers is a guess, unless it is of a kind that leaves nothing to invent.

use anyhow::Result;

use super::candidate::{Candidate, Meaning, cost};
use super::guess::Change;
use super::imports::python;
use super::place::Place;
use super::spelling;
use crate::checks::finding::Suggestion;
use crate::context::syntax::Language;
use crate::project::text_of;
use crate::servers::{At, Edits, Patience};
use crate::shadow::{Shadow, View};
use crate::text::{minimal_edits, slips, words};

pub fn candidates(place: &Place, shadow: &Shadow, patience: Patience) -> Result<Vec<Candidate>> {
    let unknown = place.unknown_name();
    let bytes = unknown.as_ref().map_or(&place.range, |it| &it.range);
    let at = At { shadow, view: place.view, path: place.path, bytes, patience };
    let fixes = (0..).zip(at.quick_fixes()?);
    let mut candidates = Vec::from_iter(
        fixes.filter_map(|(order, (title, edits))| graded(place, title, &edits, order)),
    );
    if let Some(unknown) = &unknown {
        let mut names = at.names()?;
        names.retain(|it| it != unknown.text && slips(unknown.text, it).is_some());
        candidates.extend(names.iter().map(|it| spelling::respelling(place, unknown, it)));
    }
    Ok(candidates)
}

fn graded(place: &Place, title: String, edits: &Edits, order: u32) -> Option<Candidate> {
    // A server may write a whole line or file anew to change one word.
    let (after, mut edits) = (place.view.with_edits(edits)?, Edits::new());
    for path in after.proposal().changes.into_iter().map(|it| it.path) {
        let own = minimal_edits(&text_of(place.view, &path), &text_of(&after, &path));
        edits.extend(own.into_iter().map(|it| (path.clone(), it)));
    }
    let suggestion = Suggestion { title: title.clone(), edits: edits.clone(), is_certain: false };
    let change = Change::new(place.view, &suggestion);
    if change.only_silences() {
        return None;
    }
    let candidate = |cost| Candidate::new(title.clone(), edits.clone(), cost);
    let unknown = place.unknown_name();
    let respelt = unknown.as_ref().and_then(|it| Some((it, change.swap_for(it.text)?)));
    Some(match respelt.filter(|(unknown, name)| slips(unknown.text, name).is_some()) {
        Some((unknown, name)) => spelling::respelling(place, unknown, name),
        None if changes_only_imports(place.view, &after, &edits) => {
            let text = text_of(&after, place.path);
            let project_import =
                unknown.as_ref().and_then(|it| python::added_import(place, it.text, &text));
            Candidate { project_import, ..candidate(cost::IMPORT) }
                .meaning(Meaning::Definition(title.clone()))
        }
        None if change.is_repair() || change.adds_only_modifiers() => {
            candidate(cost::REPAIR_OF_SIGNATURE).meaning(Meaning::Repair)
        }
        None => {
            let why = change
                .guess(place.finding, &suggestion)
                .unwrap_or("writes code that only you can vouch for".into());
            Candidate { guess: Some(why), ..candidate(cost::SUGGESTION + order) }
        }
    })
}

fn changes_only_imports(before: &View, after: &View, edits: &Edits) -> bool {
    edits.iter().all(|(path, _)| {
        let Some(language) = Language::of(path) else { return false };
        let [old, new] = [before, after].map(|view| {
            let mut text = text_of(view, path).to_string();
            for import in language.outline(&text).imports {
                text.replace_range(import.range.clone(), &" ".repeat(import.range.len()));
            }
            // Go's `import ( … )` stands around its imports.
            let marks = text
                .replace(|it: char| it.is_whitespace() || "();".contains(it), "")
                .replace("import", "");
            (Vec::from_iter(words(&text).filter(|it| *it != "import").map(str::to_owned)), marks)
        });
        old == new
    })
}
