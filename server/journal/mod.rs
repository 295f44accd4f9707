//! The append-only record of a run: one JSON object a line, in a file that only its owner reads.
//!
//! Invariant: a journal cut off at any byte still opens, with every line that was whole.

mod read;
mod record;
mod write;

use std::path::PathBuf;

use anyhow::Result;

use crate::config::folders;
use crate::run::RunId;

pub use read::{StoredRun, find, recent};
pub use record::{Header, Record};
pub use write::Journal;

const EXTENSION: &str = "jsonl";

fn folder() -> Result<PathBuf> {
    folders::state("runs")
}

fn path_of(run: &RunId) -> Result<PathBuf> {
    Ok(folder()?.join(format!("{run}.{EXTENSION}")))
}
