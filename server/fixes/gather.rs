//! Gathers the candidates for one finding from every source of them.

use anyhow::Result;

use super::candidate::{Candidate, Meaning, cost};
use super::place::Place;
use super::probe::Probe;
use super::{guess, imports, repairs, spelling, visibility};
use crate::checks::finding::{Finding, Suggestion};

/// Every candidate for a finding, the likeliest first. No two give the same text.
pub fn all(place: &Place, open: &[Finding], probe: &mut Probe) -> Result<Vec<Candidate>> {
    let suggested = place.finding.suggestions.iter().filter_map(|it| suggested(place, it));
    let mut candidates: Vec<_> = suggested.collect();
    candidates.extend(imports::candidates(place, probe)?);
    candidates.extend(spelling::candidates(place, open, probe)?);
    candidates.extend(repairs::candidates(place));
    candidates.extend(visibility::candidates(place));
    candidates.sort_by_key(Candidate::rank);
    let mut texts = vec![place.view.fingerprint()];
    candidates.retain(|candidate| {
        let text = candidate.applied_to(place.view).map(|view| view.fingerprint());
        text.filter(|it| !texts.contains(it)).map(|it| texts.push(it)).is_some()
    });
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
