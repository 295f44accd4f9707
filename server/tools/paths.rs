//! Turns a path that the model wrote into a file of the project, or refuses it.
//!
//! Invariant: a path that leaves here holds no symbolic link. It is relative to the root, unless it
//! is a dependency's and is only to be read.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::error::{ToolError, reject};
use super::limits::MAX_PATH_BYTES;
use crate::config::as_spelt_on_disk;
use crate::context::Dependencies;

const MAX_PARTS: usize = 64;
const MAX_LINKS: usize = 40;

pub fn resolve(root: &Path, written: &str) -> Result<PathBuf, ToolError> {
    let real = real_path(root, written)?;
    let Ok(path) = real.strip_prefix(root) else {
        reject!("{written} leads outside the project. Use a path inside it, relative to its root.");
    };
    Ok(path.to_owned())
}

/// As `resolve`, but the sources of installed dependencies count too.
pub fn resolve_for_reading(root: &Path, written: &str) -> Result<PathBuf, ToolError> {
    let real = real_path(root, written)?;
    if real.starts_with(root) || !is_installed(root, &real) {
        return resolve(root, written);
    }
    if !real.exists() {
        reject!(
            "{written} is not on the user's disk. If it was fetched in this run, only run_command can read it."
        );
    }
    Ok(real)
}

/// Whether it lies among the project's dependencies. `path` may be relative to `root`.
pub fn is_installed(root: &Path, path: &Path) -> bool {
    let hoisted = root.ancestors().map(|it| it.join("node_modules"));
    let mut folders =
        hoisted.chain(Dependencies::find(root).folders().into_iter().map(|it| root.join(it)));
    path.is_relative() && path.iter().any(|it| it == "node_modules")
        || folders.any(|it| root.join(path).starts_with(it))
}

fn real_path(root: &Path, written: &str) -> Result<PathBuf, ToolError> {
    if written.len() > MAX_PATH_BYTES || Path::new(written).components().count() > MAX_PARTS {
        reject!("A path cannot have over {MAX_PATH_BYTES} bytes, or over {MAX_PARTS} parts.");
    }
    if written.contains('\0') {
        reject!("A path cannot hold a NUL character.");
    }
    let Some(real) = follow_links(&as_spelt_on_disk(&root.join(written)), &mut 0) else {
        reject!("{written} is a loop of symbolic links. Name the file itself.");
    };
    // Where the disk ignores case, `.ENV` is `.env`.
    Ok(crate::platform::real_path(&real))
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
