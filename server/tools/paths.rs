//! Turns a path that the model wrote into a file of the project, or refuses it.
//!
//! Invariant: a path that leaves here is relative to the root and holds no symbolic link.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::error::{ToolError, reject};
use crate::config::as_spelt_on_disk;

const MAX_LINKS: usize = 40;

pub fn resolve(root: &Path, written: &str) -> Result<PathBuf, ToolError> {
    if written.contains('\0') {
        reject!("A path cannot hold a NUL character.");
    }
    let Some(real) = follow_links(&as_spelt_on_disk(&root.join(written)), &mut 0) else {
        reject!("{written} is a loop of symbolic links. Name the file itself.");
    };
    // Where the disk ignores case, `.ENV` is `.env`.
    let real = crate::platform::real_path(&real);
    let Ok(path) = real.strip_prefix(root) else {
        reject!("{written} leads outside the project. Use a path inside it, relative to its root.");
    };
    Ok(path.to_owned())
}

/// Unlike `canonicalize`, this works for what does not exist yet, and follows a dangling link.
fn follow_links(path: &Path, links: &mut usize) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if let Ok(target) = fs::read_link(&real) {
            *links += 1;
            (*links <= MAX_LINKS).then_some(())?;
            real.pop();
            real = follow_links(&real.join(target), links)?;
        }
    }
    Some(real)
}
