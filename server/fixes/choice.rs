//! Chooses among the candidates for one finding, with as few runs of the checks as will do.

use anyhow::Result;

use super::candidate::Candidate;
use super::gather::{self, Source};
use super::place::{Place, is_alike};
use super::search::{ChosenFix, Search, State};
use crate::checks::finding::{Finding, Stage};
use crate::text::list;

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
    side_effects: (usize, usize),
}

pub fn fix(
    search: &mut Search,
    state: &State,
    finding: &Finding,
    follow_ups: usize,
) -> Result<Option<State>> {
    let place = Place::new(&state.view, finding);
    let sources = [Source::Own, Source::PackageManager, Source::LanguageServer];
    // What a wrong candidate has broken is not worth a question or a server.
    for source in
        sources.into_iter().take(if follow_ups == MAX_FOLLOW_UPS { sources.len() } else { 1 })
    {
        let mut candidates = gather::from(source, search, &place, &state.open)?;
        candidates.retain(|it| search.takes_guesses || it.guess.is_none());
        for excluded in search.excluded.iter().filter(|it| is_alike(&it.finding, finding)) {
            candidates.retain(|it| !it.is_same_fix(&excluded.candidate));
        }
        let passing = passing(search, state, finding, &candidates, follow_ups)?;
        // A later source may know only one side of a tie, so it must not settle that.
        if !passing.is_empty() {
            return choose(search, state, finding, &candidates, passing, follow_ups);
        }
    }
    Ok(None)
}

fn choose(
    search: &mut Search,
    state: &State,
    finding: &Finding,
    candidates: &[Candidate],
    mut best: Vec<Passing>,
    follow_ups: usize,
) -> Result<Option<State>> {
    let mut left = candidates.to_vec();
    let mut best = loop {
        let Some(least) = best.iter().map(Passing::rank).min() else { return Ok(None) };
        best.retain(|it| it.rank() == least);
        // Once the tests have failed a whole tie, what ranks lower must pass them too.
        if search.takes_guesses || (best.len() == 1 && left.len() == candidates.len()) {
            break best;
        }
        left.retain(|it| !best.iter().any(|tied| tied.candidate.is_same_fix(it)));
        match keep_passing_tests(search, best)? {
            kept if kept.len() == 1 => break kept,
            kept if kept.is_empty() && candidates.len() - left.len() <= MAX_TRIED => {}
            _ => return Ok(None),
        }
        best = passing(search, state, finding, &left, follow_ups)?;
    };
    let Passing { candidate: chosen, state: mut next, .. } = best.remove(0);
    let tied: Vec<_> = best.iter().map(|it| it.candidate.title.clone()).collect();
    let note = chosen.note(finding);
    let note = match &chosen.guess {
        Some(why) => format!("{note}. That passes the fast checks, but is a guess: it {why}."),
        None if tied.is_empty() => note + &alternatives(&chosen, candidates),
        None => format!("{note}. That is a guess, as these pass too: {}.", tied.join("; ")),
    };
    next.notes.insert(state.notes.len(), note);
    next.titles.insert(state.titles.len(), chosen.title.clone());
    if candidates.iter().any(|it| !it.is_same_fix(&chosen)) {
        next.choices.push(ChosenFix { finding: finding.clone(), candidate: chosen });
    }
    Ok(Some(next))
}

/// Goes down the ranking until a candidate passes cleanly, and tries its equals too.
fn passing(
    search: &mut Search,
    state: &State,
    finding: &Finding,
    candidates: &[Candidate],
    follow_ups: usize,
) -> Result<Vec<Passing>> {
    let passes = |next: &State| {
        next.has_fixed(finding, state) && introduced(finding, state, next).is_empty()
    };
    let (mut passing, mut unfinished) = (Vec::<Passing>::new(), None);
    let (sure, guesses): (Vec<_>, Vec<_>) = candidates.iter().partition(|it| it.guess.is_none());
    for candidate in sure.into_iter().take(MAX_TRIED).chain(guesses.into_iter().take(MAX_TRIED)) {
        let settles_it = |it: &Passing| {
            it.side_effects == (0, 0)
                && (it.candidate.rank() < candidate.rank()
                    || it.candidate.means_the_same(candidate))
        };
        if passing.iter().any(settles_it) {
            continue;
        }
        let Some(next) = search.attempt(state, candidate, passes)? else { continue };
        if passes(&next) {
            let new = Passing::new(candidate, next, state);
            let is_as_good = |it: &Passing| {
                it.candidate.means_the_same(candidate) && it.side_effects <= new.side_effects
            };
            if !passing.iter().any(is_as_good) {
                passing.push(new);
            }
        } else if unfinished.is_none() && next.has_fixed(finding, state) {
            // Where the same checks ask for more, and all of it is fixed, it has passed.
            let is_tidying = introduced(finding, state, &next).iter().all(|it| !it.is_error());
            match is_tidying {
                true => {
                    passing.extend(follow_up(search, state, finding, candidate, next, follow_ups)?)
                }
                false => unfinished = Some((candidate, next)),
            }
        }
    }
    if let Some((candidate, next)) = unfinished.filter(|_| passing.is_empty()) {
        let is_rival =
            |it: &Candidate| it.rank() == candidate.rank() && !it.means_the_same(candidate);
        if candidates.iter().filter(|it| it.edits != candidate.edits).all(|it| !is_rival(it)) {
            passing.extend(follow_up(search, state, finding, candidate, next, follow_ups)?);
        }
    }
    Ok(passing)
}

/// Fixes what `candidate` caused on the way from `state` to `next`: all of it, or nothing.
fn follow_up(
    search: &mut Search,
    state: &State,
    fixed: &Finding,
    candidate: &Candidate,
    mut next: State,
    mut follow_ups: usize,
) -> Result<Option<Passing>> {
    loop {
        let Some(finding) = introduced(fixed, state, &next).into_iter().next() else {
            return Ok(next.has_fixed(fixed, state).then(|| Passing::new(candidate, next, state)));
        };
        let Some(left) = follow_ups.checked_sub(1) else { return Ok(None) };
        let Some(further) = fix(search, &next, &finding, 0)? else { return Ok(None) };
        (next, follow_ups) = (further, left);
    }
}

/// Those of a tie that the tests do not fail. They can tell only once nothing else is wrong.
fn keep_passing_tests(search: &mut Search, tied: Vec<Passing>) -> Result<Vec<Passing>> {
    if tied.len() > MAX_TESTED || tied.iter().any(|it| !it.state.open.is_empty()) {
        return Ok(tied);
    }
    let mut kept = Vec::new();
    for passing in tied {
        kept.extend(search.passes_tests(&passing.state)?.then_some(passing));
    }
    Ok(kept)
}

impl Passing {
    fn new(candidate: &Candidate, state: State, before: &State) -> Self {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            added(&state.suspect, &before.suspect).partition(|it| it.is_error());
        let side_effects = (errors.len(), warnings.len());
        Self { candidate: candidate.clone(), state, side_effects }
    }

    fn rank(&self) -> impl Ord + use<> {
        (self.candidate.guess.is_some(), self.side_effects, self.candidate.cost)
    }
}

/// The findings that a fix for `finding` is blamed for. A new error at the same or an earlier stage
/// is no progress, even where the baseline could not have shown it.
fn introduced(finding: &Finding, before: &State, after: &State) -> Vec<Finding> {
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
        if !others.iter().any(|it| it.means_the_same(candidate)) {
            others.push(candidate);
        }
    }
    let titles: Vec<_> = others[1..].iter().take(MAX_LISTED).map(|it| it.title.clone()).collect();
    if titles.is_empty() { String::new() } else { format!(" (chosen over {})", list(&titles)) }
}
