//! What one run leaves for the next: how long each tool takes, and which tests a text has.
//!
//! Invariant: nothing kept here can excuse a failure, or stand in for a check of an edit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::checks::{Check, TestEnding, TestRun};
use crate::config::folders;
use crate::shadow::{Listing, View};

const MAX_ROSTERS: usize = 8;

/// In a larger project, hashing it would cost more than most baselines.
const MAX_HASHED_BYTES: u64 = 256 << 20;

/// A file that is missing or cannot be written only costs time.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// What each tool took when it last ran.
    pub seconds: BTreeMap<String, f64>,
    /// Test runs with nothing amiss, by the hash of all that they ran on; the latest last.
    rosters: Vec<(String, TestRun)>,
}

impl Memory {
    pub fn load(root: &Path) -> Self {
        let bytes = file(root).and_then(|path| fs::read(path).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn save(&self, root: &Path) {
        if let (Some(path), Ok(bytes)) = (file(root), serde_json::to_vec(self)) {
            _ = fs::write(path, bytes);
        }
    }

    pub fn roster(&self, check: &dyn Check, view: &View) -> Option<TestRun> {
        self.rosters.first()?;
        let key = key(check, view)?;
        self.rosters.iter().find(|(it, _)| *it == key).map(|(_, run)| run.clone())
    }

    /// A skip that is decided as the test runs may depend on more than the project's files.
    pub fn keep_roster(&mut self, check: &dyn Check, view: &View, run: &TestRun) {
        let is_spotless = run.unloaded.is_empty()
            && !run.ended_early
            && run.with(TestEnding::Failed).count() == 0
            && run.with(TestEnding::Skipped).all(|(_, result)| result.file.is_none());
        if let Some(key) = is_spotless.then(|| key(check, view)).flatten() {
            self.rosters.retain(|(it, _)| *it != key);
            self.rosters.push((key, run.clone()));
            self.rosters.drain(..self.rosters.len().saturating_sub(MAX_ROSTERS));
        }
    }
}

fn file(root: &Path) -> Option<PathBuf> {
    Some(folders::cache("checks").ok()?.join(folders::project_key(root)).with_extension("json"))
}

fn key(check: &dyn Check, view: &View) -> Option<String> {
    let mut hashes: BTreeMap<PathBuf, blake3::Hash> = BTreeMap::new();
    let mut budget = MAX_HASHED_BYTES;
    for path in Listing::under(view.root(), Path::new("")) {
        let full = view.root().join(&path);
        budget = budget.checked_sub(full.metadata().ok()?.len())?;
        hashes.insert(path, blake3::hash(&fs::read(full).ok()?));
    }
    for (path, content) in view.known() {
        match content {
            Some(text) => hashes.insert(path, blake3::hash(text.as_bytes())),
            None => hashes.remove(&path),
        };
    }
    let inputs = format!("{} {:?} {hashes:?}", check.about().key(), std::env::var_os("PATH"));
    Some(blake3::hash(inputs.as_bytes()).to_string())
}
