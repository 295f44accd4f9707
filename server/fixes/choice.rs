//! Chooses among the candidates for one finding, with as few runs of the checks as will do.

use anyhow::Result;

use super::candidate::{self, Candidate};
use super::place::Place;
use super::{Choice, Search, State, is_alike};
use crate::checks::finding::{Finding, Stage};
use crate::verify::Depth;
use crate::verify::case::list;

/// How many further fixes a fix may need, as an import does that a linter wants elsewhere.
pub const MAX_FOLLOW_UPS: usize = 3;
const MAX_TRIED: usize = 10;
const MAX_LISTED: usize = 4;
/// A tie among more than these is not worth a run of the tests for each.
const MAX_TESTED: usize = 4;

struct Passing {
    candidate: Candidate,
    state: State,
    /// The errors, and then the warnings, that came with it.
    blemishes: (usize, usize),
}

impl Search<'_> {
    pub(super) fn fix(
        &mut self,
        state: &State,
        finding: &Finding,
        follow_ups: usize,
    ) -> Result<Option<State>> {
        let place = Place::new(&state.view, finding);
        let mut candidates = candidate::all(&place, &state.open, &mut self.probe)?;
        candidates.retain(|it| self.takes_guesses || it.guess.is_none());
        for barred in self.barred.iter().filter(|it| is_alike(&it.finding, finding)) {
            candidates.retain(|it| !it.is_same_fix(&barred.candidate));
        }
        let mut left = candidates.clone();
        let mut best = loop {
            let mut best = self.passing(state, finding, &left, follow_ups)?;
            let Some(least) = best.iter().map(Passing::rank).min() else { return Ok(None) };
            best.retain(|it| it.rank() == least);
            // Once the tests have failed a whole tie, what ranks lower must pass them too.
            if self.takes_guesses || (best.len() == 1 && left.len() == candidates.len()) {
                break best;
            }
            left.retain(|it| !best.iter().any(|tied| tied.candidate.is_same_fix(it)));
            match self.upheld_by_tests(best)? {
                upheld if upheld.len() == 1 => break upheld,
                upheld if upheld.is_empty() && candidates.len() - left.len() <= MAX_TRIED => {}
                _ => return Ok(None),
            }
        };
        let Passing { candidate: chosen, state: mut next, .. } = best.remove(0);
        let tied: Vec<_> = best.iter().map(|it| it.candidate.title.clone()).collect();
        let note = chosen.note(finding);
        let note = match &chosen.guess {
            Some(why) => format!("{note}. That passes the fast checks, but is a guess: it {why}."),
            None if tied.is_empty() => note + &alternatives(&chosen, &candidates),
            None => format!("{note}. That is a guess, as these pass too: {}.", tied.join("; ")),
        };
        next.notes.insert(state.notes.len(), note);
        if candidates.iter().any(|it| !it.is_same_fix(&chosen)) {
            next.choices.push(Choice { finding: finding.clone(), candidate: chosen });
        }
        Ok(Some(next))
    }

    /// Goes down the ranking until a candidate passes cleanly, and tries its equals too.
    fn passing(
        &mut self,
        state: &State,
        finding: &Finding,
        candidates: &[Candidate],
        follow_ups: usize,
    ) -> Result<Vec<Passing>> {
        let passes = |next: &State| {
            next.is_rid_of(finding, state) && brought(finding, state, next).is_empty()
        };
        let (mut passing, mut unfinished) = (Vec::<Passing>::new(), None);
        let (sure, guesses): (Vec<_>, Vec<_>) =
            candidates.iter().partition(|it| it.guess.is_none());
        for candidate in sure.into_iter().take(MAX_TRIED).chain(guesses.into_iter().take(MAX_TRIED))
        {
            let settles_it = |it: &Passing| {
                it.blemishes == (0, 0)
                    && (it.candidate.rank() < candidate.rank()
                        || it.candidate.is_one_with(candidate))
            };
            if passing.iter().any(settles_it) {
                continue;
            }
            let Some(next) = self.attempt(state, candidate, passes)? else { continue };
            if passes(&next) {
                let new = Passing::new(candidate, next, state);
                let is_as_good = |it: &Passing| {
                    it.candidate.is_one_with(candidate) && it.blemishes <= new.blemishes
                };
                if !passing.iter().any(is_as_good) {
                    passing.push(new);
                }
            } else if unfinished.is_none() && next.is_rid_of(finding, state) {
                // Where the same checks ask for more, and all of it is fixed, it has passed.
                let is_tidying = brought(finding, state, &next).iter().all(|it| !it.is_error());
                match is_tidying {
                    true => {
                        passing.extend(self.follow_up(state, finding, candidate, next, follow_ups)?)
                    }
                    false => unfinished = Some((candidate, next)),
                }
            }
        }
        if let Some((candidate, next)) = unfinished.filter(|_| passing.is_empty()) {
            let is_rival =
                |it: &Candidate| it.rank() == candidate.rank() && !it.is_one_with(candidate);
            if candidates.iter().filter(|it| it.edits != candidate.edits).all(|it| !is_rival(it)) {
                passing.extend(self.follow_up(state, finding, candidate, next, follow_ups)?);
            }
        }
        Ok(passing)
    }

    /// Fixes what `candidate` caused on the way from `state` to `next`: all of it, or nothing.
    fn follow_up(
        &mut self,
        state: &State,
        fixed: &Finding,
        candidate: &Candidate,
        mut next: State,
        mut follow_ups: usize,
    ) -> Result<Option<Passing>> {
        loop {
            let Some(finding) = brought(fixed, state, &next).into_iter().next() else {
                return Ok(next
                    .is_rid_of(fixed, state)
                    .then(|| Passing::new(candidate, next, state)));
            };
            let Some(left) = follow_ups.checked_sub(1) else { return Ok(None) };
            let Some(further) = self.fix(&next, &finding, 0)? else { return Ok(None) };
            (next, follow_ups) = (further, left);
        }
    }

    /// Those of a tie that the tests do not fail. They can tell only once nothing else is wrong.
    fn upheld_by_tests(&mut self, tied: Vec<Passing>) -> Result<Vec<Passing>> {
        if tied.len() > MAX_TESTED || tied.iter().any(|it| !it.state.open.is_empty()) {
            return Ok(tied);
        }
        let mut upheld = Vec::new();
        for passing in tied {
            upheld.extend(self.is_upheld_by_tests(&passing.state)?.then_some(passing));
        }
        Ok(upheld)
    }

    pub(super) fn is_upheld_by_tests(&mut self, state: &State) -> Result<bool> {
        self.verifier.mark_as_quick_fix(&state.view);
        let mut view = state.view.clone();
        self.verifier.tidy(&mut view)?;
        let judgement = self.verifier.judge(&view, Depth::Full)?;
        Ok(!judgement.evidence().has_failing_check() || judgement.feedback().is_none())
    }
}

impl Passing {
    fn new(candidate: &Candidate, state: State, before: &State) -> Self {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            added(&state.suspect, &before.suspect).partition(|it| it.is_error());
        let blemishes = (errors.len(), warnings.len());
        Self { candidate: candidate.clone(), state, blemishes }
    }

    fn rank(&self) -> impl Ord + use<> {
        (self.candidate.guess.is_some(), self.blemishes, self.candidate.cost)
    }
}

/// What a fix for `finding` has to answer for. An error that is no further on than the one it
/// replaces is no progress, even where the baseline could not have shown it.
fn brought(finding: &Finding, before: &State, after: &State) -> Vec<Finding> {
    let is_no_further = |it: &&Finding| {
        it.is_error()
            && it.stage <= finding.stage
            && finding.stage != Stage::Syntax
            && it.path() == finding.path()
    };
    let errors = added(&after.open, &before.open).filter(is_no_further);
    errors.chain(added(&after.caused, &before.caused)).cloned().collect()
}

/// The findings of `now` that `before` has nothing like, or fewer of.
fn added<'a>(now: &'a [Finding], before: &'a [Finding]) -> impl Iterator<Item = &'a Finding> {
    let count = |all: &[Finding], one| all.iter().filter(|it| is_alike(it, one)).count();
    now.iter().filter(move |it| count(now, it) > count(before, it))
}

/// The other names or definitions that could have been meant, as the end of a note.
fn alternatives(chosen: &Candidate, candidates: &[Candidate]) -> String {
    let mut others: Vec<&Candidate> = vec![chosen];
    for candidate in candidates.iter().filter(|it| it.guess.is_none() && it.is_naming()) {
        if !others.iter().any(|it| it.is_one_with(candidate)) {
            others.push(candidate);
        }
    }
    let titles: Vec<_> = others[1..].iter().take(MAX_LISTED).map(|it| it.title.clone()).collect();
    if titles.is_empty() { String::new() } else { format!(" (chosen over {})", list(&titles)) }
}
