//! The mode without tool calls: Rein picks the failing symbol, and the model writes it again.
//!
//! Invariant: the new text reaches the view as a call to `write_file`, so the hooks, the guards,
//! the limits and the verdict are those of any other edit.

mod prompt;
mod reply;
mod subject;

use anyhow::Result;
use serde_json::json;

use super::assignment::Problem;
use super::client::{Client, Ending};
use super::run::Run;
use super::{checking, first_request};
use crate::model::{Finish, Message, ToolCall};
use crate::text::count;
use prompt::Body;
use subject::Subject;

/// A small model that has not found it by then does not find it later.
const MAX_FRUITLESS_TRIES: u32 = 4;

pub fn rewrite_loop(run: &mut Run, client: &Client) -> Result<Ending> {
    let start = run.view.clone();
    let mut problem = run.assignment.problem.clone();
    let mut fruitless = 0;
    for step in 1..=run.budget.max_steps {
        let mut places = first_request::places(run, &problem);
        if places.is_empty() {
            places.extend(run.assignment.attachments.place.clone());
        }
        let mut subjects = subject::candidates(&run.view, &places, &run.assignment)?;
        if subjects.is_empty() {
            let why = "a model without tools must be told which code to edit; name a file, or select code";
            return Ok(Ending::Stopped(why.to_owned()));
        }
        // Each symbol gets both ways of asking before the next has its turn.
        let subject = subjects.swap_remove(fruitless as usize / 2 % subjects.len());
        let body = if fruitless % 2 == 0 { Body::Shown } else { Body::Withheld };
        let text = prompt::write(run, &client.window, &problem, &subject, body)?;
        let reply = match client.request(run, prompt::SYSTEM, &[Message::user(text)], step) {
            Ok(reply) => reply,
            Err(error) => return Ending::at_limit(error),
        };
        if reply.finish == Finish::Refused {
            return Ok(Ending::refused(&reply.turn.text));
        }

        let before = run.view.clone();
        let mut has_advanced = false;
        if splice(run, client, &subject, &reply.turn.text, reply.finish)? {
            let Some(objection) = checking::try_to_finish(run, "")? else {
                return Ok(Ending::Done);
            };
            let (targets, _) = run.checks.verifier()?.remaining(&run.view)?;
            has_advanced = targets.len() < problem.targets.len();
            // A second rewrite of a wrong rewrite drifts from what the author meant.
            let has_drifted =
                !has_advanced && (fruitless > 0 || before.fingerprint() != start.fingerprint());
            if has_drifted {
                run.view = before;
            } else {
                problem = Problem { targets, report: objection, ..Problem::default() };
            }
        }
        fruitless = if has_advanced { 0 } else { fruitless + 1 };
        if fruitless == MAX_FRUITLESS_TRIES {
            let tries = count(MAX_FRUITLESS_TRIES as usize, "rewrite");
            return Ok(Ending::Stopped(format!(
                "stopped after {tries} in a row that fixed nothing"
            )));
        }
    }
    Ok(Ending::Stopped(run.budget.out_of_steps()))
}

/// Whether the reply held new code, and the hooks and guards let it in.
fn splice(
    run: &mut Run,
    client: &Client,
    subject: &Subject,
    reply: &str,
    finish: Finish,
) -> Result<bool> {
    let Some(content) = reply::spliced(subject, reply, finish) else {
        run.reporter.status(format!("The reply contains no usable version of {}", subject.title));
        return Ok(false);
    };
    let before = run.view.fingerprint();
    let arguments =
        json!({ "path": subject.path.to_string_lossy(), "content": content }).to_string();
    client.call_tools(
        run,
        &[ToolCall { id: "rewrite".into(), name: "write_file".into(), arguments }],
    )?;
    Ok(run.view.fingerprint() != before)
}
