//! The order of a run: the baseline, quick fixes, and then the model.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::briefing::{self, Problem};
use super::conversation::Conversation;
use super::job::Job;
use super::role::Role;
use super::steps::{self, Agent, Ending};
use super::{HOW_TO_NAME_A_MODEL, Run};
use crate::run::{Evidence, Task, Verdict};
use crate::shadow::{Shadow, View};
use crate::verify::{Baseline, Verifier};

pub fn carry_out(run: &mut Run) -> Result<Evidence> {
    let shadow = Arc::new(Shadow::open(run.config.clone(), run.reporter.clone())?);
    let mut job = Job::new(run.id.clone(), shadow, run.budget.clone(), run.view.clone());
    let evidence = match run.task {
        Task::Ask { .. } => answer(run, &mut job),
        Task::Fix { .. } | Task::Do { .. } => change(run, &mut job),
    };
    // Whatever ended the run, the work so far is kept.
    run.is_quick_fix = job.is_quick_fix();
    run.view = job.view;
    evidence
}

fn answer(run: &mut Run, job: &mut Job) -> Result<Evidence> {
    Ok(match consult_model(run, job, Role::Reader, &Problem::default())? {
        Ending::Done => Evidence::without_checks(Verdict::Clean, "answered; no check ran"),
        Ending::Stopped(why) => Evidence::without_checks(Verdict::Failed, why),
    })
}

fn change(run: &mut Run, job: &mut Job) -> Result<Evidence> {
    let (verifier, baseline) =
        Verifier::start(job.shadow.clone(), &job.view.without_edits(), &run.task)?;
    let mut problem = match baseline {
        Baseline::NothingToFix(evidence) => return Ok(evidence),
        Baseline::Work { targets, report } => Problem { targets, report, hints: Vec::new() },
    };
    job.verifier = Some(verifier);

    if matches!(run.task, Task::Fix { .. }) && run.revisions.is_empty() {
        let mut guessed = None;
        if run.config.settings.quick_fix {
            guessed = try_quick_fixes(job, &mut problem)?;
            if job.is_settled()? {
                return job.evidence();
            }
        }
        if run.model.is_none() {
            return end_without_model(job, guessed, &problem);
        }
    }

    match consult_model(run, job, Role::Editor, &problem)? {
        Ending::Done => job.evidence(),
        Ending::Stopped(why) => end_early(job, &run.task, &why),
    }
}

/// Puts the quick fixes that pass into the view, and narrows `problem` to what they leave.
fn try_quick_fixes(job: &mut Job, problem: &mut Problem) -> Result<Option<View>> {
    let view = job.view.clone();
    let fixes = job.verifier()?.quick_fixes(&view)?;
    problem.hints = fixes.hints;
    job.take_quick_fixes(fixes.fixed.clone(), fixes.notes);
    if fixes.fixed.fingerprint() != view.fingerprint()
        && let Some(feedback) = job.judge()?
    {
        let view = job.view.clone();
        (problem.targets, problem.report) = job.verifier()?.remaining(&view)?;
        if problem.targets.is_empty() {
            problem.report = feedback;
        }
    }
    Ok(fixes.guessed)
}

fn end_without_model(job: &mut Job, guessed: Option<View>, problem: &Problem) -> Result<Evidence> {
    let is_guess = guessed.is_some();
    if let Some(view) = guessed {
        job.take_quick_fixes(view, problem.hints.clone());
    }
    let mut evidence = job.evidence()?;
    if is_guess && evidence.verdict == Verdict::Verified {
        evidence.verdict = Verdict::Unverified;
        evidence.reason =
            format!("the quick fix is a guess, so read it closely; {}", evidence.reason);
    }
    if evidence.verdict == Verdict::Failed {
        evidence.reason += "; no quick fix is left, and no model is named";
    }
    evidence.notes.push(format!("A model can go further: {HOW_TO_NAME_A_MODEL}."));
    Ok(evidence)
}

/// The model did not get to finish. What it left is judged, and the best attempt is kept.
fn end_early(job: &mut Job, task: &Task, why: &str) -> Result<Evidence> {
    let mut evidence = job.keep_best_attempt()?;
    // The checks can tell that a problem is gone, but not that an instruction was carried out.
    let is_vouched_for = matches!(task, Task::Fix { .. }) && !job.is_held_back;
    if evidence.verdict == Verdict::Verified && !is_vouched_for {
        evidence.verdict = Verdict::Unverified;
    }
    evidence.reason = format!("{why}; {}", evidence.reason);
    Ok(evidence)
}

fn consult_model(run: &mut Run, job: &mut Job, role: Role, problem: &Problem) -> Result<Ending> {
    let model =
        run.model.clone().with_context(|| format!("this needs a model; {HOW_TO_NAME_A_MODEL}"))?;
    let mut agent = Agent::new(job, model, role)?;
    let task = briefing::task_text(&run.task, &run.revisions);
    let conversation = match (&mut run.conversation, run.revisions.last()) {
        (Some(conversation), Some(instruction)) => {
            conversation.revise(task, instruction);
            conversation
        }
        (slot, _) => {
            let opening = briefing::open(job, &agent.window, &run.task, task, problem)?;
            slot.insert(Conversation::new(opening))
        }
    };
    let ending = steps::take(&mut agent, conversation, job);
    run.answer = conversation.last_words();
    ending
}
