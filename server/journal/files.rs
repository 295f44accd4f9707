//! Creates the files of journals, and explains why one cannot be written.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Result, anyhow};

/// Creates a file that only its owner can read, or empties the one that is there.
pub fn private_file(path: &Path) -> Result<File> {
    let mut options = crate::platform::private_file_options();
    options.write(true).create(true).truncate(true).open(path).map_err(|it| explain(it, path))
}

pub(super) fn explain(error: io::Error, path: &Path) -> anyhow::Error {
    let path = path.display();
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            anyhow!("cannot write {path}: the disk is full; free some space, then try again")
        }
        _ => anyhow!("cannot write {path}: {error}"),
    }
}
