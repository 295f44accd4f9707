//! The order of a run: the baseline, quick fixes, a plan, the editing models, and a review.

mod attempts;
mod plan;
mod quick_fixes;
mod review;

use std::sync::Arc;

use anyhow::{Context, Result};

use super::briefing::Problem;
use super::cast::Cast;
use super::dialogue::Dialogue;
use super::job::Job;
use super::role::Role;
use super::steps::Ending;
use super::{Run, needs_a_model};
use crate::run::{Task, Verdict};
use crate::shadow::{Shadow, View};
use crate::verdict::{Circumstance, Judgement};
use crate::verify::Baseline;

const ADD_TEST: &str = include_str!("../prompts/add_test.md");

pub fn carry_out(run: &mut Run) -> Result<Judgement> {
    let mut job = Job::new(run.shared.clone(), open_shadow(run)?, run.view.clone());
    let judgement = match run.brief.task {
        Task::Ask { .. } => answer(run, &mut job),
        Task::Fix { .. } | Task::Do { .. } => change(run, &mut job),
    };
    // Whatever ended the run, the work so far is kept.
    run.is_quick_fix = job.is_quick_fix();
    run.view = job.view;
    judgement
}

fn open_shadow(run: &Run) -> Result<Arc<Shadow>> {
    let shadow = Shadow::open(run.config.clone(), run.reporter.clone())?;
    Ok(Arc::new(shadow.knowing(run.shared.recorder.secrets())))
}

fn answer(run: &mut Run, job: &mut Job) -> Result<Judgement> {
    let cast = cast(run)?;
    let reader = run.dialogue.get_or_insert_with(|| Dialogue::new(Role::Reader, &cast.editor));
    Ok(match reader.go_on(job, &run.brief)? {
        Ending::Done => Judgement::of(Circumstance::Answered),
        Ending::Stopped(why) => Judgement::of(Circumstance::Broke(why)),
    })
}

fn change(run: &mut Run, job: &mut Job) -> Result<Judgement> {
    run.brief.problem = match job.run_baseline(&run.brief.task)? {
        Baseline::NothingToFix(judgement) => return Ok(judgement),
        Baseline::Work { targets, report } => Problem { targets, report, hints: Vec::new() },
    };
    let is_first_round = run.dialogue.is_none();
    let mut is_settled = false;
    if is_first_round && matches!(run.brief.task, Task::Fix { .. }) {
        if run.config.settings.add_test {
            run.brief.text = format!("{}\n\n{}", run.brief.text, ADD_TEST.trim_end());
        }
        let guessed = quick_fixes::apply(job, &mut run.brief.problem)?;
        is_settled = job.is_settled()?;
        if run.shared.cast.is_none() {
            return quick_fixes::conclude(job, guessed, &run.brief.problem);
        }
    }

    let (cast, config) = (cast(run)?, run.config.clone());
    let mut ending = Ending::Done;
    if !is_settled {
        if is_first_round
            && config.settings.plan
            && let Some(refusal) = plan::agree(run, job, &cast)?
        {
            return Ok(refusal);
        }
        ending = edit(run, job, &cast)?;
    }
    if config.settings.review && matches!(ending, Ending::Done) {
        ending = review::hold(run, job, &cast)?;
    }
    match ending {
        Ending::Done => job.judgement(),
        Ending::Stopped(why) => end_early(job, &run.brief.task, &why),
    }
}

/// The editing model, and then each stronger one for as long as the checks fail.
fn edit(run: &mut Run, job: &mut Job, cast: &Cast) -> Result<Ending> {
    let start = job.view.clone();
    let mut ending = match run.dialogue {
        None if run.config.settings.attempts.get() > 1 => attempts::race(run, job, cast)?,
        _ => editor(&mut run.dialogue, cast).go_on(job, &run.brief)?,
    };
    let current = editor(&mut run.dialogue, cast).model.clone();
    let tried = cast.escalation.iter().position(|model| Arc::ptr_eq(model, &current));
    for model in &cast.escalation[tried.map_or(0, |index| index + 1)..] {
        if job.shared.is_spent() || job.judge()?.is_none() {
            break;
        }
        job.reporter().notice(format!("The checks still fail, so {} takes over", model.name()));
        job.view = View::clone(&start);
        ending = run.dialogue.insert(Dialogue::new(Role::Editor, model)).go_on(job, &run.brief)?;
    }
    Ok(ending)
}

fn editor<'a>(dialogue: &'a mut Option<Dialogue>, cast: &Cast) -> &'a mut Dialogue {
    dialogue.get_or_insert_with(|| Dialogue::new(Role::Editor, &cast.editor))
}

/// The model did not get to finish. What it left is judged, and the best attempt is kept.
fn end_early(job: &mut Job, task: &Task, why: &str) -> Result<Judgement> {
    job.keep_best_attempt()?;
    if !job.is_held_back && job.judgement()?.verdict() == Verdict::Verified {
        job.consult_hooks("")?;
    }
    let is_instruction = !matches!(task, Task::Fix { .. });
    Ok(job.judgement()?.with(Circumstance::StoppedEarly { why: why.to_owned(), is_instruction }))
}

fn cast(run: &Run) -> Result<Cast> {
    run.shared.cast.clone().with_context(needs_a_model)
}
