//! Keeps a project's latest judgements, each under a hash of all that it depends on.
//!
//! A file that is missing or cannot be written only costs time.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::problems::Judged;
use crate::config::{Config, env_file_answers, folders};
use crate::shadow;

const MAX_KEPT: usize = 8;
/// What lies outside the project, such as a toolchain, can change unseen.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(12);

type Entry = (String, Timestamp, Judged);

/// Of all that a check can see of the disk.
pub fn disk_hash(root: &Path) -> Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    for (path, stamp) in shadow::stamps(root)? {
        hasher.update(path.as_os_str().as_encoded_bytes()).update(&postcard::to_stdvec(&stamp)?);
    }
    Ok(hasher.finalize())
}

/// `asked` is all that is particular to this judgement, the change included.
pub fn key(config: &Config, asked: &str, disk: blake3::Hash) -> Result<String> {
    let inputs = (
        (asked, disk),
        (config.is_trusted, config.ignores_project_checks, &config.settings),
        env_file_answers(&config.root)?,
        shadow::machine(),
    );
    Ok(blake3::hash(format!("{inputs:?}").as_bytes()).to_string())
}

pub fn find(root: &Path, key: &str) -> Option<Judged> {
    load(root).into_iter().find(|it| it.0 == key).map(|it| it.2)
}

/// With `None`, it only forgets what was kept under `key`.
pub fn keep(root: &Path, key: &str, judged: Option<&Judged>) {
    let own = judged.map(|it| (key.to_owned(), Timestamp::now(), it.clone()));
    let others = load(root).into_iter().filter(|it| it.0 != key);
    let entries = Vec::from_iter(own.into_iter().chain(others).take(MAX_KEPT));
    if let (Some(path), Ok(bytes)) = (file(root), serde_json::to_vec(&entries)) {
        _ = fs::write(path, bytes);
    }
}

fn load(root: &Path) -> Vec<Entry> {
    let bytes = file(root).and_then(|it| fs::read(it).ok()).unwrap_or_default();
    let mut entries: Vec<Entry> = serde_json::from_slice(&bytes).unwrap_or_default();
    entries.retain(|it| Timestamp::now().duration_since(it.1).abs() < MAX_AGE);
    entries
}

fn file(root: &Path) -> Option<PathBuf> {
    Some(folders::cache("verdicts").ok()?.join(folders::project_key(root)).with_extension("json"))
}
