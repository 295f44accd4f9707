//! Searches for fixes that need no model: the likeliest candidate first, and the checks choose.
//!
//! Invariant: a guess, or one side of a tie, never enters `QuickFixes::fixed`.

mod candidate;
mod choice;
mod dependencies;
mod gather;
mod guess;
mod imports;
mod place;
mod probe;
mod renames;
mod repairs;
mod search;
mod server_actions;
mod spelling;
mod visibility;

use std::collections::{HashSet, VecDeque};

use anyhow::Result;

use self::candidate::Candidate;
use self::place::Place;
use self::search::{ChosenFix, Search, State};
use crate::checks::finding::Finding;
use crate::servers::Patience;
use crate::shadow::View;
use crate::text::list;
use crate::verify::Verifier;

const MAX_STEPS: usize = 200;
/// Each may cost a run of the tests.
const MAX_RUNNERS_UP: usize = 4;

pub struct QuickFixes {
    /// The view with every quick fix that passed the fast checks. Targets may remain.
    pub fixed: View,
    /// `fixed`, with the guesses too: to offer, as `unverified`, when there is no model.
    pub guessed: Option<View>,
    /// Guesses and ties, in words, for the model.
    pub hints: Vec<String>,
    /// What was done, and the alternatives, for the user.
    pub notes: Vec<String>,
    /// Each fix in `fixed`, in a few words.
    pub titles: Vec<String>,
    /// The fixes in `fixed` that were chosen over others.
    choices: Vec<ChosenFix>,
}

pub fn search(verifier: &mut Verifier, view: &View, patience: Patience) -> Result<QuickFixes> {
    let mut search = Search::new(verifier, patience);
    let start = search.state(view.clone())?;
    let mut fixed = fix_all(&mut search, start)?;
    let notes = std::mem::take(&mut fixed.notes);
    search.takes_guesses = true;
    let guessed = fix_all(&mut search, fixed.clone())?;
    let has_guess = guessed.view.fingerprint() != fixed.view.fingerprint();
    verifier.mark_as_quick_fix(&fixed.view);
    let (guessed, hints) = (has_guess.then_some(guessed.view), guessed.notes);
    Ok(QuickFixes {
        fixed: fixed.view,
        guessed,
        hints,
        notes,
        titles: fixed.titles,
        choices: fixed.choices,
    })
}

/// Searches again without one of the choices, and then without two, until the tests pass.
pub fn runner_up(
    verifier: &mut Verifier,
    view: &View,
    best: &QuickFixes,
    patience: Patience,
) -> Result<Option<QuickFixes>> {
    let mut search = Search::new(verifier, patience);
    let mut queue: VecDeque<_> = best.choices.iter().map(|it| vec![it.clone()]).collect();
    for _ in 0..MAX_RUNNERS_UP {
        let Some(excluded) = queue.pop_front() else { break };
        search.excluded = excluded;
        let start = search.state(view.clone())?;
        let state = fix_all(&mut search, start)?;
        if !state.open.is_empty() || state.view.fingerprint() == view.fingerprint() {
            continue;
        }
        if search.passes_tests(&state)? {
            let State { view: fixed, mut notes, titles, choices, .. } = state;
            let failed: Vec<_> = search.excluded.iter().map(|it| &it.candidate.title).collect();
            notes.push(format!("The tests fail with the likelier fix: {}.", list(&failed)));
            return Ok(Some(QuickFixes {
                fixed,
                guessed: None,
                hints: vec![],
                notes,
                titles,
                choices,
            }));
        }
        let one_more = |choice| search.excluded.iter().cloned().chain([choice]).collect();
        queue.extend(state.choices.into_iter().map(one_more));
    }
    Ok(None)
}

/// Fixes one cause after another. One that has no fix gets another turn only once the rest are
/// done, since they may have been in its way.
fn fix_all(search: &mut Search, mut state: State) -> Result<State> {
    let mut seen = HashSet::from([state.view.fingerprint()]);
    let (mut stuck, mut has_moved, mut may_batch) = (HashSet::new(), false, true);
    search.failed_attempts = 0;
    while seen.len() <= MAX_STEPS {
        let key = |it: &Finding| Place::new(&state.view, it).key();
        let ready = state.open.iter().filter(|it| !state.must_wait(it));
        let ready: Vec<_> = ready.filter(|it| !stuck.contains(&key(it))).collect();
        let Some(first) = ready.first() else {
            if stuck.is_empty() || !std::mem::take(&mut has_moved) {
                return Ok(state);
            }
            stuck.clear();
            continue;
        };
        let next = match may_batch.then(|| batch(&state.view, &ready)).flatten() {
            Some(batch) => match fix_together(search, &state, &batch)? {
                None => {
                    may_batch = false;
                    continue;
                }
                next => next,
            },
            None => choice::fix(search, &state, first, choice::MAX_FOLLOW_UPS)?,
        };
        match next.filter(|it| seen.insert(it.view.fingerprint())) {
            Some(next) => {
                (has_moved, search.failed_attempts) = (!stuck.is_empty(), 0);
                state = next;
            }
            None => _ = stuck.insert(key(first)),
        }
    }
    Ok(state)
}

/// Tries many fixes with one run of the checks.
fn fix_together(
    search: &mut Search,
    state: &State,
    batch: &[(&Finding, Candidate)],
) -> Result<Option<State>> {
    let edits = batch.iter().flat_map(|(_, it)| it.edits.clone()).collect();
    let all = Candidate::new(format!("{} suggestions at once", batch.len()), edits, 0);
    let passes = |next: &State| {
        next.caused.is_empty() && batch.iter().all(|(it, _)| next.has_fixed(it, state))
    };
    let Some(mut next) = search.attempt(state, &all, passes)?.filter(passes) else {
        return Ok(None);
    };
    let note = |(finding, it): &(&Finding, Candidate)| it.note(finding);
    next.notes.extend(batch.iter().map(note));
    next.titles.extend(batch.iter().map(|it| it.1.title.clone()));
    Ok(Some(next))
}

/// The fixes that the tools are certain of, for the first finding and those of its stage.
fn batch<'a>(view: &View, findings: &[&'a Finding]) -> Option<Vec<(&'a Finding, Candidate)>> {
    let first = findings.first()?;
    let mut batch: Vec<(&Finding, Candidate)> = Vec::new();
    for finding in findings.iter().filter(|it| it.stage == first.stage) {
        match gather::certain(&Place::new(view, finding)) {
            Some(new) if batch.iter().any(|(_, it)| it.touches(&new)) => {}
            Some(new) => batch.push((finding, new)),
            None if batch.is_empty() => return None,
            None => {}
        }
    }
    (batch.len() > 1).then_some(batch)
}
