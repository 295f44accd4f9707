//! Runs the `before_finish` hooks and the checks on a run's text, and emits its preview.
//!
//! Invariant: a text is previewed only after the hooks have accepted that very text.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::client::Ending;
use super::role::Role;
use super::run::{Checked, Run};
use crate::run::{Event, Task, Verdict};
use crate::tools;
use crate::verdict::{Circumstance, Judgement};
use crate::verify::{Baseline, Depth, Nearest, Verifier};

/// A verifier that was kept from the last turn reuses its results.
pub fn run_baseline(run: &mut Run) -> Result<Baseline> {
    let baseline = match &mut run.checks.verifier {
        Some(verifier) => verifier.restart(run.shadow.clone(), &run.assignment.task)?,
        None => {
            run.checks.started = Timestamp::now();
            let (verifier, baseline) = Verifier::start(
                run.shadow.clone(),
                &run.view.without_edits(),
                &run.assignment.task,
            )?;
            run.checks.verifier = Some(verifier);
            baseline
        }
    };
    run.checks.verifier()?.add_requests(&run.assignment.follow_ups);
    Ok(baseline)
}

/// The model says that it is done. Gives what to tell it if it is not: a hook's refusal, or a
/// failing check.
pub fn try_to_finish(run: &mut Run, answer: &str) -> Result<Option<String>> {
    let (as_written, is_editor) =
        (run.view.clone(), run.role == Role::Editor && !run.is_only_talking());
    if is_editor {
        tidy(run)?;
    }
    if run.role.ends_the_run()
        && let Some(reason) = run_hooks(run, answer)?
    {
        run.view = as_written;
        return Ok(Some(reason));
    }
    match is_editor {
        true => Ok(check_tidied(run)?.feedback()),
        false => Ok(answer.trim().is_empty().then(|| "Give your answer.".to_owned())),
    }
}

/// Formats the run's text and runs the checks on it, unless they have run on that very text.
pub fn check(run: &mut Run) -> Result<Judgement> {
    tidy(run)?;
    check_tidied(run)
}

/// As `check`, and with the tests despite any flag, and then the experiments. The user is offered
/// the text meanwhile, with each concern as it is found.
pub fn examine(run: &mut Run) -> Result<Judgement> {
    examine_with(run, preview_tested)
}

fn examine_with(
    run: &mut Run,
    on_progress: fn(&mut Run, Judgement) -> Result<()>,
) -> Result<Judgement> {
    let judgement = check(run)?;
    if judgement.verdict() == Verdict::Failed
        || run.checks.checked.last().is_none_or(|it| it.is_examined)
    {
        return Ok(judgement);
    }
    let (view, mut verifier) =
        (run.view.clone(), run.checks.verifier.take().context("a question runs no checks")?);
    let mut shown = None;
    let judgement = verifier.judge_in_steps(&view, Depth::Thorough, |so_far| {
        let concerns = Some(so_far.evidence().concerns);
        if std::mem::replace(&mut shown, concerns.clone()) == concerns {
            Ok(())
        } else {
            on_progress(run, so_far)
        }
    });
    run.checks.verifier = Some(verifier);
    let judgement = judgement?;
    run.checks
        .checked
        .last_mut()
        .into_iter()
        .for_each(|it| (it.judgement, it.is_examined) = (judgement.clone(), true));
    Ok(with_notes_and_refusal(run, judgement))
}

/// The judgement that the run ends with. If the model was stopped, the run goes back to the text
/// with the best verdict, then the fewest problems, then the latest.
pub fn conclude(run: &mut Run, ending: &Ending) -> Result<Judgement> {
    let is_instruction = !matches!(run.task(), Task::Fix { .. });
    let circumstance = match ending {
        Ending::Done => return examine(run),
        Ending::Stopped(why) => Circumstance::StoppedEarly { why: why.clone(), is_instruction },
        Ending::Idle => Circumstance::Idle,
        Ending::Declined(words) => Circumstance::Declined(words.clone()),
    };
    check(run)?;
    let best = run.checks.checked.iter().max_by_key(|it| {
        (!it.view.proposal().is_empty(), it.judgement.verdict().rank(), Reverse(it.open_problems))
    });
    // A model that declines has taken back what it does not stand by.
    if let Some(best) = best.filter(|_| !matches!(ending, Ending::Declined(_))) {
        run.view = best.view.clone();
    }
    if check(run)?.verdict() != Verdict::Failed {
        run_hooks_once(run)?;
    }
    Ok(examine_with(run, |_, _| Ok(()))?.with(circumstance))
}

/// Runs the hooks on a text that no model has finished with, unless their answer is known.
pub fn run_hooks_once(run: &mut Run) -> Result<()> {
    let is_accepted = run.checks.accepted_by_hooks.contains(&run.view.fingerprint());
    if !is_accepted && run.checks.hook_refusal.is_none() {
        run_hooks(run, "")?;
    }
    Ok(())
}

fn run_hooks(run: &mut Run, answer: &str) -> Result<Option<String>> {
    let refusal = tools::before_finish(&run.workspace(), answer)?;
    match &refusal {
        Some(reason) => run.reporter.notice(reason),
        None => _ = run.checks.accepted_by_hooks.insert(run.view.fingerprint()),
    }
    run.checks.hook_refusal.clone_from(&refusal);
    Ok(refusal)
}

/// Applies the project's formatter and its lockfile updates. A quick fix remains one.
fn tidy(run: &mut Run) -> Result<()> {
    if position_of_result(run).is_none() && !run.is_only_talking() {
        let (was_quick_fix, mut view) = (run.is_quick_fix(), run.view.clone());
        run.checks.verifier()?.tidy(&mut view)?;
        if let Some(quick_fix) = run.checks.quick_fix.as_mut().filter(|_| was_quick_fix) {
            quick_fix.fingerprint = view.fingerprint();
        }
        run.view = view;
    }
    Ok(())
}

fn position_of_result(run: &Run) -> Option<usize> {
    let fingerprint = run.view.fingerprint();
    run.checks.checked.iter().position(|it| it.view.fingerprint() == fingerprint)
}

fn check_tidied(run: &mut Run) -> Result<Judgement> {
    let checked = match position_of_result(run) {
        Some(index) => run.checks.checked.remove(index),
        None => run_checks(run)?,
    };
    let judgement = run.checks.checked.push_mut(checked).judgement.clone();
    Ok(with_notes_and_refusal(run, judgement))
}

fn run_checks(run: &mut Run) -> Result<Checked> {
    let view = run.view.clone();
    let mut judgement = run.checks.verifier()?.judge(&view, Depth::Fast)?;
    if judgement.feedback().is_none() && judgement.verdict() != Verdict::Failed {
        let so_far = judgement.with(Circumstance::TestsRunning);
        preview(run, so_far.clone())?;
        judgement = match run.checks.verifier()?.run_nearest_tests(&view)? {
            Nearest::Fail(judgement) => judgement,
            nearest => {
                if let Nearest::Pass(tests) = nearest {
                    preview(run, so_far.with_notes([format!("Nearest to the change, {tests}.")]))?;
                }
                run.checks.verifier()?.judge(&view, Depth::Full)?
            }
        };
        if judgement.feedback().is_some() {
            run.reporter.emit(Event::Withdrawn { reason: judgement.evidence().reason });
        }
    } else {
        judgement = judgement.with(Circumstance::TestsNotRun);
    }
    Ok(Checked {
        open_problems: run.checks.verifier()?.open_problems(&view)?,
        view,
        judgement,
        is_examined: false,
    })
}

/// Under `strict`, only the last experiment can tell the verdict.
pub fn preview_tested(run: &mut Run, judgement: Judgement) -> Result<()> {
    match run.config.settings.strict {
        _ if judgement.feedback().is_some() => Ok(()),
        true => preview(run, judgement.with(Circumstance::ExperimentsRunning)),
        false => preview(run, judgement),
    }
}

/// The user may apply a preview, so a text that a later step may replace gets none.
fn preview(run: &mut Run, judgement: Judgement) -> Result<()> {
    let settings = &run.config.settings;
    let may_be_replaced = settings.review || settings.add_test || settings.attempts.get() > 1;
    if may_be_replaced || run.is_only_talking() || run.view.proposal().is_empty() {
        return Ok(());
    }
    run_hooks_once(run)?;
    if run.checks.hook_refusal.is_none() {
        let judgement = with_notes_and_refusal(run, judgement);
        run.reporter.emit(Event::Preview { outcome: Box::new(run.outcome(&judgement)) });
    }
    Ok(())
}

fn with_notes_and_refusal(run: &Run, mut judgement: Judgement) -> Judgement {
    if run.checks.hook_refusal.is_some() {
        judgement = judgement.with(Circumstance::HookRefused);
    }
    if let Some(quick_fix) = run.checks.quick_fix.as_ref().filter(|_| run.is_quick_fix()) {
        judgement = judgement.with_leading_notes(quick_fix.notes.clone());
    }
    judgement.with_notes(run.checks.notes.clone())
}
