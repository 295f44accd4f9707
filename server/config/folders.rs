//! Where Rein keeps its own files: the XDG folders, and never the project.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

pub fn user_settings_file() -> Result<PathBuf> {
    Ok(base()?.config_dir().join("rein").join("config.toml"))
}

/// A folder for what can be rebuilt.
pub fn cache(name: &str) -> Result<PathBuf> {
    create_private(base()?.cache_dir().join("rein").join(name))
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
