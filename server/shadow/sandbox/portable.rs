//! The systems that have no sandbox and no overlay.

use std::io;
use std::path::Path;

use anyhow::{Result, bail};

use super::plan::Plan;

pub const ONLY_LINUX: &str = "this needs Linux";

pub fn release_memory() {}

pub fn total_memory() -> Option<u64> {
    None
}

/// It is not measured here, so it has no limit.
pub fn memory_used(_plan: &Plan, _supervisor: u32, _limit: u64) -> u64 {
    0
}

/// There is no background work without a sandbox.
pub fn lower_priority() {}

pub fn ensure_overlay_fits(_lower: &Path, _sample: &Path) -> Result<()> {
    bail!(ONLY_LINUX)
}

pub fn make_whiteout(_path: &Path) -> io::Result<()> {
    Err(io::Error::other(ONLY_LINUX))
}

pub fn is_whiteout(_metadata: &std::fs::Metadata) -> bool {
    false
}

pub fn make_opaque(_folder: &Path) -> io::Result<()> {
    Err(io::Error::other(ONLY_LINUX))
}

pub fn is_opaque(_folder: &Path) -> bool {
    false
}

#[cfg(unix)]
pub use supervised::*;

#[cfg(unix)]
mod supervised {
    use std::path::PathBuf;

    use super::*;
    use crate::shadow::sandbox::plan::Sandbox;

    pub fn own_program() -> io::Result<PathBuf> {
        std::env::current_exe()
    }

    pub fn enter(plan: &Plan) -> Result<impl FnMut() -> io::Result<()> + Send + Sync + use<>> {
        anyhow::ensure!(plan.sandbox == Sandbox::None, ONLY_LINUX);
        Ok(|| Ok(()))
    }

    /// The process group is all that can be found, and it is ended already.
    pub fn end_orphans(_plan: &Plan) {}
}
