//! Starts a command within a plan, and ends it with all that it started.
//!
//! Invariant: all that only Linux has is in `linux`, and is chosen here. Elsewhere there is
//! a copy and no sandbox.

#[cfg(target_os = "linux")]
mod linux;
mod plan;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(unix)]
mod supervisor;
mod system;
#[cfg(windows)]
mod windows;

use std::process::Stdio;

use anyhow::{Result, ensure};
pub use plan::{Mount, Plan, RUNNING, Sandbox, Source};
#[cfg(unix)]
pub use supervisor::{Running, enter_sandbox_if_asked};
pub use system::{
    ensure_overlay_fits, is_opaque, is_whiteout, lower_priority, make_opaque, make_whiteout,
    memory_used, release_memory, total_memory,
};
#[cfg(windows)]
pub use windows::{Running, enter_sandbox_if_asked};

use super::command::Ending;
use crate::run::runtime;

pub const IS_AVAILABLE: bool = cfg!(target_os = "linux");

pub fn probe(plan: &Plan) -> Result<()> {
    let mut running = Running::start(plan, Stdio::null())?;
    let ending = runtime().block_on(running.ending())?;
    ensure!(ending == Ending::Exited(0), "the sandbox's test command ended as {ending:?}");
    Ok(())
}
