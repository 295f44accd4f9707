//! Operations on paths that are the same on every system.

use std::path::{Component, Path, PathBuf};

/// As much of `path` as exists, without links and in the case that the disk has. Then the rest.
pub fn real_path(path: &Path) -> PathBuf {
    match (dunce::canonicalize(path), path.parent().zip(path.file_name())) {
        (Ok(real), _) => real,
        (Err(_), Some((parent, name))) => real_path(parent).join(name),
        (Err(_), None) => path.to_owned(),
    }
}

/// `path` without its `.` and `..`, by its text alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = normal.pop(),
            part => normal.push(part),
        }
    }
    normal
}

pub fn has_extension(path: &Path, extensions: &[impl AsRef<str>]) -> bool {
    path.extension().is_some_and(|it| extensions.iter().any(|extension| it == extension.as_ref()))
}

pub fn cargo_home() -> Option<PathBuf> {
    let default = || Some(etcetera::home_dir().ok()?.join(".cargo"));
    std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(default)
}
