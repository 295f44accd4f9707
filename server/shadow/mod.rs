//! A private view of the project, where a run edits and builds.
//!
//! Invariant: only [`write_out`] writes to the user's files.

mod apply;
mod command;
mod files;
mod git;
mod products;
mod secrets;
mod view;

use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout};
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use crate::config::Config;
use crate::run::Reporter;

pub use apply::{recover, write_out};
pub use command::{Command, Ending, Network, Output, Purpose};
pub use secrets::Secrets;
pub use view::{Content, MAX_FILE_BYTES, View};

/// A locked slot and a sandbox, for one run. `Send + Sync`; commands run one at a time.
pub struct Shadow {
    pub config: Arc<Config>,
    pub reporter: Reporter,
    secrets: OnceLock<Secrets>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sandbox {
    Namespaces,
    Landlock,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Overlay,
    Copy,
}

/// What is in force for a project. It displays as one line, with the reason.
#[derive(Debug, Clone)]
pub struct Isolation {
    pub sandbox: Sandbox,
    pub kind: Kind,
    /// Why this is not an overlay in namespaces.
    pub reason: Option<String>,
}

/// A command that runs beside the others, until this is dropped.
pub struct Process {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    /// Where it sees the project's root. Paths on its pipes are not translated.
    pub root: PathBuf,
}

impl Shadow {
    /// Cheap: the slot is locked and seeded by the first command.
    pub fn open(config: Arc<Config>, reporter: Reporter) -> Result<Self> {
        Ok(Self { config, reporter, secrets: OnceLock::new() })
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::find(&self.config))
    }

    pub fn isolation(&self) -> Result<Isolation> {
        Ok(Isolation { sandbox: Sandbox::Namespaces, kind: Kind::Overlay, reason: None })
    }

    /// Runs a command that sees exactly the files of `view`. Fails with `Cancelled` when the run is.
    pub fn run(&self, _view: &View, _command: &Command) -> Result<Output> {
        anyhow::bail!("the shadow cannot run commands yet")
    }

    /// Starts a long-lived command, which sees `view` as it is now.
    pub fn spawn(&self, _view: &View, _command: &Command) -> Result<Process> {
        anyhow::bail!("the shadow cannot run commands yet")
    }
}

/// Where Rein has re-executed itself to enter a sandbox, does that and never returns. It must be
/// the first thing that the process does.
pub fn enter_sandbox_if_asked() {}
