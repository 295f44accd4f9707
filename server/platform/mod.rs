//! What differs between Unix and Windows, under one set of names.
//!
//! Invariant: no other code asks which system it is on, but for `shadow::sandbox`.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::path::{Path, PathBuf};

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// As much of `path` as exists, without links and in the case that the disk has. Then the rest.
pub fn real_path(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent().zip(path.file_name())) {
        (Ok(real), _) => real,
        (Err(_), Some((parent, name))) => real_path(parent).join(name),
        (Err(_), None) => path.to_owned(),
    }
}
