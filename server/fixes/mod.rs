//! Searches for fixes that need no model: the likeliest candidate first, and the checks choose.
//!
//! Invariant: a guess, or one side of a tie, never enters `QuickFixes::fixed`.

mod candidate;
mod choice;
mod guess;
mod imports;
mod place;
mod probe;
mod repairs;
mod spelling;
mod visibility;

use std::collections::{HashSet, VecDeque};

use anyhow::Result;

use self::candidate::Candidate;
use self::place::Place;
use self::probe::Probe;
use crate::checks::finding::{Finding, Stage};
use crate::run::Event;
use crate::shadow::View;
use crate::verify::case::list;
use crate::verify::{Verifier, causes};

/// How many texts in a row may be checked without one of them being taken.
const MAX_FRUITLESS_TRIALS: usize = 30;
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
    /// The fixes in `fixed` that were chosen over others.
    choices: Vec<Choice>,
}

pub fn search(verifier: &mut Verifier, view: &View) -> Result<QuickFixes> {
    let mut search = Search::new(verifier);
    let start = search.state(view.clone())?;
    let mut fixed = search.fix_all(start)?;
    let notes = std::mem::take(&mut fixed.notes);
    search.takes_guesses = true;
    let guessed = search.fix_all(fixed.clone())?;
    let has_guess = guessed.view.fingerprint() != fixed.view.fingerprint();
    verifier.mark_as_quick_fix(&fixed.view);
    let (guessed, hints) = (has_guess.then_some(guessed.view), guessed.notes);
    Ok(QuickFixes { fixed: fixed.view, guessed, hints, notes, choices: fixed.choices })
}

/// Searches again without one of the choices, and then without two, until the tests pass.
pub fn runner_up(
    verifier: &mut Verifier,
    view: &View,
    best: &QuickFixes,
) -> Result<Option<QuickFixes>> {
    let mut search = Search::new(verifier);
    let mut queue: VecDeque<_> = best.choices.iter().map(|it| vec![it.clone()]).collect();
    for _ in 0..MAX_RUNNERS_UP {
        let Some(barred) = queue.pop_front() else { break };
        search.barred = barred;
        let start = search.state(view.clone())?;
        let state = search.fix_all(start)?;
        if !state.open.is_empty() || state.view.fingerprint() == view.fingerprint() {
            continue;
        }
        if search.is_upheld_by_tests(&state)? {
            let State { view: fixed, mut notes, choices, .. } = state;
            let titles: Vec<_> = search.barred.iter().map(|it| &it.candidate.title).collect();
            notes.push(format!("The tests fail with the likelier fix: {}.", list(&titles)));
            return Ok(Some(QuickFixes { fixed, guessed: None, hints: vec![], notes, choices }));
        }
        let one_more = |choice| search.barred.iter().cloned().chain([choice]).collect();
        queue.extend(state.choices.into_iter().map(one_more));
    }
    Ok(None)
}

/// The candidate that was taken for a finding.
#[derive(Clone)]
pub struct Choice {
    finding: Finding,
    candidate: Candidate,
}

struct Search<'a> {
    verifier: &'a mut Verifier,
    probe: Probe,
    takes_guesses: bool,
    /// The choices that the tests have failed.
    barred: Vec<Choice>,
    tried: HashSet<blake3::Hash>,
    fruitless_trials: usize,
}

/// A text, with what the fast checks say of it.
#[derive(Clone)]
struct State {
    view: View,
    /// All that stands between it and a pass, first causes first.
    open: Vec<Finding>,
    caused: Vec<Finding>,
    /// What the edits may have brought about: errors in doubt, and warnings.
    suspect: Vec<Finding>,
    is_blocked: bool,
    /// How it was reached.
    notes: Vec<String>,
    choices: Vec<Choice>,
}

impl<'a> Search<'a> {
    fn new(verifier: &'a mut Verifier) -> Self {
        Self {
            probe: Probe::new(verifier.shadow().clone()),
            verifier,
            takes_guesses: false,
            barred: Vec::new(),
            tried: HashSet::new(),
            fruitless_trials: 0,
        }
    }

    fn state(&mut self, view: View) -> Result<State> {
        let trial = self.verifier.trial(&view)?;
        let mut open = causes::first_causes_first(trial.against().cloned().collect());
        open.sort_by_cached_key(|it| {
            it.stage != Stage::Syntax && !(it.is_error() && Place::new(&view, it).is_import())
        });
        Ok(State {
            view,
            open,
            is_blocked: trial.is_blocked(),
            caused: causes::first_causes_first(trial.caused),
            suspect: [trial.doubtful, trial.new_warnings].concat(),
            notes: Vec::new(),
            choices: Vec::new(),
        })
    }

    /// Fixes one cause after another. One that has no fix gets another turn only once the rest are
    /// done, since they may have been in its way.
    fn fix_all(&mut self, mut state: State) -> Result<State> {
        let mut seen = HashSet::from([state.view.fingerprint()]);
        let (mut stuck, mut has_moved, mut may_batch) = (HashSet::new(), false, true);
        self.fruitless_trials = 0;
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
                Some(batch) => match self.fix_together(&state, &batch)? {
                    None => {
                        may_batch = false;
                        continue;
                    }
                    next => next,
                },
                None => self.fix(&state, first, choice::MAX_FOLLOW_UPS)?,
            };
            match next.filter(|it| seen.insert(it.view.fingerprint())) {
                Some(next) => {
                    (has_moved, self.fruitless_trials) = (!stuck.is_empty(), 0);
                    state = next;
                }
                None => _ = stuck.insert(key(first)),
            }
        }
        Ok(state)
    }

    /// Tries many fixes with one run of the checks.
    fn fix_together(
        &mut self,
        state: &State,
        batch: &[(&Finding, Candidate)],
    ) -> Result<Option<State>> {
        let edits = batch.iter().flat_map(|(_, it)| it.edits.clone()).collect();
        let all = Candidate::new(format!("{} suggestions at once", batch.len()), edits, 0);
        let passes = |next: &State| {
            next.caused.is_empty() && batch.iter().all(|(it, _)| next.is_rid_of(it, state))
        };
        let Some(mut next) = self.attempt(state, &all, passes)?.filter(passes) else {
            return Ok(None);
        };
        let note = |(finding, it): &(&Finding, Candidate)| it.note(finding);
        next.notes.extend(batch.iter().map(note));
        Ok(Some(next))
    }

    /// Runs the fast checks on a candidate. `passes` only words the progress that the user sees.
    fn attempt(
        &mut self,
        state: &State,
        candidate: &Candidate,
        passes: impl Fn(&State) -> bool,
    ) -> Result<Option<State>> {
        let Some(view) = candidate.applied_to(&state.view) else { return Ok(None) };
        let is_new = !self.tried.contains(&view.fingerprint());
        if is_new && self.fruitless_trials >= MAX_FRUITLESS_TRIALS {
            return Ok(None);
        }
        if let Some(import) = &candidate.project_import
            && !self.probe.resolves(&view, import)?
        {
            return Ok(None);
        }
        self.tried.insert(view.fingerprint());
        let (notes, choices) = (state.notes.clone(), state.choices.clone());
        let next = State { notes, choices, ..self.state(view)? };
        if is_new {
            self.fruitless_trials += 1;
            let event =
                Event::QuickFixTried { title: candidate.title.clone(), passed: passes(&next) };
            self.verifier.shadow().reporter.emit(event);
        }
        Ok(Some(next))
    }
}

impl State {
    fn is_rid_of(&self, finding: &Finding, before: &Self) -> bool {
        let count = |state: &Self| state.open.iter().filter(|it| is_alike(it, finding)).count();
        !self.is_blocked && count(self) < count(before)
    }

    /// What looks unused may be what an unknown name in the same file was meant to be.
    fn must_wait(&self, finding: &Finding) -> bool {
        let is_unknown_name = |it: &Finding| {
            it.path() == finding.path() && Place::new(&self.view, it).unknown_name().is_some()
        };
        place::is_about_unused(finding) && self.open.iter().any(is_unknown_name)
    }
}

fn is_alike(left: &Finding, right: &Finding) -> bool {
    left.path() == right.path() && left.diagnostic.message == right.diagnostic.message
}

/// The fixes that the tools are certain of, for the first finding and those of its stage.
fn batch<'a>(view: &View, findings: &[&'a Finding]) -> Option<Vec<(&'a Finding, Candidate)>> {
    let first = findings.first()?;
    let mut batch: Vec<(&Finding, Candidate)> = Vec::new();
    for finding in findings.iter().filter(|it| it.stage == first.stage) {
        match candidate::certain(&Place::new(view, finding)) {
            Some(new) if batch.iter().any(|(_, it)| it.touches(&new)) => {}
            Some(new) => batch.push((finding, new)),
            None if batch.is_empty() => return None,
            None => {}
        }
    }
    (batch.len() > 1).then_some(batch)
}
