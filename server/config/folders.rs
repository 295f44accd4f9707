//! Where Rein keeps its own files: the XDG folders, and never the project.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use tempfile::TempDir;

pub fn user_settings_file() -> Result<PathBuf> {
    Ok(base()?.config_dir().join("rein").join("config.toml"))
}

/// A folder for what can be rebuilt.
pub fn cache(name: &str) -> Result<PathBuf> {
    create_private(base()?.cache_dir().join("rein").join(name))
}

/// A new folder in the cache, which is deleted when it is dropped.
pub fn scratch(name: &str) -> Result<TempDir> {
    let folder = dunce::canonicalize(cache(name)?)?;
    remove_abandoned(&folder);
    Ok(TempDir::new_in(folder)?)
}

/// Removes the temporary files and folders that killed processes left in `folder`.
pub fn remove_abandoned(folder: &Path) {
    const LONGER_THAN_ANY_RUN: Duration = Duration::from_hours(24);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if entry.file_name().to_string_lossy().starts_with(".tmp")
            && age > Some(LONGER_THAN_ANY_RUN)
        {
            _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
        }
    }
}

/// A folder for what must be kept.
pub fn state(name: &str) -> Result<PathBuf> {
    let base = base()?;
    create_private(base.state_dir().unwrap_or_else(|| base.data_dir()).join("rein").join(name))
}

/// A file name that stands for one project.
pub fn project_key(root: &Path) -> String {
    blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..24].to_owned()
}

fn base() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("cannot find the home folder; set HOME")
}

fn create_private(folder: PathBuf) -> Result<PathBuf> {
    let created = crate::platform::create_private_folder(&folder);
    created.with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}
