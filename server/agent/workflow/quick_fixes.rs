//! The part of a run that needs no model.

use anyhow::Result;

use crate::agent::assignment::Problem;
use crate::agent::checking;
use crate::agent::models::HOW_TO_NAME_A_MODEL;
use crate::agent::run::{QuickFix, Run};
use crate::fixes::{self, QuickFixes};
use crate::run::Proposal;
use crate::servers::Patience;
use crate::shadow::View;
use crate::verdict::{Circumstance, Judgement};

pub enum Found {
    /// The quick fixes leave nothing for a model to do.
    Fix,
    /// They would, but a `before_finish` hook refuses them.
    RefusedFix,
    /// Problems remain. This is the view with the guesses too, if there are any.
    Unsolved { guessed: Option<View> },
}

/// Puts the quick fixes that pass into the view, and narrows the problem to what they leave.
pub fn apply(run: &mut Run) -> Result<Found> {
    if !run.config.settings.quick_fix {
        return Ok(Found::Unsolved { guessed: None });
    }
    // A language server can take longer to start than a model takes to answer.
    let is_last_resort = !run.has_model() || run.config.is_background;
    let patience = if is_last_resort { Patience::UntilReady } else { Patience::IfReady };
    let start = run.view.clone();
    let mut fixes = fixes::search(run.checks.verifier()?, &start, patience)?;
    if !fixes.fixed.proposal().is_empty() {
        let mut judgement = check_fixes(run, &fixes)?;
        let fails_only_tests = judgement.feedback().is_some()
            && judgement.evidence().has_failing_check()
            && run.checks.verifier()?.open_problems(&run.view)? == 0;
        if fails_only_tests
            && let Some(runner_up) =
                fixes::runner_up(run.checks.verifier()?, &start, &fixes, patience)?
        {
            fixes = runner_up;
            judgement = check_fixes(run, &fixes)?;
        }
        let Some(feedback) = judgement.feedback() else {
            checking::run_hooks_once(run)?;
            let Some(report) = run.checks.hook_refusal.clone() else { return Ok(Found::Fix) };
            run.assignment.problem = Problem { report, ..Problem::default() };
            return Ok(Found::RefusedFix);
        };
        let (targets, report) = run.checks.verifier()?.remaining(&run.view)?;
        let report = if targets.is_empty() { feedback } else { report };
        run.assignment.problem = Problem { targets, report, ..Problem::default() };
    }
    let guess =
        fixes.guessed.as_ref().map(|it| Proposal::between(&fixes.fixed.proposal(), &it.proposal()));
    run.assignment.problem.guess = guess.map(|it| it.diff()).unwrap_or_default();
    run.assignment.problem.hints = fixes.hints;
    Ok(Found::Unsolved { guessed: fixes.guessed })
}

pub fn conclude_without_model(run: &mut Run, found: Found) -> Result<Judgement> {
    let judgement = match found {
        Found::Fix | Found::RefusedFix => return checking::examine(run),
        Found::Unsolved { guessed: None } => checking::check(run)?,
        Found::Unsolved { guessed: Some(view) } => {
            let earlier = run.checks.quick_fix.take().map(|it| it.notes).unwrap_or_default();
            let notes = [earlier, run.assignment.problem.hints.clone()].concat();
            check_quick_fix(run, &view, Vec::new(), notes)?.with(Circumstance::Guess)
        }
    };
    let advice = format!("A model may be able to fix this: {HOW_TO_NAME_A_MODEL}.");
    Ok(judgement.with(Circumstance::NoModelLeft).with_notes([advice]))
}

fn check_fixes(run: &mut Run, fixes: &QuickFixes) -> Result<Judgement> {
    check_quick_fix(run, &fixes.fixed, fixes.titles.clone(), fixes.notes.clone())
}

fn check_quick_fix(
    run: &mut Run,
    view: &View,
    titles: Vec<String>,
    notes: Vec<String>,
) -> Result<Judgement> {
    let quick_fix = QuickFix { fingerprint: view.fingerprint(), titles, notes };
    (run.view, run.checks.quick_fix) = (view.clone(), Some(quick_fix));
    let judgement = checking::check(run)?;
    // The run moves on from a text that fails, and the hooks judge the next one afresh.
    run.checks.hook_refusal.take_if(|_| judgement.feedback().is_some());
    Ok(judgement)
}
