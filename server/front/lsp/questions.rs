//! Puts a question to the user, by the best means that the editor has.

use anyhow::{Result, ensure};
use ls_types::MessageType;
use serde_json::json;
use tokio::sync::oneshot;

use super::client::Client;
use super::presenter::Presenter;
use super::view::OpenQuestion;
use super::{pages, show};
use crate::run::{Answer, Cancelled, Question, Reporter};

/// Blocks until the user answers, or until `reporter` is cancelled.
pub fn ask(presenter: &Presenter, reporter: &Reporter, question: &Question) -> Answer {
    let client = presenter.client;
    match question {
        Question::Approve { text } => {
            let answer = choose(presenter, reporter, text, &["Yes".into(), "No".into()]);
            if answer.is_some_and(|it| it.eq_ignore_ascii_case("yes")) {
                Answer::Yes
            } else {
                Answer::No
            }
        }
        Question::Choose { text, options } => {
            let answer = match client.capabilities().options.input {
                true => input(client, reporter, text, options),
                false => choose(presenter, reporter, text, options),
            };
            answer.map_or(Answer::No, Answer::Text)
        }
        Question::Plan { text } => match review_plan(presenter, reporter, text) {
            Some(answer) if answer.eq_ignore_ascii_case("yes") => Answer::Yes,
            Some(answer) if !answer.eq_ignore_ascii_case("no") => Answer::Text(answer),
            _ => Answer::No,
        },
    }
}

/// A plan is too long for a message, so it is shown as an answer is.
fn review_plan(presenter: &Presenter, reporter: &Reporter, plan: &str) -> Option<String> {
    const QUESTION: &str = "Go ahead with this plan?";
    const CHANGE: &str = "Change it…";
    let (client, capabilities) = (presenter.client, presenter.client.capabilities());
    let mut options = vec!["Yes".to_owned(), "No".to_owned()];
    if !capabilities.message_requests {
        return choose_on_page(presenter, reporter, &format!("{QUESTION}\n\n{plan}"), &options);
    }
    reporter.wait(client.pause_in_typing()).ok()?;
    client.report_fault(presenter.update(|view| show::text(view, plan)));
    options.extend(capabilities.options.input.then(|| CHANGE.to_owned()));
    match choose(presenter, reporter, QUESTION, &options)? {
        answer if answer == CHANGE => input(client, reporter, "What should be different?", &[]),
        answer => Some(answer),
    }
}

pub fn instruction(client: &Client, prompt: &str) -> Result<String> {
    ensure!(
        client.capabilities().options.input,
        "give the instruction as the command's argument, or in a comment that starts with `rein:`"
    );
    Ok(input(client, &Reporter::default(), prompt, &[]).ok_or(Cancelled)?)
}

fn input(client: &Client, reporter: &Reporter, prompt: &str, options: &[String]) -> Option<String> {
    let reply =
        client.connection.request("rein/input", json!({"prompt": prompt, "options": options}));
    let answer = reporter.wait(reply).ok()?.ok()?.ok()?;
    answer.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

fn choose(
    presenter: &Presenter,
    reporter: &Reporter,
    text: &str,
    options: &[String],
) -> Option<String> {
    let client = presenter.client;
    if client.capabilities().message_requests && !options.is_empty() {
        let actions: Vec<_> = options.iter().map(|title| json!({"title": title})).collect();
        let message = format!("Rein: {text}");
        let params = json!({"type": MessageType::INFO, "message": message, "actions": actions});
        let reply = client.connection.request("window/showMessageRequest", params);
        if let Ok(action) = reporter.wait(reply).ok()?.ok()? {
            return action["title"].as_str().map(str::to_owned);
        }
    }
    choose_on_page(presenter, reporter, text, options)
}

/// For an editor with no buttons. The answers are code actions.
fn choose_on_page(
    presenter: &Presenter,
    reporter: &Reporter,
    text: &str,
    options: &[String],
) -> Option<String> {
    let how = match options {
        [] => "Answer with the command rein.answer \"TEXT\".".to_owned(),
        _ => format!("Answer with a code action: {}.", options.join(", ")),
    };
    let page = pages::commented(&["Rein asks:", "", text, "", &how].map(str::to_owned));
    let (reply, answer) = oneshot::channel();
    let (client, text, options) = (presenter.client, text.to_owned(), options.to_vec());
    let origin = presenter.update(|view| {
        view.question = Some(OpenQuestion { text, options, reply });
        view.request.origin.clone()
    });
    let answer = reporter.wait(client.pause_in_typing()).and_then(|()| {
        client.report_fault(client.open_page("question.diff", &page, origin.clone()).map(drop));
        reporter.wait(answer)
    });
    presenter.update(|view| view.question.take_if(|question| question.reply.is_closed()));
    if let Some(origin) = origin.filter(|_| client.page_in_front().is_some()) {
        client.focus(&origin);
    }
    answer.ok()?.ok()
}
