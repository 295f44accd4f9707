//! Gives the copy of a linked work tree, or of a submodule, a repository of its own.
//!
//! Its `.git` is a file that names a folder elsewhere. Through a copy of that file, git would change
//! the user's index and branches, or fail where the sandbox forbids that.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::state::Slot;
use crate::shadow::files;
use crate::shadow::git::LinkedHistory;

const COMMON: &[&str] = &["config", "info", "packed-refs", "refs", "shallow"];

/// `path` is that of the `.git` file.
pub fn copy_history(slot: &Slot, history: &LinkedHistory, path: &Path) -> io::Result<()> {
    let own = files::make_room(&slot.tree, path)?;
    fs::create_dir_all(own.join("objects/info"))?;
    let objects = history.common.join("objects");
    fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
    for name in COMMON {
        copy_all(&history.common.join(name), &own.join(name))?;
    }
    for entry in files::entries(&history.own) {
        let name = entry.file_name();
        let is_shared_index = name.as_encoded_bytes().starts_with(b"sharedindex.");
        if name == "HEAD" || name == "index" || is_shared_index {
            copy_all(&entry.path(), &own.join(name))?;
        }
    }
    // The last value counts, and the user's may name their own files.
    let mut settings = File::options().create(true).append(true).open(own.join("config"))?;
    settings.write_all(b"\n[core]\nbare = false\nworktree = ..\n")
}

fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    let copied = from.metadata().and_then(|metadata| {
        if !metadata.is_dir() {
            return files::copy(from, to, metadata.modified()?);
        }
        fs::create_dir(to)?;
        files::entries(from).try_for_each(|it| copy_all(&it.path(), &to.join(it.file_name())))
    });
    // Most are optional, and git may be packing the references.
    copied
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
