//! The journal's format. Whatever a release has written must open in every later one.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::run::{Event, Outcome, RunId, Task};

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
}

/// Every later line.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Event(Event),
    /// The user gave a further instruction, and the run went on.
    Revised {
        instruction: String,
    },
    Finished(Box<Outcome>),
}
