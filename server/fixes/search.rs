//! Tries candidates against the checks, within a budget.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::candidate::Candidate;
use super::place::{self, Key, Place, is_alike};
use super::probe::Probe;
use crate::checks::finding::{Finding, Stage};
use crate::run::{Event, FileChange};
use crate::servers::Patience;
use crate::shadow::View;
use crate::sort::Sort;
use crate::verdict::{Depth, causes};
use crate::verify::Verifier;

/// How many texts in a row may be checked without one of them being taken.
const MAX_FAILED_ATTEMPTS: usize = 30;

/// The candidate that was taken for a finding.
#[derive(Clone)]
pub struct ChosenFix {
    pub finding: Finding,
    pub candidate: Candidate,
}

pub struct Search<'a> {
    pub verifier: &'a mut Verifier,
    pub probe: Probe,
    pub patience: Patience,
    /// The user's own change, once it has been read.
    pub uncommitted: Option<Vec<FileChange>>,
    /// What the language server (true) or the package manager has offered, by text and finding.
    pub costly: HashMap<(bool, blake3::Hash, Key), Vec<Candidate>>,
    pub takes_guesses: bool,
    /// The choices that the tests have failed.
    pub excluded: Vec<ChosenFix>,
    tried: HashSet<blake3::Hash>,
    /// How many texts have been checked since a fix was last taken.
    pub failed_attempts: usize,
}

/// A text, with what the fast checks say of it.
#[derive(Clone)]
pub struct State {
    pub view: View,
    /// The findings that keep it from passing, the root causes first.
    pub open: Vec<Finding>,
    pub caused: Vec<Finding>,
    /// What the edits may have brought about: errors in doubt, and warnings.
    pub suspect: Vec<Finding>,
    pub is_blocked: bool,
    /// How it was reached.
    pub notes: Vec<String>,
    pub titles: Vec<String>,
    pub choices: Vec<ChosenFix>,
}

impl<'a> Search<'a> {
    pub fn new(verifier: &'a mut Verifier, patience: Patience) -> Self {
        Self {
            probe: Probe::new(verifier.shadow().clone()),
            verifier,
            patience,
            uncommitted: None,
            costly: HashMap::new(),
            takes_guesses: false,
            excluded: Vec::new(),
            tried: HashSet::new(),
            failed_attempts: 0,
        }
    }

    pub fn state(&mut self, view: View) -> Result<State> {
        let comparison = self.verifier.compare(&view)?;
        let mut open = causes::first_causes_first(comparison.open().cloned().collect());
        open.stable_sort_by_key(|it| {
            it.stage != Stage::Syntax && !(it.is_error() && Place::new(&view, it).is_import())
        });
        Ok(State {
            view,
            open,
            is_blocked: comparison.is_blocked,
            caused: causes::first_causes_first(comparison.caused),
            suspect: [comparison.suspected, comparison.new_warnings].concat(),
            notes: Vec::new(),
            titles: Vec::new(),
            choices: Vec::new(),
        })
    }

    /// Runs the fast checks on a candidate. `passes` only words the progress that the user sees.
    pub fn attempt(
        &mut self,
        state: &State,
        candidate: &Candidate,
        passes: impl Fn(&State) -> bool,
    ) -> Result<Option<State>> {
        let Some(view) = candidate.applied_to(&state.view) else { return Ok(None) };
        let is_new = !self.tried.contains(&view.fingerprint());
        if is_new && self.failed_attempts >= MAX_FAILED_ATTEMPTS {
            return Ok(None);
        }
        if let Some(import) = &candidate.project_import
            && !self.probe.resolves(&view, import)?
        {
            return Ok(None);
        }
        self.tried.insert(view.fingerprint());
        let (notes, choices) = (state.notes.clone(), state.choices.clone());
        let next = State { notes, titles: state.titles.clone(), choices, ..self.state(view)? };
        if is_new {
            self.failed_attempts += 1;
            let event =
                Event::QuickFixTried { title: candidate.title.clone(), passed: passes(&next) };
            self.verifier.shadow().reporter.emit(event);
        }
        Ok(Some(next))
    }

    /// Judges the state in full. Returns false if a check fails in a way that could be mended.
    pub fn passes_tests(&mut self, state: &State) -> Result<bool> {
        self.verifier.mark_as_quick_fix(&state.view);
        let mut view = state.view.clone();
        self.verifier.tidy(&mut view)?;
        let judgement = self.verifier.judge(&view, Depth::Full)?;
        Ok(!judgement.evidence().has_failing_check() || judgement.feedback().is_none())
    }
}

impl State {
    pub fn has_fixed(&self, finding: &Finding, before: &Self) -> bool {
        let count = |state: &Self| state.open.iter().filter(|it| is_alike(it, finding)).count();
        !self.is_blocked && count(self) < count(before)
    }

    /// What looks unused may be what an unknown name in the same file was meant to be.
    pub fn must_wait(&self, finding: &Finding) -> bool {
        let is_unknown_name = |it: &Finding| {
            it.path() == finding.path() && Place::new(&self.view, it).unknown_name().is_some()
        };
        place::is_about_unused(finding) && self.open.iter().any(is_unknown_name)
    }
}
