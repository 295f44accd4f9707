//! The user's answers on whether a project's checks may read its hidden `.env` files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::folders;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    answers: BTreeMap<PathBuf, bool>,
}

/// By the file's path from the root. A record that cannot be read allows nothing.
pub fn env_file_answers(root: &Path) -> Result<BTreeMap<PathBuf, bool>> {
    let bytes = fs::read(record_path(root)?).unwrap_or_default();
    Ok(serde_json::from_slice::<Record>(&bytes).map(|it| it.answers).unwrap_or_default())
}

pub fn save_env_file_answer(root: &Path, file: &Path, is_allowed: bool) -> Result<()> {
    let mut answers = env_file_answers(root)?;
    answers.insert(file.to_owned(), is_allowed);
    let path = record_path(root)?;
    fs::write(&path, serde_json::to_string(&Record { version: 1, answers })?)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn record_path(root: &Path) -> Result<PathBuf> {
    Ok(folders::state("trust")?.join(folders::project_key(root) + ".env-files.json"))
}
