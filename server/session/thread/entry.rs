//! What a conversation is shown as.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::run::{Evidence, Hunk, Outcome, file_hunks};
use crate::session::lifecycle::State;
use crate::text::count;

#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    User(Said),
    /// Markdown that nobody has checked.
    Model {
        name: String,
        text: String,
    },
    /// Tool calls and checks, which a front end folds away.
    Steps(Vec<Step>),
    Notice {
        text: String,
        is_error: bool,
    },
    Result(Box<Card>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Said {
    /// `None` while the message waits for the model's next step.
    pub at: Option<Timestamp>,
    pub text: String,
    /// What came with it, such as `src/a.rs:3` and `shot.png`.
    pub attachments: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    #[serde(skip)]
    pub kind: &'static str,
    pub title: String,
    pub output: String,
    pub failed: bool,
}

/// How a turn ended, unless that was with words alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Card {
    pub turn: usize,
    /// `None` where it proposes nothing, or a later proposal has taken its place.
    pub state: Option<State>,
    /// It is of the session's latest turn, which commands act on.
    pub is_current: bool,
    pub evidence: Evidence,
    pub files: Vec<ChangedFile>,
    /// The model's closing words, where they are not in this turn's part of the thread.
    pub earlier_words: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ChangedFile {
    pub path: PathBuf,
    pub is_new: bool,
    pub is_deleted: bool,
    pub hunks: Vec<Hunk>,
}

impl ChangedFile {
    pub fn all_of(outcome: &Outcome) -> Vec<Self> {
        let changes = outcome.proposal.changes.iter();
        changes
            .map(|it| Self {
                path: it.path.clone(),
                is_new: it.before.is_none(),
                is_deleted: it.after.is_none(),
                hunks: file_hunks(it),
            })
            .collect()
    }

    /// Such as "+3 −1", or "new, +20".
    pub fn size(&self) -> String {
        let added: usize = self.hunks.iter().map(|it| it.lines.len()).sum();
        let removed: usize = self.hunks.iter().map(|it| it.removed_lines).sum();
        match self {
            Self { is_new: true, .. } => format!("new, +{added}"),
            Self { is_deleted: true, .. } => "deleted".to_owned(),
            _ => format!("+{added} −{removed}"),
        }
    }
}

impl Card {
    /// What has become of the proposal, for people.
    pub fn state_word(&self) -> Option<&'static str> {
        Some(match self.state {
            _ if self.files.is_empty() => return None,
            Some(State::Pending | State::Checking) => "to review",
            Some(State::Applied) => "applied",
            Some(State::PartlyApplied) => "partly applied",
            Some(State::Undone) => "undone",
            Some(State::Discarded) => "discarded",
            None if self.is_current => "unfinished",
            None => "superseded",
        })
    }
}

/// Such as "3 reads, 2 edits, 2 checks (1 failed)".
pub fn steps_title(steps: &[Step]) -> String {
    let number = |kind: &str| steps.iter().filter(|step| step.kind == kind).count();
    let kinds = ["read", "edit", "command", "tool call", "check"].into_iter();
    let counts = Vec::from_iter(kinds.filter(|it| number(it) > 0).map(|it| count(number(it), it)));
    let title = if counts.is_empty() { count(steps.len(), "step") } else { counts.join(", ") };
    // A check may fail as it did before the change. That is for the verdict to weigh.
    match steps.iter().filter(|step| step.failed && step.kind != "check").count() {
        0 => title,
        failed => format!("{title} ({failed} failed)"),
    }
}
