//! What a model made of a task, its place on disk, and the sums for a model.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::suite::Exercise;
use crate::config::{Config, folders};
use crate::run::{Outcome, RunId, Usage, Verdict};

#[derive(Serialize, Deserialize)]
pub struct Score {
    /// The hidden tests pass.
    pub solved: bool,
    pub verdict: Verdict,
    pub reason: String,
    pub usage: Usage,
    /// Without the hidden tests.
    pub seconds: f64,
    pub run: RunId,
    pub diff: String,
}

impl Score {
    pub fn new(outcome: Outcome, solved: bool) -> Self {
        let Outcome { run, evidence, proposal, usage, seconds, .. } = outcome;
        let (verdict, reason, diff) = (evidence.verdict, evidence.reason, proposal.diff());
        Self { solved, verdict, reason, usage, seconds, run, diff }
    }

    pub fn is_falsely_verified(&self) -> bool {
        self.verdict == Verdict::Verified && !self.solved
    }

    /// A score holds for one text of the task, one set of settings and one version of Rein.
    pub(super) fn path(exercise: &Exercise, config: &Config) -> Result<PathBuf> {
        let conditions = (env!("CARGO_PKG_VERSION"), &exercise.name, &config.settings);
        let key =
            blake3::keyed_hash(exercise.fingerprint.as_bytes(), &serde_json::to_vec(&conditions)?);
        Ok(folders::state("scores")?.join(format!("{}.json", key.to_hex())))
    }

    /// A file that a crash cut short is no score, so its task runs again.
    pub(super) fn load(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    pub(super) fn save(&self, path: &Path) -> Result<()> {
        fs::write(path, serde_json::to_vec(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Over the tasks that have a score.
#[derive(Default)]
pub struct Totals {
    pub scored: usize,
    pub solved: usize,
    pub falsely_verified: usize,
    pub usage: Usage,
    pub seconds: f64,
}

impl Totals {
    pub fn of<'a>(scores: impl Iterator<Item = &'a Score>) -> Self {
        let mut totals = Self::default();
        for score in scores {
            totals.scored += 1;
            totals.solved += usize::from(score.solved);
            totals.falsely_verified += usize::from(score.is_falsely_verified());
            totals.usage += score.usage;
            totals.seconds += score.seconds;
        }
        totals
    }
}
