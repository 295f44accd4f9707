//! All that the supervisor needs to know to run one command, as plain data.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::shadow::command::Network;

/// A file in the slot that a supervisor locks, since it can outlive a killed Rein by a moment.
pub const RUNNING: &str = "running";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sandbox {
    Namespaces,
    Landlock,
    None,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub sandbox: Sandbox,
    /// Empty to set the sandbox up and run nothing.
    pub argv: Vec<OsString>,
    pub folder: PathBuf,
    /// The whole environment.
    pub env: Vec<(OsString, OsString)>,
    pub network: Network,
    /// All that the command can see. Of two at one path, the later counts.
    pub mounts: Vec<Mount>,
    /// Links, with their targets, that lead to the mounts.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Secrets that may lie within the mounts.
    pub hidden: Vec<PathBuf>,
    /// The slot's folder, which the command cannot see.
    pub scratch: PathBuf,
    /// An overlay holds files of another user or group.
    pub has_foreign_files: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Mount {
    pub path: PathBuf,
    pub source: Source,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// What the host has at the same path.
    ReadOnly,
    Writable(PathBuf),
    /// Over what the host has at the same path.
    Overlay {
        upper: PathBuf,
        work: PathBuf,
    },
}

impl Plan {
    pub fn empty(sandbox: Sandbox, scratch: &Path) -> Self {
        Self {
            sandbox,
            argv: Vec::new(),
            folder: "/".into(),
            env: Vec::new(),
            network: Network::None,
            mounts: Vec::new(),
            links: Vec::new(),
            hidden: Vec::new(),
            scratch: scratch.to_owned(),
            has_foreign_files: false,
        }
    }
}
