//! The mode without tool calls: Rein picks the failing symbol, and the model writes it again.
//!
//! Invariant: the new text reaches the view as a call to `write_file`, so the hooks, the guards,
//! the limits and the verdict are those of any other edit.

mod prompt;
mod reply;
mod subject;

use anyhow::Result;
use serde_json::json;

use super::briefing::{self, Brief, Problem};
use super::budget::Exhausted;
use super::job::Job;
use super::steps::{Agent, Ending};
use crate::model::{Finish, Message, ToolCall};
use crate::text::count;
use prompt::Body;
use subject::Subject;

/// A small model that has not found it by then does not find it later.
const MAX_FRUITLESS_TRIES: u32 = 4;

pub fn take(agent: &mut Agent, job: &mut Job, brief: &Brief) -> Result<Ending> {
    let start = job.view.clone();
    let mut problem = brief.problem.clone();
    let mut fruitless = 0;
    for step in 1..=job.shared.budget.max_steps {
        let places = briefing::places(job, &brief.task, &problem);
        let mut subjects = subject::candidates(&job.view, &places, brief)?;
        if subjects.is_empty() {
            let why =
                "without tools, the model needs a place to work on; name a file, or select code";
            return Ok(Ending::Stopped(why.to_owned()));
        }
        // Each symbol gets both ways of asking before the next has its turn.
        let subject = subjects.swap_remove(fruitless as usize / 2 % subjects.len());
        let body = if fruitless % 2 == 0 { Body::Shown } else { Body::Withheld };
        let text = prompt::write(job, &agent.window, brief, &problem, &subject, body)?;
        let reply = match agent.request(job, prompt::SYSTEM, &[Message::User { text }], step) {
            Ok(reply) => reply,
            Err(error) => return error.downcast().map(|Exhausted(why)| Ending::Stopped(why)),
        };
        if reply.finish == Finish::Refused {
            return Ok(Ending::Stopped("the model refused to go on".to_owned()));
        }

        let before = job.view.clone();
        let mut has_advanced = false;
        if splice(agent, job, &subject, &reply.turn.text, reply.finish)? {
            let Some(objection) = agent.finish(job, "")? else { return Ok(Ending::Done) };
            let view = job.view.clone();
            let (targets, _) = job.verifier()?.remaining(&view)?;
            has_advanced = targets.len() < problem.targets.len();
            // A second rewrite of a wrong rewrite drifts from what the author meant.
            let is_astray =
                !has_advanced && (fruitless > 0 || before.fingerprint() != start.fingerprint());
            if is_astray {
                job.view = before;
            } else {
                problem = Problem { targets, report: objection, hints: Vec::new() };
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
    Ok(Ending::Stopped(job.shared.budget.out_of_steps()))
}

/// Whether the reply held new code, and the hooks and guards let it in.
fn splice(
    agent: &mut Agent,
    job: &mut Job,
    subject: &Subject,
    reply: &str,
    finish: Finish,
) -> Result<bool> {
    let Some(content) = reply::spliced(subject, reply, finish) else {
        job.reporter().status(format!("The reply holds no usable version of {}", subject.title));
        return Ok(false);
    };
    let before = job.view.fingerprint();
    let arguments =
        json!({ "path": subject.path.to_string_lossy(), "content": content }).to_string();
    agent.call_tools(
        job,
        &[ToolCall { id: "rewrite".into(), name: "write_file".into(), arguments }],
    )?;
    Ok(job.view.fingerprint() != before)
}
