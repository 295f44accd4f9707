//! How a run ended: its verdict, the evidence for it, and what it proposes.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Verdict};
use super::proposal::Proposal;

/// Sorts by the time at which the run started.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(String);

impl RunId {
    pub fn generate() -> Self {
        let now = jiff::Timestamp::now();
        let millisecond = now.subsec_millisecond();
        // Front ends that start together often share the millisecond.
        let random = String::from_iter((0..5).map(|_| fastrand::digit(36)));
        Self(format!("{}-{millisecond:03}{random}", now.strftime("%Y%m%d-%H%M%S")))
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub requests: u64,
    /// The cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Of the models whose prices are known.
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
    /// What the evidence becomes if the user accepts its flags. Absent where it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with_flags_allowed: Option<Box<Evidence>>,
    pub proposal: Proposal,
    /// The model's last words: the answer to a question, or its account of the change.
    pub answer: Option<String>,
    /// No model had a hand in the proposal, so "Try again with the model" is worth offering.
    pub is_quick_fix: bool,
    /// The quick fix invents something that only the author can know.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_guess: bool,
    /// Why the run could not go on, where the user must mend the set-up: a provider that is down.
    pub error: Option<String>,
    pub usage: Usage,
    pub seconds: f64,
}

impl Outcome {
    /// Whether it is words alone. Its verdict is then `clean`, although nothing was checked.
    pub fn is_answer(&self) -> bool {
        self.evidence.verdict == Verdict::Clean && self.proposal.is_empty() && self.answer.is_some()
    }

    /// The verdict in one word, for people.
    pub fn word(&self) -> String {
        if self.is_answer() { "answered".to_owned() } else { self.evidence.word() }
    }
}
