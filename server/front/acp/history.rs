//! Tells a client all of a session that it loads.

use anyhow::Result;
use serde_json::json;

use super::client::{Channel, code_block};
use super::{progress, review};
use crate::acp::text_block;
use crate::front::results::evidence_lines;
use crate::session::Session;
use crate::session::thread::{Entry, Step, Thread};

pub fn replay(channel: &Channel, session: &Session) -> Result<()> {
    let status = session.status();
    for entry in Thread::open(session.id())?.entries(&status, "")? {
        match &*entry {
            Entry::User(said) => {
                channel.update("user_message_chunk", json!({"content": text_block(&said.text)}))
            }
            Entry::Model { text, .. } => channel.stream(&format!("{text}\n\n")),
            Entry::Notice { text, .. } => channel.say(&code_block(text)),
            Entry::Steps(steps) => {
                for Step { kind, title, output, failed } in steps {
                    let kind = match *kind {
                        "read" => "read",
                        "command" | "check" => "execute",
                        _ => "other",
                    };
                    progress::step(channel, kind, title, !failed, output);
                }
            }
            Entry::Result(card) => {
                match status.outcome.as_ref().filter(|_| card.is_current && status.is_pending()) {
                    Some(outcome) => {
                        review::show(channel, session.root(), outcome);
                        channel.say(review::STILL_PENDING);
                    }
                    None => {
                        let mut lines = evidence_lines(&card.evidence);
                        lines.extend(
                            card.files
                                .iter()
                                .map(|it| format!("  {} ({})", it.path.display(), it.size())),
                        );
                        lines.extend(card.state_word().map(|it| format!("This proposal is {it}.")));
                        channel.say(&code_block(&lines.join("\n")));
                    }
                }
            }
        }
    }
    Ok(())
}
