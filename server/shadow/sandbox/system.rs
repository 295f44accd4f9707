//! This system's implementation of the sandbox, under one set of names.

#[cfg(target_os = "linux")]
pub use super::linux::*;
#[cfg(not(target_os = "linux"))]
pub use super::portable::*;
