//! A session as the editor sees it: in words, and as the data of the custom messages.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ls_types::{MessageType, Uri};
use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;

use super::chat_page::ChatPage;
use super::client::Client;
use super::pages;
use super::progress::Progress;
use super::snapshot::Snapshot;
use super::workspace::Project;
use crate::front::results::{evidence_lines, time_label};
use crate::run::{Evidence, FileChange, Flag, Hunk, Outcome, RunId, Task, Verdict};
use crate::session::thread::{Entry, Thread};
use crate::session::{State, Status};
use crate::verdict::{Circumstance, Judgement};

/// The command that started a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Fix,
    FixAll,
    Do,
    Ask,
    Explain,
    Test,
    Document,
    Review,
}

/// What the user asked for, and from where.
#[derive(Clone)]
pub struct Request {
    pub kind: Kind,
    pub task: Task,
    pub project: Project,
    pub origin: Option<Uri>,
    /// Settings for this run alone.
    pub flags: Map<String, Value>,
}

pub struct View {
    pub client: &'static Client,
    pub id: RunId,
    pub request: Request,
    pub status: Status,
    /// The user started it here, or has been shown it. Only then does a command with no run mean it.
    pub is_offered: bool,
    /// The server has let go of it while it was pending.
    pub is_dropped: bool,
    pub is_observation_due: bool,
    /// Lets a timer or a waiting preview see that it has been overtaken.
    pub state_changes: u64,
    pub log: Vec<String>,
    /// The pages that show the pending proposal. Only these offer Apply.
    pub pages: Vec<PathBuf>,
    /// The verdict and the number of concerns on the latest page.
    pub shown: Option<(String, usize)>,
    pub question: Option<OpenQuestion>,
    /// Of the turn, and of the apply.
    pub progress: [Option<Progress>; 2],
    /// The texts that a review's line numbers refer to.
    pub reviewed: Option<Snapshot>,
    /// How the review's findings were shown.
    pub review: Option<Circumstance>,
    pub thread: ThreadState,
    pub chat_page: Option<ChatPage>,
}

/// A button's title, and the command that it runs.
pub type Action = (&'static str, &'static str);

#[derive(Default)]
pub struct ThreadState {
    pub source: Option<Thread>,
    /// What the client has of it, if it follows it through `rein/thread`.
    pub told: Option<Vec<(Arc<Entry>, Vec<Action>)>>,
    /// The part of the model's reply that has come so far.
    pub streamed: String,
    pub is_due: bool,
}

/// A question that is answered with a code action.
pub struct OpenQuestion {
    pub text: String,
    pub options: Vec<String>,
    pub reply: oneshot::Sender<String>,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Info {
    run: RunId,
    title: String,
    /// When its latest turn began.
    pub updated: jiff::Timestamp,
    time: String,
    word: Option<String>,
    state: &'static str,
    proposal_state: Option<State>,
    working: bool,
    status: String,
    evidence: Option<Evidence>,
    summary: Vec<String>,
    answer: Option<String>,
    remarks: Vec<Value>,
    files: Vec<Uri>,
    is_quick_fix: bool,
    can_revise: bool,
    can_allow: bool,
}

impl View {
    pub fn new(client: &'static Client, id: &RunId, request: Request, status: Status) -> Self {
        let turn = status.is_working.then(|| Progress::begin(client, id, &status.title)).flatten();
        Self {
            client,
            id: id.clone(),
            request,
            status,
            is_offered: false,
            is_dropped: false,
            is_observation_due: false,
            state_changes: 0,
            log: Vec::new(),
            pages: Vec::new(),
            shown: None,
            question: None,
            progress: [turn, None],
            reviewed: None,
            review: None,
            thread: ThreadState::default(),
            chat_page: None,
        }
    }

    pub fn title(&self) -> String {
        self.status.title.clone()
    }

    pub fn outcome(&self) -> Option<Outcome> {
        let outcome = self.status.outcome.clone()?;
        let Some(review) = self.review.clone() else { return Some(outcome) };
        let evidence = Judgement::recorded(outcome.evidence).with(review).evidence();
        Some(Outcome { evidence, ..outcome })
    }

    pub fn changes(&self) -> impl Iterator<Item = &FileChange> {
        self.status.outcome.iter().flat_map(|outcome| &outcome.proposal.changes)
    }

    pub fn touches(&self, absolute_path: &Path) -> bool {
        let path = absolute_path.strip_prefix(&self.request.project.root);
        path.is_ok_and(|path| self.changes().any(|change| change.path == path))
    }

    pub fn can_allow(&self) -> bool {
        let has_flags = self.status.outcome.iter().any(|it| it.with_flags_allowed.is_some());
        has_flags && self.status.is_pending() && !self.status.is_working
    }

    pub fn is_page_in_front(&self) -> bool {
        self.client.page_in_front().is_some_and(|page| self.pages.contains(&page))
    }

    pub fn info(&self) -> Info {
        let (status, outcome) = (&self.status, self.outcome());
        let step = self.log.last().filter(|_| outcome.is_none() || status.is_applying);
        let verdict = |it: &Outcome| {
            if it.is_answer() { it.evidence.reason.clone() } else { it.evidence.to_string() }
        };
        let line = step.cloned().or(outcome.as_ref().map(verdict));
        Info {
            run: self.id.clone(),
            title: self.title(),
            updated: status.turn_started,
            time: time_label(status.turn_started),
            word: outcome.as_ref().map(Outcome::word),
            state: match status.state.filter(|_| !self.is_dropped) {
                _ if status.is_applying => "applying",
                Some(State::Checking) => "running",
                Some(State::Pending) => "pending",
                Some(State::Applied) => "applied",
                Some(State::PartlyApplied) => "partly_applied",
                Some(State::Discarded) => "discarded",
                Some(State::Undone) | None => "done",
            },
            proposal_state: status.state,
            working: status.is_working,
            status: line.unwrap_or_else(|| "Starting".to_owned()),
            answer: outcome.as_ref().and_then(|it| it.answer.clone()),
            summary: outcome.as_ref().map(summary).unwrap_or_default(),
            remarks: outcome.iter().flat_map(|it| self.remarks(&it.evidence)).collect(),
            files: self
                .changes()
                .map(|it| self.client.uri(&self.request.project, &it.path))
                .collect(),
            is_quick_fix: outcome.as_ref().is_some_and(|it| it.is_quick_fix),
            can_allow: self.can_allow(),
            evidence: outcome.map(|it| it.evidence),
            can_revise: status.is_pending() && !self.is_dropped,
        }
    }

    pub fn remarks(&self, evidence: &Evidence) -> Vec<Value> {
        evidence.remarks().map(|it| self.remark(it)).collect()
    }

    fn remark(&self, (label, remark): (&str, &Flag)) -> Value {
        let (uri, path) =
            (self.client.uri(&self.request.project, &remark.path), remark.path.to_string_lossy());
        json!({"label": label, "kind": remark.kind, "uri": uri, "path": path, "line": remark.line, "message": remark.message})
    }

    /// Sends one message with the verdict. Where there is no diff to carry them, it has the notes too.
    pub fn announce(&self, prefix: &str) {
        self.announce_with(prefix, None);
    }

    pub fn announce_with(&self, prefix: &str, advice: Option<String>) {
        let Some(outcome) = self.outcome() else { return };
        let Evidence { verdict, reason, notes, .. } = &outcome.evidence;
        let kind = match verdict {
            _ if outcome.error.is_some() => MessageType::ERROR,
            Verdict::Verified | Verdict::Clean | Verdict::Cancelled => MessageType::INFO,
            Verdict::Unverified | Verdict::Failed => MessageType::WARNING,
        };
        let text =
            if *verdict == Verdict::Clean { reason.clone() } else { outcome.evidence.to_string() };
        let notes = notes.iter().filter(|_| outcome.proposal.is_empty()).chain(&advice);
        let add = |text: String, note| format!("{}. {note}", text.trim_end_matches('.'));
        self.client.connection.show(kind, notes.fold(format!("{prefix}{text}"), add));
    }

    /// Anything short of `verified` is in capitals, so that nobody applies it by habit.
    pub fn label(&self, outcome: &Outcome) -> String {
        match outcome.evidence.verdict {
            _ if self.status.state == Some(State::Applied) => "applied".to_owned(),
            _ if self.status.is_written() => "partly applied".to_owned(),
            Verdict::Verified => "verified".to_owned(),
            _ if outcome.evidence.checking => outcome.evidence.word(),
            verdict => verdict.to_string().to_uppercase(),
        }
    }

    /// The diff, under its verdict.
    pub fn page(&self, outcome: &Outcome) -> String {
        let mut lines = summary(outcome);
        lines.extend([String::new(), format!("Task: {}", self.title())]);
        lines.extend(outcome.answer.iter().map(|it| format!("The model says: {}", it.trim())));
        lines.push(String::new());
        if self.status.is_written() {
            lines.push(format!("This change is {}.", self.label(outcome)));
        } else {
            lines.extend(
                [
                    "Nothing has changed yet. Ask for code actions here to Apply or Discard.",
                    "To revise it, add a line `# rein: WHAT TO CHANGE`, and ask for code actions there.",
                ]
                .map(str::to_owned),
            );
        }
        format!("{}\n{}", pages::commented(&lines), outcome.proposal.diff())
    }
}

pub fn shorten(text: &str) -> String {
    crate::text::cut(text, 60)
}

pub fn hunk_as_json(hunk: &Hunk) -> Value {
    let changed = hunk
        .diff
        .lines()
        .filter(|line| line.starts_with(['+', '-']) && !line[1..].trim().is_empty());
    let first = changed
        .clone()
        .find(|line| line.starts_with('+'))
        .or(changed.clone().next())
        .unwrap_or(" ");
    let preview = shorten(format!("{} {}", &first[..1], first[1..].trim()).trim());
    json!({"id": hunk.id, "line": hunk.lines.start, "added": hunk.lines.len(), "removed": hunk.removed_lines, "preview": preview})
}

fn summary(outcome: &Outcome) -> Vec<String> {
    if outcome.is_answer() {
        return vec![outcome.evidence.reason.clone()];
    }
    let deletions =
        outcome.proposal.deletions().map(|it| format!("  ! Deletes {}", it.path.display()));
    evidence_lines(&outcome.evidence)
        .into_iter()
        .chain(deletions.map(|it| it.replace('\n', " ")))
        .collect()
}
