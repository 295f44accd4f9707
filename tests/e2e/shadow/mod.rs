//! The shadow, the sandbox, and writing a proposal out.
#![cfg(target_os = "linux")]

mod apply;
mod files;
mod guards;
mod processes;
mod rig;
mod slots;
mod staleness;
mod toolchains;
