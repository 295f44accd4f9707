//! The journal's format. Whatever a release has written must open in every later one.
//!
//! What belongs to a higher layer, such as a model's messages, is plain JSON here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::run::{
    Answer, Attachments, Event, Evidence, FileChange, Outcome, Proposal, Question, RunId, Task,
    UserMessage,
};

pub const VERSION: u32 = 1;

/// The first line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub run: RunId,
    pub started: Timestamp,
    pub root: PathBuf,
    pub task: Task,
    /// For an attempt that lost: the run that made it.
    pub parent: Option<RunId>,
    /// The settings that it takes to resume or replay the run.
    #[serde(default)]
    pub setup: Value,
}

impl Header {
    pub fn new(run: &RunId, root: &Path, task: &Task, setup: Value) -> Self {
        let (run, root, task) = (run.clone(), root.to_owned(), task.clone());
        Self { version: VERSION, run, started: Timestamp::now(), root, task, parent: None, setup }
    }
}

/// Every later line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub record: Record,
}

/// A lane is a line of requests that follow each other. Attempts and sub-agents have their own.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Event(Event),
    /// A file as the run first read it. With no text, it did not exist.
    Original {
        path: PathBuf,
        text: Option<Arc<str>>,
    },
    Request {
        /// Counts the requests of all lanes.
        step: u32,
        model: String,
        window: u32,
        /// This and `tools` are absent where they are as in the lane's last request.
        system: Option<String>,
        tools: Option<Value>,
        news: News,
    },
    Reply {
        step: u32,
        reply: Value,
    },
    NoReply {
        step: u32,
        fault: Fault,
    },
    Tool {
        lane: String,
        name: String,
        arguments: String,
        output: String,
        is_error: bool,
        /// All of an output that was shortened, for `read_output` after a resume.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        whole_output: Option<Arc<str>>,
    },
    Asked(Question),
    Answered {
        question: Question,
        answer: Answer,
    },
    /// A point from which the run can go on.
    Checkpoint {
        news: News,
        /// Absent where it is as at the last checkpoint.
        progress: Option<Value>,
        /// Every file that the run has changed.
        edited: Vec<PathBuf>,
        /// Those of them that have changed since the last checkpoint.
        texts: BTreeMap<PathBuf, Option<Arc<str>>>,
        /// Those of them that gain or lose their run bit.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        run_bits: BTreeMap<PathBuf, bool>,
    },
    /// What came with the task in the header.
    Attached(Attachments),
    /// The user sent a message, which begins a turn.
    Message {
        message: UserMessage,
        /// What had become of the last proposal, if it is done with.
        fate: Option<Fate>,
        setup: Value,
    },
    /// The user sent a message while the model worked, and the model is told of it now.
    Interjected {
        message: UserMessage,
        /// The model had just said that it was done, and the checks were not run.
        is_at_finish: bool,
    },
    /// The user dropped hunks of the proposal or edited its text, which begins a turn of checks.
    Amended {
        /// The new proposal, as it is offered while those checks run.
        outcome: Box<Outcome>,
        setup: Value,
    },
    /// Older journals have this in the place of `Message`.
    Revised {
        instruction: String,
        /// Older journals have none: their revisions kept the settings and the files.
        setup: Option<Value>,
    },
    /// Another process took the run up, on the files as they were then.
    Resumed {
        instruction: Option<String>,
        setup: Value,
    },
    Finished(Box<Outcome>),
    /// The run sees this file without the `rein:` comment that holds its task.
    CommentRemoved(FileChange),
    /// The user was shown this outcome while its tests or its experiments were still running.
    OfferedEarly(Box<Outcome>),
    Discarded {},
    /// The user accepted the flags of the last outcome.
    FlagsAllowed {},
    /// The next change is made in the buffers of this language server's editor. What is not saved
    /// is lost when that process ends.
    InEditor {
        server: RunId,
    },
    /// A proposal that was discarded, undone or cancelled is pending again.
    Reopened {},
    /// Comes before the disk is written, so that an apply that is killed can be undone too.
    Applying(Box<Write>),
    Applied {
        /// Why nothing was written after all.
        refusal: Option<String>,
        #[serde(default)]
        extent: Extent,
    },
    /// The user's own edits have left this much of the applied change in the files.
    Observed {
        extent: Option<Extent>,
    },
    Undoing {
        proposal: Proposal,
        #[serde(default)]
        turn: Option<usize>,
    },
    Undone {
        proposal: Proposal,
        /// The turn whose proposal was taken back, where the conversation has moved on from it.
        #[serde(default)]
        turn: Option<usize>,
    },
}

impl Record {
    /// The settings of the round that this record begins, if it has its own.
    pub fn setup(&self) -> Option<&Value> {
        match self {
            Self::Message { setup, .. }
            | Self::Amended { setup, .. }
            | Self::Resumed { setup, .. }
            | Self::Revised { setup: Some(setup), .. } => Some(setup),
            _ => None,
        }
    }

    pub fn begins_a_round(&self) -> bool {
        matches!(self, Self::Revised { .. }) || self.setup().is_some()
    }

    /// What the user said with it.
    pub fn message(&self) -> Option<UserMessage> {
        match self {
            Self::Message { message, .. } | Self::Interjected { message, .. } => {
                Some(message.clone())
            }
            Self::Revised { instruction, .. }
            | Self::Resumed { instruction: Some(instruction), .. } => {
                Some(UserMessage { text: instruction.clone(), ..UserMessage::default() })
            }
            _ => None,
        }
    }

    pub fn fate(&self) -> Option<Fate> {
        match self {
            Self::Message { fate, .. } => *fate,
            _ => None,
        }
    }

    /// Whether it tells what the user did with the proposal, and not how the run went.
    pub fn is_decision(&self) -> bool {
        use Record::*;
        matches!(
            self,
            Discarded {}
                | Reopened {}
                | InEditor { .. }
                | Applying(_)
                | Applied { .. }
                | Observed { .. }
                | Undoing { .. }
                | Undone { .. }
        )
    }
}

/// What the user did with a proposal before the conversation went on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Applied,
    PartlyApplied,
    Undone,
    Discarded,
}

/// What an apply puts into the user's files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Write {
    pub proposal: Proposal,
    pub traces: Traces,
    /// What an editor made of it, where the user accepted only some of its edits.
    pub accepted: Option<Proposal>,
    /// The user accepted only some of the proposal's files. Only older journals have this.
    pub is_subset: bool,
    /// The run had taken the proposal back by the time that it was applied.
    pub was_withdrawn: bool,
    /// What the checks said of the text, where it was merged with later changes.
    pub rechecked: Option<Evidence>,
}

impl Write {
    pub fn of(proposal: Proposal) -> Self {
        Self { proposal, ..Self::default() }
    }
}

/// How much of a run's proposal an apply took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    #[default]
    Whole,
    /// No check has run on what it left.
    Part,
}

/// A lane's messages: the first `kept` of those that it had, and then these.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct News {
    pub lane: String,
    pub kept: usize,
    pub messages: Vec<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fault {
    Overflow { message: String, window: Option<u32> },
    NoTools { message: String },
    Limit { message: String },
    Other { message: String },
}

impl Fault {
    pub fn message(&self) -> &str {
        let (Self::Overflow { message, .. }
        | Self::NoTools { message }
        | Self::Limit { message }
        | Self::Other { message }) = self;
        message
    }
}

/// What an apply changes beside the texts of files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Traces {
    /// Of the files that it deletes.
    pub modes: BTreeMap<PathBuf, u32>,
    pub new_folders: Vec<PathBuf>,
}
