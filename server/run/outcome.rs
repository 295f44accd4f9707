//! How a run ended: its verdict, the evidence for it, and what it proposes.

use std::fmt;
use std::ops::AddAssign;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::proposal::Proposal;

/// Sorts by the time at which the run started.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(String);

impl RunId {
    pub fn generate() -> Self {
        let now = jiff::Timestamp::now();
        let (millisecond, random) = (now.subsec_millisecond(), fastrand::u16(..0x1000));
        Self(format!("{}-{millisecond:03}{random:03x}", now.strftime("%Y%m%d-%H%M%S")))
    }

    /// An id names a file, so it can hold nothing that leads out of a folder.
    pub fn parse(text: &str) -> Option<Self> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        (is_plain && !text.is_empty()).then(|| Self(text.to_owned()))
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Verified,
    Clean,
    Unverified,
    Failed,
    Cancelled,
}

impl Verdict {
    /// Higher is better.
    pub fn rank(self) -> u8 {
        match self {
            Self::Verified | Self::Clean => 2,
            Self::Unverified => 1,
            Self::Failed | Self::Cancelled => 0,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Verified => "verified",
            Self::Clean => "clean",
            Self::Unverified => "unverified",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    /// As a user would type it.
    pub command: String,
    /// Nothing that it reports speaks against the edit.
    pub passed: bool,
    /// It passed although the command fails, as with tests that failed before the edit too.
    #[serde(default)]
    pub tolerated: bool,
    /// Such as "passes" or "14 tests pass, 2 skipped".
    pub summary: String,
    pub seconds: f64,
}

/// A way of passing the checks without fixing the problem.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    /// A fixed name for scripts, such as `suppression` or `test_removed`.
    pub kind: String,
    pub path: PathBuf,
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for Flag {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.path.display(), self.message)
    }
}

/// A verdict, with all that was seen to support it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub verdict: Verdict,
    /// One line, such as "cargo check passes; 14 tests pass, 2 skipped".
    pub reason: String,
    pub checks: Vec<CheckResult>,
    pub flags: Vec<Flag>,
    /// Further lines for the user: what was fixed, what was left, what to do next.
    pub notes: Vec<String>,
}

impl Evidence {
    pub fn has_failing_check(&self) -> bool {
        self.checks.iter().any(|check| !check.passed)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub requests: u64,
    /// The cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Of the models for which the user has given prices.
    pub cost: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests = self.requests.saturating_add(other.requests);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost = self.cost.into_iter().chain(other.cost).reduce(|sum, cost| sum + cost);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub run: RunId,
    pub evidence: Evidence,
    pub proposal: Proposal,
    /// The model's last words: the answer to a question, or its account of the change.
    pub answer: Option<String>,
    /// No model had a hand in the proposal, so "Try again with the model" is worth offering.
    pub is_quick_fix: bool,
    /// Why the run could not go on, where the user must mend the set-up: a provider that is down.
    pub error: Option<String>,
    pub usage: Usage,
    pub seconds: f64,
}
