//! Shows the model the concerns about its change, once.
//!
//! Invariant: this round never costs the user a change that had passed. If it comes to less, the
//! run goes back to that change.

use anyhow::Result;

use crate::agent::client::Ending;
use crate::agent::run::Run;
use crate::agent::{agent_loop, checking};
use crate::model::Message;
use crate::run::{Cancelled, Event};
use crate::verdict::CONCERNS_OPENING;

pub fn reconsider(run: &mut Run) -> Result<Ending> {
    let judgement = checking::examine(run)?;
    let is_new = |text: &String| {
        !run.conversation
            .messages()
            .iter()
            .any(|it| matches!(it, Message::User { text: told, .. } if told.starts_with(text)))
    };
    let has_room = !run.budget.is_spent() && run.budget.requests() < run.budget.max_steps;
    // The concerns depend on the time that there was, so a replay takes them from its journal.
    let concerns = match run.recorder.is_replay() {
        true => run.recorder.next_recorded_message().filter(|it| it.starts_with(CONCERNS_OPENING)),
        false => judgement.concerns_for_model().filter(|it| has_room && is_new(it)),
    };
    let Some(concerns) =
        concerns.filter(|_| run.conversation.has_begun() && judgement.feedback().is_none())
    else {
        return Ok(Ending::Done);
    };
    let (view, accounts) = (run.view.clone(), run.conversation.accounts.clone());
    let tested = run.checks.checked.last().map(|it| it.judgement.clone());
    tested.map_or(Ok(()), |it| checking::preview_tested(run, it))?;
    run.reporter.emit(Event::Reconsidering);
    run.conversation.tell_as_user(&concerns);
    run.checks.carried_steps = run.budget.requests();
    let why = match agent_loop::run_model(run) {
        Ok(Ending::Done)
            if checking::check(run)?.verdict().rank() >= judgement.verdict().rank() =>
        {
            return Ok(Ending::Done);
        }
        Ok(declined @ Ending::Declined(_)) => return Ok(declined),
        Ok(ending) => ending.fault().unwrap_or("its next version did worse".to_owned()),
        Err(error) if error.is::<Cancelled>() => return Err(error),
        Err(error) => format!("{error:#}"),
    };
    (run.view, run.conversation.accounts, run.checks.hook_refusal) = (view, accounts, None);
    run.checks.notes.push(format!(
        "The model did not resolve the concerns, so this is its earlier version: {why}."
    ));
    Ok(Ending::Done)
}
