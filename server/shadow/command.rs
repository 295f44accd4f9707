//! A command and its result, as plain data.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::view::Content;

#[derive(Debug, Clone, Default)]
pub struct Command {
    /// The program and its arguments. Absolute paths are the project's real ones, in any shadow.
    pub argv: Vec<OsString>,
    /// Relative to the root.
    pub folder: PathBuf,
    /// Added to Rein's own environment, from which the secrets are taken out.
    pub env: Vec<(OsString, OsString)>,
    /// Like `env`, but the values are redacted from the output.
    pub secret_env: Vec<(String, String)>,
    /// Files of `NAME=value` lines, relative to the root, that add to `secret_env`.
    pub env_files: Vec<PathBuf>,
    /// All that the command finds on its standard input.
    pub stdin: Vec<u8>,
    pub network: Network,
    pub purpose: Purpose,
    /// Zero stands for no limit.
    pub timeout: Duration,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Network {
    #[default]
    None,
    /// These TCP ports of the host's loopback.
    Ports(Vec<u16>),
    All,
}

/// Decides how long the ignored files that a command writes are kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Sees nothing that a tool or another check left behind, but for the build folders. With no
    /// sandbox, it needs a trusted project.
    #[default]
    Check,
    /// The model's own. Its ignored files last until the next check. With no sandbox, the caller
    /// asks the user first.
    Tool,
    /// Installs dependencies, which last until the run ends.
    Fetch,
}

/// Paths in it are the project's real ones, in any shadow.
#[derive(Debug, Clone)]
pub struct Output {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    /// The middle of a stream is left out.
    pub is_cut: bool,
    pub duration: Duration,
    /// The source files that the command wrote or deleted. The next command does not see these
    /// changes unless they are put into the view.
    pub changed: Vec<(PathBuf, Content)>,
    /// The source files whose run bit it set or cleared.
    pub run_bits: Vec<(PathBuf, bool)>,
    /// The files that it wrote and that are too large to be among those.
    pub oversized: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// It was stopped for printing too much.
    Flooded,
    /// The program is not installed, or cannot be seen from the sandbox.
    NotFound,
}
