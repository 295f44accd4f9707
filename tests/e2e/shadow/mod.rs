//! The shadow, the sandbox, and writing a proposal out.
#![cfg(target_os = "linux")]

mod agreement;
mod apply;
mod files;
mod guards;
mod limits;
mod processes;
pub mod rig;
mod slots;
mod staleness;
mod toolchains;
