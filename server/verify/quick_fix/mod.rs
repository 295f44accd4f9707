//! Searches the tools' own suggestions for fixes that pass the fast checks.
//!
//! Invariant: a guess, or one side of a tie, never enters `QuickFixes::fixed`.

mod guess;

use std::collections::BTreeMap;

use anyhow::Result;

use super::checks::text_of;
use super::finding::{Finding, Suggestion};
use super::trial::Trial;
use super::{QuickFixes, Verifier, causes};
use crate::run::Event;
use crate::shadow::View;
use crate::text;

/// Each costs a run of the fast checks.
const MAX_TRIALS: usize = 60;
const MAX_ALTERNATIVES: usize = 6;

pub fn search(verifier: &mut Verifier, view: &View) -> Result<QuickFixes> {
    let mut search =
        Search { verifier, trials_left: MAX_TRIALS, notes: Vec::new(), hints: Vec::new() };
    let fixed = search.run(view.clone(), Guesses::Refused)?;
    let notes = std::mem::take(&mut search.notes);
    let guessed = search.run(fixed.clone(), Guesses::Taken)?;
    let guessed = (guessed.fingerprint() != fixed.fingerprint()).then_some(guessed);
    Ok(QuickFixes { fixed, guessed, hints: search.hints, notes })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Guesses {
    Refused,
    Taken,
}

struct Search<'a> {
    verifier: &'a mut Verifier,
    trials_left: usize,
    notes: Vec<String>,
    hints: Vec<String>,
}

impl Search<'_> {
    /// Fixes one target after another, first causes first, until none has a fix that passes.
    fn run(&mut self, mut view: View, guesses: Guesses) -> Result<View> {
        let mut seen = vec![view.fingerprint()];
        'fixing: loop {
            let open = open_findings(&self.verifier.trial(&view)?);
            for finding in &open {
                let fixed = self.fix(&view, finding, &open, guesses)?;
                if let Some(fixed) = fixed.filter(|it| !seen.contains(&it.fingerprint())) {
                    seen.push(fixed.fingerprint());
                    view = fixed;
                    continue 'fixing;
                }
            }
            return Ok(view);
        }
    }

    fn fix(
        &mut self,
        view: &View,
        finding: &Finding,
        open: &[Finding],
        guesses: Guesses,
    ) -> Result<Option<View>> {
        let mut passing: Vec<(&Suggestion, Option<String>, View)> = Vec::new();
        for suggestion in finding.suggestions.iter().take(MAX_ALTERNATIVES) {
            let guess = guess::reason(view, finding, suggestion);
            let is_barred = guess.is_some() && guesses == Guesses::Refused;
            let Some(candidate) = applied(view, suggestion).filter(|_| !is_barred) else {
                continue;
            };
            if self.passes(&candidate, suggestion, finding, open)? {
                passing.push((suggestion, guess, candidate));
            }
        }
        let place = &finding.diagnostic.span;
        if guesses == Guesses::Taken {
            self.hints.extend(passing.iter().map(|(suggestion, guess, _)| {
                let why = guess.as_deref().unwrap_or("is one of several that pass");
                format!(
                    "{place}: \"{}\" passes the fast checks, but is a guess: it {why}.",
                    suggestion.title
                )
            }));
        } else if let [(suggestion, ..)] = passing.as_slice() {
            self.notes.push(format!("{place}: {}", suggestion.title));
        } else {
            return Ok(None);
        }
        Ok(passing.into_iter().next().map(|(_, _, view)| view))
    }

    /// Whether `candidate` has fewer findings like this one, and causes nothing.
    fn passes(
        &mut self,
        candidate: &View,
        suggestion: &Suggestion,
        finding: &Finding,
        open: &[Finding],
    ) -> Result<bool> {
        let Some(left) = self.trials_left.checked_sub(1) else { return Ok(false) };
        self.trials_left = left;
        let trial = self.verifier.trial(candidate)?;
        let alike = |findings: &[Finding]| {
            let is_alike = |it: &&Finding| it.diagnostic.message == finding.diagnostic.message;
            findings.iter().filter(is_alike).count()
        };
        let passed = !trial.is_blocked()
            && trial.caused.is_empty()
            && alike(&open_findings(&trial)) < alike(open);
        let event = Event::QuickFixTried { title: suggestion.title.clone(), passed };
        self.verifier.runner.shadow.reporter.emit(event);
        Ok(passed)
    }
}

fn open_findings(trial: &Trial) -> Vec<Finding> {
    causes::first_causes_first([&trial.remaining[..], &trial.doubtful].concat())
}

fn applied(view: &View, suggestion: &Suggestion) -> Option<View> {
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, edit) in &suggestion.edits {
        by_file.entry(path).or_default().push(edit.clone());
    }
    let mut result = view.clone();
    for (path, edits) in by_file {
        result.write(path, &text::apply(&text_of(view, path), &edits)?).ok()?;
    }
    Some(result)
}
