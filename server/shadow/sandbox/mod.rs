//! Starts a command within a plan, and ends it with all that it started.
//!
//! Invariant: all that only Linux has is in `linux`, and is chosen here. Elsewhere there is
//! a copy and no sandbox.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(unix)]
mod supervisor;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, ensure};
#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use portable as system;
use serde::{Deserialize, Serialize};
#[cfg(unix)]
pub use supervisor::{Running, enter_sandbox_if_asked};
pub use system::{
    ensure_overlay_fits, is_opaque, is_whiteout, make_opaque, make_whiteout, release_memory,
};
#[cfg(windows)]
pub use windows::{Running, enter_sandbox_if_asked};

use super::{Ending, Network, Sandbox};
use crate::run::runtime;

pub const IS_AVAILABLE: bool = cfg!(target_os = "linux");

/// A file in the slot that a supervisor locks, since it can outlive a killed Rein by a moment.
pub const RUNNING: &str = "running";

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

pub fn try_out(plan: &Plan) -> Result<()> {
    let mut running = Running::start(plan, Stdio::null())?;
    let ending = runtime().block_on(running.ending())?;
    ensure!(ending == Ending::Exited(0), "the trial ended as {ending:?}");
    Ok(())
}
