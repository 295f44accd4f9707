//! Finds the project's root.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub const PROJECT_FILE: &str = ".rein.toml";

/// The nearest folder upward with a project file, else with a `.git`, else `start`. It is free of
/// symbolic links.
pub fn find_root(start: &Path) -> Result<PathBuf> {
    let start = dunce::canonicalize(super::files::as_spelt_on_disk(start))
        .with_context(|| format!("cannot open the folder {}", start.display()))?;
    ensure!(start.is_dir(), "{} is not a folder", start.display());
    let home = etcetera::home_dir().ok().and_then(|home| dunce::canonicalize(home).ok());
    let nearest_with = |name| {
        let mut folders = start.ancestors().filter(|folder| Some(*folder) != home.as_deref());
        folders.find(|folder| folder.join(name).exists())
    };
    Ok(nearest_with(PROJECT_FILE).or_else(|| nearest_with(".git")).unwrap_or(&start).to_owned())
}
