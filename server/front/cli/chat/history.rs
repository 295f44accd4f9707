//! Prints the earlier turns of a conversation that is taken up again.

use anstyle::Style;
use anyhow::Result;

use super::commands::show;
use crate::front::cli::report::{self, BOLD, DIM, WARNING};
use crate::front::cli::streaming::MARGIN;
use crate::session::Session;
use crate::session::thread::{Entry, Thread, steps_title};

const MAX_ENTRIES: usize = 40;

pub fn print(session: &Session) -> Result<()> {
    let status = session.status();
    let entries = Thread::open(session.id())?.entries(&status, "")?;
    let skipped = entries.len().saturating_sub(MAX_ENTRIES);
    if skipped > 0 {
        report::styled(DIM, &format!("To see the earlier messages: rein show {}", session.id()));
    }
    for entry in &entries[skipped..] {
        match &**entry {
            Entry::User(said) => report::styled(BOLD, &format!("> {}", said.text)),
            Entry::Model { text, .. } => {
                text.lines().for_each(|it| report::styled(Style::new(), &format!("{MARGIN}{it}")))
            }
            Entry::Steps(steps) => report::styled(DIM, &steps_title(steps)),
            Entry::Notice { text, .. } => report::styled(WARNING, text),
            Entry::Result(card) if card.is_current && status.is_pending() => show(&status, true),
            Entry::Result(card) => {
                let state = card.state_word().map(|it| format!(" ({it})")).unwrap_or_default();
                report::styled(
                    report::verdict_style(card.evidence.verdict),
                    &format!("{}{state}", card.evidence),
                );
            }
        }
    }
    Ok(())
}
