//! Puts a question to the user, by the best means that the editor has.

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::sync::oneshot;
use tower_lsp_server::ls_types::MessageType;

use super::{Server, pages};
use crate::run::{Answer, Cancelled, Question, Reporter, RunId};

/// A question that is answered with a code action.
pub struct Asked {
    pub text: String,
    pub options: Vec<String>,
    reply: oneshot::Sender<String>,
}

impl Asked {
    pub fn answer(self, answer: String) {
        _ = self.reply.send(answer);
    }
}

/// Blocks until the user answers, or until `reporter` is cancelled.
pub fn ask(
    server: &'static Server,
    id: &RunId,
    reporter: &Reporter,
    question: &Question,
) -> Answer {
    match question {
        Question::Approve { text } => {
            let answer = choose(server, id, reporter, text, &["Yes".into(), "No".into()]);
            if answer.is_some_and(|it| it.eq_ignore_ascii_case("yes")) {
                Answer::Yes
            } else {
                Answer::No
            }
        }
        Question::Choose { text, options } => {
            let answer = match server.capabilities().options.input {
                true => input(server, reporter, text, options),
                false => choose(server, id, reporter, text, options),
            };
            answer.map_or(Answer::No, Answer::Text)
        }
        Question::Plan { text } => match review_plan(server, id, reporter, text) {
            Some(answer) if answer.eq_ignore_ascii_case("yes") => Answer::Yes,
            Some(answer) if !answer.eq_ignore_ascii_case("no") => Answer::Text(answer),
            _ => Answer::No,
        },
    }
}

/// A plan is too long for a message, so it is shown as an answer is.
fn review_plan(
    server: &'static Server,
    id: &RunId,
    reporter: &Reporter,
    plan: &str,
) -> Option<String> {
    const QUESTION: &str = "Go ahead with this plan?";
    const CHANGE: &str = "Change it…";
    let client = server.capabilities();
    let mut options = vec!["Yes".to_owned(), "No".to_owned()];
    if !client.message_requests {
        return choose_on_page(server, id, reporter, &format!("{QUESTION}\n\n{plan}"), &options);
    }
    reporter.wait(server.pause_in_typing()).ok()?;
    server.report_fault(server.jobs.try_with(id, |job| job.show_text(plan)));
    options.extend(client.options.input.then(|| CHANGE.to_owned()));
    match choose(server, id, reporter, QUESTION, &options)? {
        answer if answer == CHANGE => input(server, reporter, "What should be different?", &[]),
        answer => Some(answer),
    }
}

pub fn instruction(server: &Server, prompt: &str) -> Result<String> {
    ensure!(
        server.capabilities().options.input,
        "give the instruction as the command's argument, or in a comment that starts with `rein:`"
    );
    Ok(input(server, &Reporter::default(), prompt, &[]).ok_or(Cancelled)?)
}

fn input(server: &Server, reporter: &Reporter, prompt: &str, options: &[String]) -> Option<String> {
    let reply = server.editor.request("rein/input", json!({"prompt": prompt, "options": options}));
    let answer = reporter.wait(reply).ok()?.ok()?.ok()?;
    answer.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

fn choose(
    server: &'static Server,
    id: &RunId,
    reporter: &Reporter,
    text: &str,
    options: &[String],
) -> Option<String> {
    if server.capabilities().message_requests && !options.is_empty() {
        let actions: Vec<_> = options.iter().map(|title| json!({"title": title})).collect();
        let message = format!("Rein: {text}");
        let params = json!({"type": MessageType::INFO, "message": message, "actions": actions});
        let reply = server.editor.request("window/showMessageRequest", params);
        if let Ok(action) = reporter.wait(reply).ok()?.ok()? {
            return action["title"].as_str().map(str::to_owned);
        }
    }
    choose_on_page(server, id, reporter, text, options)
}

/// For an editor with no buttons. The answers are code actions.
fn choose_on_page(
    server: &'static Server,
    id: &RunId,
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
    let origin = server.jobs.with(id, |job| {
        job.question = Some(Asked { text: text.to_owned(), options: options.to_vec(), reply });
        job.errand.origin.clone()
    })?;
    reporter.wait(server.pause_in_typing()).ok()?;
    server.report_fault(pages::open(server, "question.diff", &page, origin.clone()).map(drop));
    let answer = reporter.wait(answer);
    server.jobs.with(id, |job| job.question.take_if(|asked| asked.reply.is_closed()));
    if let Some(origin) = origin.filter(|_| pages::in_front(server).is_some()) {
        pages::focus(server, &origin);
    }
    answer.ok()?.ok()
}
