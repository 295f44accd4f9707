//! What differs between Unix and Windows, under one set of names.
//!
//! Invariant: no other code asks which system it is on, but for `shadow::sandbox`.

pub mod host;
mod paths;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use paths::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
