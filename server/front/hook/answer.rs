//! Answers one event of an agent's.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::agents::Agent;
use super::event::{Event, Moment};
use crate::config::find_root;
use crate::front::results::problem_line;
use crate::run::{Cancelled, Reporter, Verdict, catch_panic, runtime};
use crate::session::check::{Ending, Judged, Turn};
use crate::text::{count, printable};

const MAX_LISTED: usize = 5;

pub struct Reply {
    pub json: Value,
    /// What the user is told, which an agent that shows none of it may still log.
    pub news: Option<String>,
}

/// An agent lets its turn end when a hook times out, and says nothing, so Rein stops at `deadline`.
pub fn answer(
    agent: Agent,
    event: &Event,
    folder: &Path,
    deadline: Duration,
    reporter: &Reporter,
) -> Result<Reply> {
    let root = find_root(event.folder().map_or(folder, |it| it))?;
    let open = || Turn::open(event.conversation().map_or(&*root.to_string_lossy(), |it| it));
    let json = match event.moment() {
        Moment::Begins(prompt) => open()?.begin(&root, prompt).map(|()| agent.accept_prompt())?,
        Moment::Ends => return end(agent, open()?, &root, deadline, reporter),
        Moment::Other => json!({}),
    };
    Ok(Reply { json, news: None })
}

fn end(
    agent: Agent,
    mut turn: Turn,
    root: &Path,
    deadline: Duration,
    reporter: &Reporter,
) -> Result<Reply> {
    let limited = reporter.child();
    let timer = limited.clone();
    runtime().spawn(async move {
        tokio::time::sleep(deadline).await;
        timer.cancel();
    });
    let (news, is_verified) = match catch_panic(|| turn.end(root, &limited)) {
        Ok(Ending::Unchanged) => {
            let news = turn
                .caveats
                .first()
                .map(|_| printable(&format!("Rein: {}", turn.caveats.join(" "))));
            return Ok(Reply {
                json: news.as_ref().map_or(json!({}), |it| agent.tell_user(it)),
                news,
            });
        }
        Ok(Ending::Blocked(reason)) => return Ok(Reply { json: agent.block(&reason), news: None }),
        Ok(Ending::Judged(judged)) if judged.evidence.verdict == Verdict::Verified => {
            (summary(&format!("verified: {}", judged.evidence.headline()), &judged), true)
        }
        Ok(Ending::Judged(judged)) => {
            (summary(&format!("not verified: {}", judged.evidence.reason), &judged), false)
        }
        Ok(Ending::GivenUp(judged, blocks)) => {
            let (times, reason) = (count(blocks as usize, "time"), &judged.evidence.reason);
            (
                summary(
                    &format!("not verified, after the agent was sent back {times}: {reason}"),
                    &judged,
                ),
                false,
            )
        }
        Err(error) if error.is::<Cancelled>() => {
            reporter.ensure_running()?;
            let seconds = deadline.as_secs();
            (format!("not verified: the checks took over {seconds} s; run `rein check`"), false)
        }
        Err(error) => (format!("not verified: {error:#}"), false),
    };
    let caveats: String = turn.caveats.iter().map(|it| format!("\n  {it}")).collect();
    let news = printable(&format!("Rein: the change is {news}{caveats}"));
    let relayed =
        if agent.is_flat() && !is_verified { turn.words_to_pass_on(&news)? } else { None };
    Ok(Reply {
        json: relayed.map_or_else(|| agent.tell_user(&news), |it| agent.block(&it)),
        news: Some(news),
    })
}

fn summary(headline: &str, judged: &Judged) -> String {
    let problems = judged.problems.iter().take(MAX_LISTED);
    problems.fold(headline.to_owned(), |text, it| format!("{text}\n  {}", problem_line(it)))
}
