//! The record that a user trusts a project, with its settings as they were then.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::files::read_settings;
use super::root::PROJECT_FILE;
use super::{folders, settings};

#[derive(PartialEq, Serialize, Deserialize)]
struct Record {
    version: u32,
    root: String,
    /// Absent where the project had no settings file.
    settings_hash: Option<String>,
}

impl Record {
    fn new(root: &Path, settings_text: Option<&str>) -> Self {
        let settings_hash = settings_text.map(|text| blake3::hash(text.as_bytes()).to_string());
        Self { version: 1, root: root.display().to_string(), settings_hash }
    }
}

/// Trusts the project until its settings file changes. A file that is not valid is refused.
pub fn trust(root: &Path) -> Result<()> {
    let project_file = root.join(PROJECT_FILE);
    let settings_text = read_settings(&project_file)?;
    settings::parse(&project_file, settings_text.as_deref().unwrap_or_default())?;
    let path = record_path(root)?;
    fs::write(&path, serde_json::to_string(&Record::new(root, settings_text.as_deref()))?)
        .with_context(|| format!("cannot write {}", path.display()))
}

pub(super) fn is_trusted(root: &Path, settings_text: Option<&str>) -> Result<bool> {
    let stored = fs::read(record_path(root)?).ok().and_then(|it| serde_json::from_slice(&it).ok());
    Ok(stored == Some(Record::new(root, settings_text)))
}

/// Whether the user once trusted the project with a settings file, whatever that holds now.
pub(super) fn had_trusted_settings(root: &Path) -> Result<bool> {
    let stored = fs::read(record_path(root)?).unwrap_or_default();
    Ok(serde_json::from_slice::<Record>(&stored).is_ok_and(|it| it.settings_hash.is_some()))
}

fn record_path(root: &Path) -> Result<PathBuf> {
    Ok(folders::state("trust")?.join(folders::project_key(root) + ".json"))
}
