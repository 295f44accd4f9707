//! A command and its result, as plain data.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::view::{Content, MAX_FILE_BYTES};

/// A command that prints more on one stream is stopped.
pub const MAX_PRINTED_GIB: usize = 1;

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
    pub reach: Reach,
    /// Zero stands for no limit.
    pub timeout: Duration,
}

/// What a command can reach outside the project, beyond what every command can. Paths are absolute.
#[derive(Debug, Clone, Default)]
pub struct Reach {
    /// Each comes with its installation.
    pub programs: Vec<PathBuf>,
    /// In namespaces, one that lies in a writable folder is read-only.
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Folders in the writable ones that, in namespaces, start empty and are thrown away.
    pub private: Vec<PathBuf>,
    /// Readable folders that take writes and throw them away, where there can be an overlay.
    pub overlaid: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Network {
    #[default]
    None,
    /// These TCP ports of the host's loopback.
    Ports(Vec<u16>),
    All,
}

/// Decides which slot a command gets, and how long the ignored files that it writes are kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Sees nothing that another check left behind, but for the build folders. With no sandbox, it
    /// needs a trusted project.
    #[default]
    Check,
    /// The model's own, or another agent. It has a slot that no check uses, so it cannot touch their
    /// builds. Its ignored files last until the turn ends. With no sandbox, the caller asks first.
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
    /// Its other writes that no proposal can hold, each with why.
    pub dropped: Vec<(PathBuf, &'static str)>,
}

impl Output {
    /// A sentence for each of the command's changes that is not in `changed`.
    pub fn lost_changes(&self) -> Vec<String> {
        const MAX_NAMED: usize = 10;
        let limit = MAX_FILE_BYTES >> 20;
        let dropped = (self.dropped.iter())
            .map(|(path, why)| format!("A change to {} was dropped: {why}", path.display()));
        let oversized = self.oversized.iter().map(|path| {
            format!("A change was dropped: {} is over the limit of {limit} MiB", path.display())
        });
        let more = (self.dropped.len() + self.oversized.len()).saturating_sub(MAX_NAMED);
        let rest = (more > 0).then(|| format!("And {more} more"));
        dropped.chain(oversized).take(MAX_NAMED).chain(rest).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// It was stopped for using too much.
    OverLimit(Limit),
    /// The program is not installed, or cannot be seen from the sandbox.
    NotFound,
}

/// The limit for which a command was stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Output,
    Memory { megabytes: u64 },
    Disk { megabytes: u64 },
    FreeSpace,
}

impl Limit {
    /// What the command did.
    pub fn fact(self) -> String {
        match self {
            Self::Output => format!("its output is over the limit of {MAX_PRINTED_GIB} GiB"),
            Self::Memory { megabytes } => format!("it used more than {megabytes} MB of memory"),
            Self::Disk { megabytes } => format!("it wrote more than {megabytes} MB to disk"),
            Self::FreeSpace => "it nearly filled the disk".to_owned(),
        }
    }

    /// What the user can do, if the command was right to need so much.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Output => "make it print less",
            Self::Memory { .. } => "to allow more, raise `sandbox.command_memory_megabytes`",
            Self::Disk { .. } => "to allow more, raise `sandbox.command_disk_megabytes`",
            Self::FreeSpace => "free some space, or set XDG_CACHE_HOME to a larger disk",
        }
    }

    pub fn is_on_disk(self) -> bool {
        matches!(self, Self::Disk { .. } | Self::FreeSpace)
    }
}
