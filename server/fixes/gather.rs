//! Gathers the candidates for one finding from every source of them.

use anyhow::Result;

use super::candidate::{Candidate, Meaning, cost};
use super::place::Place;
use super::search::Search;
use super::{dependencies, guess, imports, renames, repairs, server_actions, spelling, visibility};
use crate::checks::finding::{Finding, Suggestion};
use crate::context;
use crate::sort::Sort;

/// Each costs more than the last, and is drawn on only if nothing before it passes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Own,
    /// It takes a question.
    PackageManager,
    LanguageServer,
}

/// The candidates for a finding, the likeliest first. No two give the same text.
pub fn from(
    source: Source,
    search: &mut Search,
    place: &Place,
    open: &[Finding],
) -> Result<Vec<Candidate>> {
    let key = (source == Source::LanguageServer, place.view.fingerprint(), place.key());
    let mut candidates = match (source, search.costly.get(&key)) {
        (Source::Own, _) => own(search, place, open)?,
        (_, Some(known)) => known.clone(),
        (Source::PackageManager, _) => dependencies::candidates(place, search.verifier)?,
        (Source::LanguageServer, _) => {
            server_actions::candidates(place, search.verifier.shadow(), search.patience)?
        }
    };
    if source != Source::Own {
        search.costly.insert(key, candidates.clone());
    }
    candidates.stable_sort_by_key(Candidate::rank);
    let mut texts = vec![place.view.fingerprint()];
    candidates.retain(|candidate| {
        let text = candidate.applied_to(place.view).map(|view| view.fingerprint());
        text.filter(|it| !texts.contains(it)).map(|it| texts.push(it)).is_some()
    });
    Ok(candidates)
}

fn own(search: &mut Search, place: &Place, open: &[Finding]) -> Result<Vec<Candidate>> {
    let suggested = place.finding.suggestions.iter().filter_map(|it| suggested(place, it));
    let mut candidates: Vec<_> = suggested.collect();
    if place.unknown_name().is_some() {
        let uncommitted =
            search.uncommitted.get_or_insert_with(|| context::uncommitted(place.view));
        candidates.extend(renames::candidates(place, uncommitted));
    }
    candidates.extend(imports::candidates(place, &mut search.probe)?);
    candidates.extend(spelling::candidates(place, open, &mut search.probe)?);
    candidates.extend(repairs::candidates(place));
    candidates.extend(visibility::candidates(place));
    Ok(candidates)
}

/// A finding's only suggestion, if its tool is certain of it and nothing could rank above it.
pub fn certain(place: &Place) -> Option<Candidate> {
    let [suggestion] = place.finding.suggestions.as_slice() else { return None };
    let candidate = suggested(place, suggestion).filter(|it| it.guess.is_none())?;
    let is_plain = !place.finding.is_error() || candidate.meaning == Meaning::Repair;
    (suggestion.is_certain && is_plain).then_some(candidate)
}

/// A tool's suggestion, unless it only silences the tool, or is an import or a spelling: those are
/// ranked with their own kind.
fn suggested(place: &Place, suggestion: &Suggestion) -> Option<Candidate> {
    let change = guess::Change::new(place.view, suggestion);
    if change.only_silences()
        || change.leaves_a_placeholder()
        || imports::suggested_path(place, suggestion).is_some()
        || spelling::suggested_name(place, suggestion).is_some()
    {
        return None;
    }
    let (cost, meaning) = match (change.is_repair(), suggestion.is_certain) {
        (true, true) => (cost::SUGGESTED_REPAIR, Meaning::Repair),
        (true, false) => (cost::SUGGESTED_REPAIR + 1, Meaning::Repair),
        (false, true) => (cost::CERTAIN_SUGGESTION, Meaning::Other),
        (false, false) => (cost::SUGGESTION, Meaning::Other),
    };
    let candidate = Candidate::new(suggestion.title.clone(), suggestion.edits.clone(), cost);
    Some(Candidate { guess: change.guess(place.finding, suggestion), meaning, ..candidate })
}
