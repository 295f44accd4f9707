//! A list of reasons. The verdict is the worst that any of them allows.

use super::circumstance::{Circumstance, Placement};
use crate::run::{Evidence, Verdict};

#[derive(Debug, Clone)]
pub struct Judgement {
    /// What the checks showed, or what a journal recorded.
    recorded: Evidence,
    feedback: Option<String>,
    circumstances: Vec<Circumstance>,
}

impl Judgement {
    /// For an ending that no check had a part in.
    pub fn of(circumstance: Circumstance) -> Self {
        Self::recorded(Evidence::without_checks(Verdict::Verified, "")).with(circumstance)
    }

    /// A verdict that was drawn earlier, of which only the words are kept.
    pub fn recorded(evidence: Evidence) -> Self {
        Self { recorded: evidence, feedback: None, circumstances: Vec::new() }
    }

    pub fn with(mut self, circumstance: Circumstance) -> Self {
        self.circumstances.push(circumstance);
        self
    }

    /// Adds lines for the user that have no bearing on the verdict.
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.recorded.notes.extend(notes);
        self
    }

    pub fn with_leading_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.recorded.notes.splice(..0, notes);
        self
    }

    pub fn with_feedback(self, feedback: Option<String>) -> Self {
        Self { feedback, ..self }
    }

    pub fn verdict(&self) -> Verdict {
        self.circumstances.iter().map(Circumstance::limit).fold(self.recorded.verdict, worse)
    }

    /// The wording for the user.
    pub fn evidence(&self) -> Evidence {
        let mut evidence = self.recorded.clone();
        for circumstance in &self.circumstances {
            if let Some((placement, words)) = circumstance.words(evidence.verdict) {
                let parts = match placement {
                    Placement::First => [words, evidence.reason],
                    Placement::Last => [evidence.reason, words],
                    Placement::Alone => {
                        (evidence.checks, evidence.flags) = Default::default();
                        [words, String::new()]
                    }
                };
                evidence.reason =
                    Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join("; ");
            }
            evidence.verdict = worse(evidence.verdict, circumstance.limit());
        }
        evidence
    }

    /// The wording for the model, where it could do better: the failure in full, or the flags.
    pub fn feedback(&self) -> Option<String> {
        self.feedback.clone()
    }
}

fn worse(one: Verdict, other: Verdict) -> Verdict {
    let order = |verdict| match verdict {
        Verdict::Cancelled => 0,
        Verdict::Failed => 1,
        Verdict::Unverified => 2,
        Verdict::Clean => 3,
        Verdict::Verified => 4,
    };
    std::cmp::min_by_key(one, other, |verdict| order(*verdict))
}
