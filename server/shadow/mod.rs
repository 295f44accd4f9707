//! A private view of the project, where a run edits and builds.
//!
//! Invariant: only [`write_out`] writes to the user's files.

mod view;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::config::Config;
use crate::run::{Proposal, Reporter};

pub use view::{Content, MAX_FILE_BYTES, View};

/// A locked slot and a sandbox, for one run. `Send + Sync`; commands run one at a time.
pub struct Shadow {
    pub config: Arc<Config>,
    pub reporter: Reporter,
}

#[derive(Debug, Clone, Default)]
pub struct Command {
    /// The program and its arguments. Absolute paths are the project's real ones, in any shadow.
    pub argv: Vec<OsString>,
    /// Relative to the root.
    pub folder: PathBuf,
    pub env: Vec<(OsString, OsString)>,
    pub timeout: Duration,
}

/// Paths in it are the project's real ones, in any shadow.
#[derive(Debug, Clone)]
pub struct Output {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub duration: Duration,
    /// The source files that the command wrote or deleted. The next command does not see these
    /// changes unless they are put into the view.
    pub changed: Vec<(PathBuf, Content)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// The program is not installed, or cannot be seen from the sandbox.
    NotFound,
}

impl Shadow {
    /// Cheap: the slot is locked and seeded by the first command.
    pub fn open(config: Arc<Config>, reporter: Reporter) -> Result<Self> {
        Ok(Self { config, reporter })
    }

    /// Runs a command that sees exactly the files of `view`. Fails with `Cancelled` when the run is.
    pub fn run(&self, _view: &View, _command: &Command) -> Result<Output> {
        anyhow::bail!("the shadow cannot run commands yet")
    }
}

/// Writes all of a proposal to the user's files, or none. Refuses if any differs from its `before`.
pub fn write_out(_root: &Path, _proposal: &Proposal) -> Result<()> {
    anyhow::bail!("proposals cannot be written yet")
}

/// Where Rein has re-executed itself to enter a sandbox, does that and never returns. It must be
/// the first thing that the process does.
pub fn enter_sandbox_if_asked() {}
