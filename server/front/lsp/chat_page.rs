//! A conversation as a Markdown file, for an editor with no plugin. The thread stands above a marker
//! line, and the user writes below it.
//!
//! Invariant: text that is not Rein's own is quoted or indented, so it can forge no heading and no marker.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use crate::front::results::{self, time_label};
use crate::run::RunId;
use crate::session::thread::{Entry, steps_title};
use crate::text::{as_inert_quote, printable};

pub const NAME: &str = "chat.md";

const MARKER: &str = "<!-- Write below, then pick the code action \"Send\".";

/// The page of one session, which the server keeps up to date by editing the editor's buffer.
pub struct ChatPage {
    pub path: PathBuf,
    /// The thread that the editor was last sent and when, until its buffer shows that.
    pub in_flight: Option<(String, Instant)>,
    /// A message that has been sent, and is still to be taken out of the page.
    pub sent_draft: Option<String>,
    /// A message that no turn has taken, and is to go back into the page.
    pub returned_draft: Option<String>,
}

impl ChatPage {
    pub fn new(path: PathBuf) -> Self {
        Self { path, in_flight: None, sent_draft: None, returned_draft: None }
    }
}

/// A page's text, split after its marker line.
pub struct Parts<'a> {
    pub thread: &'a str,
    pub draft: &'a str,
    pub run: Option<RunId>,
}

pub fn parse(text: &str) -> Option<Parts<'_>> {
    let start = text.find(&format!("\n{MARKER}"))? + 1;
    let line = text[start..].split_inclusive('\n').next()?;
    let run = line
        .trim_end()
        .trim_end_matches("-->")
        .split_once("Run ")
        .and_then(|it| RunId::parse(it.1.trim()));
    let (thread, draft) = text.split_at(start + line.len());
    Some(Parts { thread, draft, run })
}

pub fn blank() -> String {
    format!(
        "# Rein\n\nAsk a question, or say what to change. `@` names a file or a symbol, and `/` a prompt.\n\n{MARKER} -->\n\n"
    )
}

/// The page down to its marker line. `activity` is the step that the run is at.
pub fn render(run: &RunId, entries: &[Arc<Entry>], activity: Option<&str>) -> String {
    let mut blocks = vec!["# Rein\n".to_owned()];
    for entry in entries {
        blocks.extend(match &**entry {
            Entry::User(said) => {
                let time =
                    said.at.map_or("waiting for the model's next step".to_owned(), time_label);
                let attachments = said.attachments.iter().map(|it| format!("\n\n({it})"));
                let text =
                    said.text.clone() + &String::from_iter(attachments).replace(")\n\n(", ", ");
                vec![format!("## You, {time}\n"), as_inert_quote(&text)]
            }
            Entry::Model { text, .. } => vec!["## The model\n".to_owned(), as_inert_quote(text)],
            Entry::Steps(steps) => vec![format!("*{}*\n", steps_title(steps))],
            Entry::Notice { text, .. } => vec![indented(std::slice::from_ref(text))],
            Entry::Result(card) => {
                let heading = card
                    .state_word()
                    .map_or("## Result\n".to_owned(), |it| format!("## Proposal, {it}\n"));
                let mut lines = results::evidence_lines(&card.evidence);
                lines.extend(
                    card.files.iter().map(|it| format!("  {} ({})", it.path.display(), it.size())),
                );
                vec![heading, indented(&lines)]
            }
        });
    }
    blocks.extend(activity.map(|it| indented(&[format!("Working: {it}")])));
    format!("{}\n{MARKER} Run {run} -->\n", blocks.join("\n"))
}

/// As a code block.
fn indented(lines: &[String]) -> String {
    printable(&lines.join("\n")).split(['\n', '\r']).map(|line| format!("    {line}\n")).collect()
}

#[test]
fn a_damaged_page_loses_none_of_its_text() {
    let sample = blank() + "Fix @\"größe b.py\":3 and @Cart::total.";
    crate::fuzz::for_mutants(1000, &[&sample], |bytes, _| {
        let text = String::from_utf8_lossy(bytes);
        if let Some(Parts { thread, draft, .. }) = parse(&text) {
            assert_eq!([thread, draft].concat(), text);
            assert!(crate::text::mentions(draft).all(|it| it.len() <= draft.len()));
        }
    });
}
