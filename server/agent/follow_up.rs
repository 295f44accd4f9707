//! Tells a conversation that has begun what the user says next.

use anyhow::Result;

use super::run::Run;
use super::window::{Share, Window, section};
use super::{attachments, first_request};
use crate::context;
use crate::journal::Record;
use crate::run::{Task, UserMessage};

/// Passes on the messages that the turn began with.
pub fn tell_opening(run: &mut Run, window: &Window) -> Result<()> {
    let messages = std::mem::take(&mut run.assignment.unread);
    messages.into_iter().try_for_each(|message| tell(run, window, message, ""))
}

/// Passes on what the user has typed since the last step. Returns whether there was anything.
pub fn tell_interjections(run: &mut Run, window: &Window, is_at_finish: bool) -> Result<bool> {
    let messages = match run.recorder.is_replay() {
        _ if !run.role.ends_the_run() || !run.recorder.is_main() => Vec::new(),
        true => run.recorder.recorded_interjections(is_at_finish),
        false => run.reporter.take_messages(),
    };
    for message in &messages {
        run.recorder.append(Record::Interjected { message: message.clone(), is_at_finish })?;
        run.assignment.add_message(message);
        run.assignment.follow_ups.push(message.text.clone());
        run.checks
            .verifier
            .iter_mut()
            .for_each(|it| it.add_requests(std::slice::from_ref(&message.text)));
        // The new words may ask for what was a flag.
        run.checks.checked.clear();
        tell(run, window, message.clone(), "While you were working, the user added: ")?;
    }
    Ok(!messages.is_empty())
}

fn tell(run: &mut Run, window: &Window, message: UserMessage, lead: &str) -> Result<()> {
    let is_fix = matches!(message.task, Some(Task::Fix { .. }));
    let (words, places) = match is_fix {
        true => (run.assignment.text.clone(), first_request::places(run, &run.assignment.problem)),
        false => (
            message.attachments.prompt.clone().unwrap_or(message.text.clone()),
            attachments::places(run, &message.text, &message.attachments),
        ),
    };
    let mut text = format!("{lead}{words}\n\n");
    if is_fix {
        run.conversation.latest_failure =
            crate::text::without_repeats(&run.assignment.problem.report);
        text +=
            &section("The problem", &window.clip(Share::Failure, &run.conversation.latest_failure));
    }
    text += &attachments::describe(run, window, &message.attachments, &places)?;
    if !places.is_empty() {
        let snippets = context::around(&run.view, &places, window.share(Share::Code) / 2)?;
        text += &section("Code", &context::render(&snippets));
    }
    let found =
        run.conversation.instructions.gather(&run.view, places.iter().map(|it| it.path.as_path()));
    text += &window.clip(Share::Instructions, &found);
    if !is_fix && lead.is_empty() {
        text += first_request::MAY_ANSWER;
    }
    run.conversation.tell_as_user(text.trim_end());
    run.conversation.attach(message.attachments.images);
    Ok(())
}
