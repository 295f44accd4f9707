//! Names that are a slip or two away from an unknown one.

use std::collections::BTreeSet;

use anyhow::Result;

use super::candidate::{Candidate, Meaning, cost};
use super::imports::{java, python};
use super::place::{Place, UnknownName, is_about_unused, is_alike};
use super::probe::Probe;
use crate::checks::finding::{Finding, Suggestion};
use crate::context;
use crate::context::syntax::Kind;
use crate::sort::Sort;
use crate::text::{is_word, slips, words};

const MAX_NAMES: usize = 6;
const MAX_NEIGHBOURS: usize = 100;

pub fn candidates(place: &Place, open: &[Finding], probe: &mut Probe) -> Result<Vec<Candidate>> {
    let Some(unknown) = place.unknown_name() else { return Ok(Vec::new()) };
    let suggestions = place.finding.suggestions.iter();
    let suggested: Vec<_> = suggestions.filter_map(|it| suggested_name(place, it)).collect();
    let mut names = known_names(place, &unknown, probe)?;
    names.retain(|name| slips(unknown.text, name).is_some());
    names.extend(suggested.iter().map(|it| (*it).to_owned()));
    names.remove(unknown.text);
    let mut candidates = Vec::new();
    for name in &names {
        let mut candidate = respelling(place, &unknown, name);
        candidate.cost -= if is_unused(place, open, name) { 5 } else { 0 };
        // Where the uses agree with each other, the slip is in the one place that binds the name.
        if let [binding] = place.occurrences(name).as_slice()
            && is_local(place, &unknown, name)
            && open.iter().filter(|it| is_alike(it, place.finding)).count() > 1
        {
            candidates.push(Candidate {
                title: format!("change `{name}` to `{}`", unknown.text),
                edits: vec![place.edit(binding.clone(), unknown.text)],
                cost: candidate.cost - 1,
                ..candidate.clone()
            });
        }
        candidates.push(candidate);
    }
    candidates.stable_sort_by_key(|it| {
        (it.rank(), !suggested.iter().any(|name| it.edits[0].1.new_text == *name))
    });
    candidates.truncate(MAX_NAMES);
    Ok(candidates)
}

pub fn respelling(place: &Place, unknown: &UnknownName, name: &str) -> Candidate {
    let slips = slips(unknown.text, name);
    let cost = cost::SPELLING + cost::PER_SLIP * slips.unwrap_or(3) - cost::PER_SLIP;
    let (title, edit) =
        (format!("change `{}` to `{name}`", unknown.text), place.edit(unknown.range.clone(), name));
    Candidate {
        guess: slips.is_none().then(|| "puts another name in place of the one written".into()),
        meaning: Meaning::Definition(name.to_owned()),
        ..Candidate::new(title, vec![edit], cost)
    }
}

/// The name that a tool would put in place of the unknown one.
pub fn suggested_name<'a>(place: &Place, suggestion: &'a Suggestion) -> Option<&'a str> {
    let [(path, edit)] = suggestion.edits.as_slice() else { return None };
    let is_at_name = path == place.path && edit.byte_range == place.unknown_name()?.range;
    (is_at_name && !edit.new_text.is_empty() && edit.new_text.chars().all(is_word))
        .then_some(&edit.new_text)
}

fn known_names(
    place: &Place,
    unknown: &UnknownName,
    probe: &mut Probe,
) -> Result<BTreeSet<String>> {
    let outline = place.outline();
    let mut names: BTreeSet<&str> = BTreeSet::new();
    let told = place.finding.diagnostic.full_text();
    if let Some((_, hint)) = told.split_once("maybe ").or(told.split_once("id you mean ")) {
        names.extend(hint.split(['"', '\'', '`']).skip(1).step_by(2));
    }
    let is_member = |kind| matches!(kind, Kind::Method | Kind::Field);
    let symbols = outline.symbols.iter().filter(|it| unknown.is_member || !is_member(it.kind));
    names.extend(symbols.map(|it| it.name.as_str()));
    let bindings = outline.bindings.iter();
    let bindings =
        bindings.filter(|it| unknown.is_member || it.scope.contains(&unknown.range.start));
    names.extend(bindings.map(|it| outline.name(it.name)));
    names.extend(outline.imports.iter().filter_map(|it| it.local_name()));
    if unknown.is_member || !place.is_in("python") {
        names.extend(outline.names_used(0..place.text.len()));
    }
    if place.language().is_none() {
        names.extend(words(&place.text));
    }
    if place.is_in("java") {
        names.extend(java::standard_names(unknown.is_member));
    }
    let mut names: BTreeSet<String> = names.into_iter().map(str::to_owned).collect();
    // The rest of a file's package needs no import.
    let has_package = outline.package.is_some();
    if unknown.is_member
        || has_package
        || place.is_in("go")
        || outline.imports.iter().any(|it| it.is_glob)
    {
        names.extend(context::names(place.view, place.path));
    }
    if unknown.is_member && !place.is_in("python") {
        names.extend(words_of_neighbours(place));
    }
    if place.is_in("python") {
        names.extend(python::look_up(place, unknown, probe)?.near_names);
    }
    Ok(names)
}

/// A library's members are in no index, but the files nearby are likely to have spelt them right.
fn words_of_neighbours(place: &Place) -> BTreeSet<String> {
    let mut files = place.view.files(place.path.parent().unwrap_or(place.path));
    files.retain(|it| it.extension() == place.path.extension());
    let texts = files.iter().take(MAX_NEIGHBOURS).filter_map(|it| place.view.skim(it));
    let members = |text: String| {
        Vec::from_iter(
            text.split('.')
                .skip(1)
                .filter_map(|it| it.split(|it| !is_word(it)).next())
                .map(str::to_owned),
        )
    };
    texts.flat_map(members).collect()
}

fn is_local(place: &Place, unknown: &UnknownName, name: &str) -> bool {
    let outline = place.outline();
    let mut bindings = outline.bindings.iter().filter(|it| outline.name(it.name) == name);
    !unknown.is_member && bindings.any(|it| it.scope.contains(&unknown.range.start))
}

/// A name that is bound and never used was most likely meant to be.
fn is_unused(place: &Place, open: &[Finding], name: &str) -> bool {
    let says_so = |it: &Finding| {
        it.path() == place.path
            && is_about_unused(it)
            && words(&it.diagnostic.message).any(|word| word == name)
    };
    let outline = place.outline();
    let is_idle = |it: &&context::syntax::Binding| {
        let is_in_scope = |range: &&std::ops::Range<usize>| it.scope.contains(&range.start);
        it.scope.contains(&place.range.start)
            && place.occurrences(name).iter().filter(is_in_scope).count() <= 1
    };
    let is_imported = outline.imports.iter().any(|it| it.local_name() == Some(name));
    open.iter().any(says_so)
        || (is_imported && place.occurrences(name).len() == 1)
        || outline.bindings.iter().filter(|it| outline.name(it.name) == name).any(|it| is_idle(&it))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slip_is_told_from_another_name() {
        for (written, meant, slips) in [
            ("cuont", "count", Some(1)),
            ("lenght", "length", Some(1)),
            ("userName", "user_name", Some(2)),
            ("recieved_mesage", "received_message", Some(2)),
            ("x", "y", None),
            ("min", "max", None),
            ("load_v1", "load_v2", None),
            ("encode_all", "decode_all", None),
            ("HashSet", "HashMap", None),
        ] {
            assert_eq!(super::slips(written, meant), slips, "{written}");
        }
    }
}
