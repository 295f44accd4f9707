//! The loop: ask the model, run its tools, and let the checks answer when it says that it is done.

use anyhow::{Result, ensure};

use super::client::{Client, Ending};
use super::conversation::Conversation;
use super::role::Role;
use super::run::Run;
use super::watchdog::{Alert, Watchdog};
use super::{checking, declining, first_request, follow_up, rewrite, sub_agent};
use crate::config::Mode;
use crate::model::{Finish, NoTools, Reply, Turn};
use crate::tools;

const CUT_OFF: &str = include_str!("prompts/cut_off.md");
const LOST_CHANGES: &str = include_str!("prompts/lost_changes.md");
const UNREADABLE_CALL: &str = include_str!("prompts/unreadable_call.md");

/// Lets the run's model work until it is done or is stopped. A model that turns out to have no
/// tool calls starts again in rewrite mode.
pub fn run_model(run: &mut Run) -> Result<Ending> {
    let model = run.model()?;
    let mode = *run.mode.get_or_insert_with(|| run.config.settings.mode_of(model.name()));
    run.model = Some(model);
    let explore = (run.role != Role::SubAgent).then(|| sub_agent::tool(run, run_model));
    let ending = Client::new(run, explore).and_then(|mut client| match (mode, run.role) {
        (Mode::Rewrite, Role::Editor) if !run.is_asked_a_question() => {
            rewrite::rewrite_loop(run, &client)
        }
        _ => tool_loop(run, &mut client),
    });
    match ending.as_ref().err().and_then(|error| error.downcast_ref::<NoTools>()) {
        Some(cause) if mode == Mode::Auto => {
            run.reporter
                .advise(format!("Continuing without tools (`mode = \"rewrite\"`): {cause}"));
            (run.mode, run.conversation) = (Some(Mode::Rewrite), Conversation::default());
            run_model(run)
        }
        _ => ending,
    }
}

fn tool_loop(run: &mut Run, client: &mut Client) -> Result<Ending> {
    if !run.conversation.has_begun() {
        run.conversation = first_request::write(run, &client.window)?;
        run.assignment.unread.clear();
    }
    follow_up::tell_opening(run, &client.window)?;
    let mut watchdog = Watchdog::new(&run.config.settings, &run.view);
    let (mut step, mut paid_steps) = (0, std::mem::take(&mut run.checks.carried_steps));
    while paid_steps < run.budget.max_steps {
        step += 1;
        follow_up::tell_interjections(run, &client.window, false)?;
        if run.role.ends_the_run() && run.recorder.is_main() {
            run.save_checkpoint()?;
        }
        crate::context::report_progress(&run.config.root, &run.reporter);
        let reply = match client.ask(run, step) {
            Ok(reply) => reply,
            Err(error) => return Ending::at_limit(error),
        };
        // A reply that a resumed run takes from its journal is free.
        paid_steps += u32::from(reply.usage.requests > 0);
        if run.conversation.is_fresh() {
            watchdog.forget_calls();
        }
        let (finish, turn) = match reply.finish {
            Finish::Final => match take_round(run, client, &mut watchdog, reply)? {
                Round::Finished(turn) => (Finish::Final, turn),
                Round::Returned => continue,
                Round::Stopped(why) => return Ok(Ending::Stopped(why)),
            },
            finish => (finish, reply.turn),
        };
        let alert = match finish {
            Finish::Refused => return Ok(Ending::refused(&turn.text)),
            Finish::CutOff => {
                run.conversation.record(turn, Vec::new());
                run.conversation.tell(CUT_OFF);
                watchdog.after_lost_reply("were cut off at the output limit (`max_output_tokens`)")
            }
            Finish::Complete
                if turn.calls.is_empty() && tools::before_call_markup(&turn.text).is_some() =>
            {
                run.conversation.record(turn, Vec::new());
                run.conversation.tell(UNREADABLE_CALL);
                watchdog.after_lost_reply("held a tool call that Rein cannot read; turn on tool calls in the model's server")
            }
            Finish::Complete | Finish::Final if turn.calls.is_empty() => {
                if step == 1 && has_written_code_as_text(run, &turn) {
                    let name = run.model()?.name().to_owned();
                    let message = format!("{name} wrote code as text, and called no tool");
                    return Err(NoTools { message }.into());
                }
                let (words, is_editor) = (turn.text.trim().to_owned(), run.role == Role::Editor);
                let declined = declining::marked(&words).filter(|_| is_editor);
                run.conversation.record(turn, Vec::new());
                if is_editor {
                    run.conversation.add_account(&words);
                }
                if is_editor && follow_up::tell_interjections(run, &client.window, true)? {
                    continue;
                }
                if let Some(words) = declined {
                    return Ok(Ending::Declined(words));
                }
                let Some(objection) = checking::try_to_finish(run, &words)? else {
                    return Ok(Ending::Done);
                };
                // A model that has made an edit hears first what the checks say of it.
                let is_considered =
                    run.view.proposal().is_empty() || watchdog.has_finished_on(&run.view);
                if is_editor && is_considered && declining::reads_so(&words) {
                    return Ok(Ending::Declined(words));
                }
                run.conversation.tell_failure(&client.window, &objection);
                watchdog.after_objection(&run.view)
            }
            Finish::Complete | Finish::Final => call_tools(run, client, &mut watchdog, turn)?.0,
        };
        match alert {
            Some(Alert::Warn(warning)) => run.conversation.tell(&warning),
            Some(Alert::Stop(why)) => return Ok(Ending::Stopped(why)),
            Some(Alert::Idle) => return Ok(Ending::Idle),
            None => {}
        }
    }
    Ok(Ending::Stopped(run.budget.out_of_steps()))
}

/// What comes of another agent's round of work.
enum Round {
    /// Its changes are in the view, and this turn has its closing words.
    Finished(Turn),
    /// Not all of its changes could be taken, and it is to hear why.
    Returned,
    Stopped(String),
}

fn take_round(
    run: &mut Run,
    client: &Client,
    watchdog: &mut Watchdog,
    reply: Reply,
) -> Result<Round> {
    let Reply { mut turn, fault, usage, mut lost_changes, .. } = reply;
    lost_changes.retain(|it| !run.checks.notes.contains(it));
    run.checks.notes.extend(lost_changes.clone());
    let mut is_whole = lost_changes.is_empty();
    let closing = if turn.calls.is_empty() {
        turn
    } else {
        let text = std::mem::take(&mut turn.text);
        let (alert, have_succeeded) = call_tools(run, client, watchdog, turn)?;
        if let Some(Alert::Stop(why)) = alert {
            return Ok(Round::Stopped(why));
        }
        is_whole &= have_succeeded;
        Turn { text, ..Turn::default() }
    };
    Ok(match fault {
        // A resumed run has taken this round from its journal, and the fault may have passed.
        Some(_) if usage.requests == 0 => Round::Returned,
        Some(why) => {
            // A turn that has changed nothing leaves the pending proposal its verdict.
            ensure!(!run.is_only_talking(), why);
            Round::Stopped(why)
        }
        None if is_whole => Round::Finished(closing),
        None => {
            run.conversation.record(closing, Vec::new());
            if !lost_changes.is_empty() {
                let lost = lost_changes.join("\n");
                run.conversation.tell_as_user(&format!("{lost}\n{LOST_CHANGES}"));
            }
            Round::Returned
        }
    })
}

/// Also returns whether every call succeeded.
fn call_tools(
    run: &mut Run,
    client: &Client,
    watchdog: &mut Watchdog,
    turn: Turn,
) -> Result<(Option<Alert>, bool)> {
    let before = run.view.fingerprint();
    let results = client.call_tools(run, &turn.calls)?;
    if run.view.fingerprint() != before {
        run.conversation.accounts.clear();
    }
    let alert = watchdog.after_calls(&run.view, &turn.calls, &results);
    let have_succeeded = results.iter().all(|it| !it.is_error);
    run.conversation.record(turn, results);
    run.conversation.tell_new_instructions(&client.window, &run.view);
    Ok((alert, have_succeeded))
}

fn has_written_code_as_text(run: &Run, turn: &Turn) -> bool {
    let is_untouched = run.is_quick_fix() || run.view.proposal().is_empty();
    run.mode == Some(Mode::Auto)
        && run.role == Role::Editor
        && is_untouched
        && !run.is_only_talking()
        && turn.text.contains("```")
}
