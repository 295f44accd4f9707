//! The order of a turn: the baseline, quick fixes, a plan, the editing models, a second opinion,
//! the concerns, and a review.

mod amendment;
mod attempts;
mod concerns;
mod cross_check;
mod plan;
mod quick_fixes;
mod review;

use std::sync::Arc;

use anyhow::Result;

use super::assignment::Problem;
use super::client::Ending;
use super::conversation::Conversation;
use super::run::Run;
use super::{agent_loop, background, checking, news};
use crate::run::{Proposal, Task};
use crate::verdict::{Circumstance, Judgement};
use crate::verify::Baseline;
use quick_fixes::Found;

const ADD_TEST: &str = include_str!("../prompts/add_test.md");

pub fn run(run: &mut Run) -> Result<Judgement> {
    if let Task::Ask { .. } = run.task() {
        return Ok(Judgement::of(
            agent_loop::run_model(run)?.fault().map_or(Circumstance::Answered, Circumstance::Broke),
        ));
    }
    let has_follow_up = run.assignment.has_follow_up;
    let mut needs_a_model = true;
    run.assignment.problem = match checking::run_baseline(run)? {
        Baseline::Work { targets, report } => Problem { targets, report, ..Problem::default() },
        // The problem is gone, but the user's words or the pending edits still need an answer.
        Baseline::NothingToFix(_) if goes_on_without_problem(run) => {
            needs_a_model = has_follow_up;
            run.assignment.task = Task::Chat { message: String::new() };
            checking::run_baseline(run)?;
            Problem::default()
        }
        Baseline::NothingToFix(judgement) => {
            let note = "Nothing is left to fix, so the instruction was not carried out. Give it to `rein do`.";
            return Ok(judgement.with_notes(has_follow_up.then(|| note.to_owned())));
        }
    };
    if let Some(offered) = run.assignment.amended.clone() {
        return amendment::judge(run, &offered);
    }
    let problem = run.assignment.problem.clone();
    let is_first_turn = run.model.is_none();
    if (is_first_turn || run.assignment.is_new) && matches!(run.task(), Task::Fix { .. }) {
        if run.config.settings.add_test {
            run.add_to_task(ADD_TEST.trim_end());
        }
        let (start, found) = (run.view.proposal(), quick_fixes::apply(run)?);
        let diff = Proposal::between(&start, &run.view.proposal()).diff();
        news::tell_diff(run, "Rein's quick fixes have made this change:", &diff);
        if !run.has_model() {
            return quick_fixes::conclude_without_model(run, found);
        }
        needs_a_model = has_follow_up || !matches!(found, Found::Fix);
    }

    let mut ending = Ending::Done;
    if needs_a_model {
        run.assignment.problem.other_errors = background::other_errors(run)?;
        if is_first_turn
            && run.config.settings.plan
            && !run.is_asked_a_question()
            && let Some(refusal) = plan::make_plan(run)?
        {
            return Ok(refusal);
        }
        ending = edit(run)?;
    }
    if run.is_only_talking() {
        return conclude_talk(run, ending);
    }
    if run.config.settings.cross_check && matches!(ending, Ending::Done) {
        cross_check::write_tests(run, problem)?;
    }
    if needs_a_model && matches!(ending, Ending::Done) {
        ending = concerns::reconsider(run)?;
    }
    if run.config.settings.review && matches!(ending, Ending::Done) {
        ending = review::review(run)?;
    }
    checking::conclude(run, &ending)
}

fn goes_on_without_problem(run: &Run) -> bool {
    let has_edits = !run.view.proposal().is_empty();
    run.is_only_talking() || run.assignment.amended.is_some() || run.assignment.is_new && has_edits
}

/// The model has changed nothing in this turn, so a pending proposal keeps its verdict.
fn conclude_talk(run: &mut Run, ending: Ending) -> Result<Judgement> {
    let has_answered = matches!(ending, Ending::Done | Ending::Declined(_));
    if matches!(run.task(), Task::Fix { .. }) || !run.view.proposal().is_empty() {
        return checking::conclude(run, if has_answered { &Ending::Done } else { &ending });
    }
    let fault = ending.fault().filter(|_| !has_answered);
    Ok(Judgement::of(fault.map_or(Circumstance::Answered, Circumstance::Broke)))
}

/// The editing model, and then each stronger one for as long as the checks fail.
fn edit(run: &mut Run) -> Result<Ending> {
    let start = run.view.clone();
    let mut ending = match run.model {
        None if run.config.settings.attempts.get() > 1 && !run.is_asked_a_question() => {
            attempts::run_attempts(run)?
        }
        _ => agent_loop::run_model(run)?,
    };
    let (current, escalation) = (run.model()?, run.models()?.escalation.clone());
    let tried = escalation.iter().position(|model| Arc::ptr_eq(model, &current));
    for model in escalation.into_iter().skip(tried.map_or(0, |index| index + 1)) {
        if matches!(ending, Ending::Declined(_))
            || run.is_only_talking()
            || !can_ask_again(run)
            || checking::check(run)?.feedback().is_none()
        {
            break;
        }
        run.reporter.notice(format!("The checks still fail, so {} takes over", model.name()));
        (run.model, run.mode, run.conversation) = (Some(model), None, Conversation::default());
        run.view = start.clone();
        ending = agent_loop::run_model(run)?;
    }
    Ok(ending)
}

fn can_ask_again(run: &Run) -> bool {
    if run.recorder.is_replay() {
        run.recorder.has_recorded_reply()
    } else {
        !run.budget.is_spent()
    }
}
