//! The part of a run that needs no model.

use anyhow::Result;

use crate::agent::HOW_TO_NAME_A_MODEL;
use crate::agent::briefing::Problem;
use crate::agent::job::Job;
use crate::fixes;
use crate::shadow::View;
use crate::verdict::{Circumstance, Judgement};

/// Puts the quick fixes that pass into the view, and narrows `problem` to what they leave. Gives
/// the view with the guesses too, if there are any.
pub fn apply(job: &mut Job, problem: &mut Problem) -> Result<Option<View>> {
    if !job.shadow.config.settings.quick_fix {
        return Ok(None);
    }
    let view = job.view.clone();
    let mut fixes = fixes::search(job.verifier()?, &view)?;
    job.take_quick_fixes(fixes.fixed.clone(), fixes.notes.clone());
    if fails_only_tests(job)?
        && let Some(runner_up) = fixes::runner_up(job.verifier()?, &view, &fixes)?
    {
        fixes = runner_up;
        job.forget_quick_fixes();
        job.take_quick_fixes(fixes.fixed.clone(), fixes.notes);
    }
    problem.hints = fixes.hints;
    if fixes.fixed.fingerprint() != view.fingerprint()
        && let Some(feedback) = job.judge()?
    {
        let view = job.view.clone();
        (problem.targets, problem.report) = job.verifier()?.remaining(&view)?;
        if problem.targets.is_empty() {
            problem.report = feedback;
        }
    }
    if job.is_settled()?
        && let Some(reason) = job.consult_hooks("")?
    {
        *problem = Problem { report: reason, ..Problem::default() };
    }
    Ok(fixes.guessed)
}

fn fails_only_tests(job: &mut Job) -> Result<bool> {
    if !job.is_quick_fix() || job.judge()?.is_none() {
        return Ok(false);
    }
    let view = job.view.clone();
    Ok(job.judgement()?.evidence().has_failing_check()
        && job.verifier()?.open_problems(&view)? == 0)
}

/// Ends a run that has no model to turn to.
pub fn conclude(job: &mut Job, guessed: Option<View>, problem: &Problem) -> Result<Judgement> {
    if job.is_held_back || job.is_settled()? {
        return job.judgement();
    }
    let is_guess = guessed.is_some();
    if let Some(view) = guessed {
        job.take_quick_fixes(view, problem.hints.clone());
    }
    let mut judgement = job.judgement()?;
    if is_guess {
        judgement = judgement.with(Circumstance::Guess);
    }
    let advice = format!("A model can go further: {HOW_TO_NAME_A_MODEL}.");
    Ok(judgement.with(Circumstance::NoModelLeft).with_notes([advice]))
}
