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

const MAX_TEST_RUNS: usize = 8;

/// In a larger project, hashing it would cost more than most baselines.
const MAX_HASHED_BYTES: u64 = 256 << 20;

/// A file that is missing or cannot be written only costs time.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// What each tool took when it last ran.
    pub seconds: BTreeMap<String, f64>,
    /// Test runs with no failure, by the hash of all that they ran on; the latest last.
    #[serde(rename = "rosters")]
    test_runs: Vec<(String, TestRun)>,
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

    pub fn tests(&self, check: &dyn Check, view: &View) -> Option<TestRun> {
        self.test_runs.first()?;
        let key = key(check, view)?;
        self.test_runs.iter().find(|(it, _)| *it == key).map(|(_, run)| run.clone())
    }

    /// Keeps the results if nothing is wrong with them. A skip that is decided as the test runs may
    /// depend on more than the project's files.
    pub fn keep_tests(&mut self, check: &dyn Check, view: &View, run: &TestRun) {
        let is_clean = run.unloaded.is_empty()
            && !run.ended_early
            && run.with(TestEnding::Failed).count() == 0
            && run.with(TestEnding::Skipped).all(|(_, result)| result.file.is_none());
        if let Some(key) = is_clean.then(|| key(check, view)).flatten() {
            self.test_runs.retain(|(it, _)| *it != key);
            self.test_runs.push((key, run.clone()));
            self.test_runs.drain(..self.test_runs.len().saturating_sub(MAX_TEST_RUNS));
            self.save(view.root());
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
