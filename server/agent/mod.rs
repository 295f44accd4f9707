//! A run, from its task to its outcome.

use std::sync::Arc;

use anyhow::Result;

use crate::config::Config;
use crate::run::{Buffers, Outcome, Reporter, RunId, Task};

/// Every method blocks, so a front end gives each run a thread.
pub struct Run {
    id: RunId,
}

pub enum Refreshed {
    /// The files are as the proposal expects them.
    Fresh,
    /// They had changed. This is the merged proposal, checked again and no worse than before.
    Merged(Box<Outcome>),
    /// A conflict or a failing check, in words.
    Refused(String),
}

impl Run {
    /// Checks the settings and opens the journal. Quick.
    pub fn start(
        _config: Arc<Config>,
        _task: Task,
        _buffers: Buffers,
        _reporter: &Reporter,
    ) -> Result<Self> {
        Ok(Self { id: RunId::generate() })
    }

    pub fn id(&self) -> &RunId {
        &self.id
    }

    /// Works until there is a verdict. A fault ends it too, and is in the outcome's `error`.
    pub fn work(&mut self) -> Outcome {
        unimplemented!()
    }

    /// Goes on from the last outcome with a further instruction.
    pub fn revise(&mut self, _instruction: &str, _reporter: &Reporter) -> Outcome {
        unimplemented!()
    }
}

/// Brings a proposal up to date with the disk and `buffers`, before it is applied.
pub fn refresh(
    _config: Arc<Config>,
    _task: &Task,
    _outcome: &Outcome,
    _buffers: Buffers,
    _reporter: &Reporter,
) -> Result<Refreshed> {
    unimplemented!()
}
