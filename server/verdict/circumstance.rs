//! The reasons that come from the course of a run or of its proposal, and not from the checks.

use crate::run::{Cancelled, Evidence, Verdict};
use crate::text::{count, cut};

const MAX_QUOTED_LETTERS: usize = 240;

#[derive(Debug, Clone, PartialEq)]
pub enum Circumstance {
    /// A question was answered, which no check can judge.
    Answered,
    /// The user stopped the run.
    Cancelled,
    PlanRefused,
    /// The run could not go on, or ended without a result. The text says why.
    Broke(String),
    /// A `before_finish` hook refused, and has not been satisfied since.
    HookRefused,
    /// The quick fix invents something that only the author can know.
    Guess,
    /// The quick fixes are used up, and there is no model to turn to.
    NoModelLeft,
    /// The model did not get to finish. The checks can tell that a problem is gone, but not that an
    /// instruction was carried out, so only an instruction loses its `verified`.
    StoppedEarly {
        why: String,
        is_instruction: bool,
    },
    /// The model was told what is wrong, and changed nothing more.
    Idle,
    /// The model says that the task cannot be done as it is given, or asks a question.
    Declined(String),
    /// Only the fast checks have finished.
    TestsRunning,
    /// The user has changed the proposal, and the checks have yet to say anything of the new text.
    Amended,
    /// Under `strict`, the tests have passed and the experiments have not ended.
    ExperimentsRunning,
    /// The fast checks gave the model something to mend, so the tests were not started.
    TestsNotRun,
    /// The text was offered while its tests ran, and they never ended.
    StoppedBeforeTests,
    /// A review was answered. The number is that of its findings, if all could be placed.
    Reviewed(Option<usize>),
    /// The text was merged with later changes, and had this evidence before. A guess or an
    /// unfinished instruction passes the checks too, so a merge never raises a verdict.
    Merged(Box<Evidence>),
    /// Only older journals have this: a part of a proposal is now checked before it is written.
    SomeFilesAccepted,
    /// The editor made only some of the edits.
    PartlyApplied,
    PartlyUndone,
    AppliedAfterWithdrawal,
}

/// Where a circumstance's words go, in the one line that gives the reasons.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Placement {
    First,
    Last,
    /// The checks' results are not about this text, so they are left out.
    Alone,
}

impl Circumstance {
    /// The best verdict that it allows.
    pub fn limit(&self) -> Verdict {
        match self {
            Self::StoppedEarly { is_instruction: false, .. } | Self::NoModelLeft | Self::Idle => {
                Verdict::Verified
            }
            Self::Answered | Self::Reviewed(_) => Verdict::Clean,
            Self::Merged(earlier) => earlier.verdict,
            Self::StoppedBeforeTests
            | Self::SomeFilesAccepted
            | Self::PartlyApplied
            | Self::PartlyUndone
            | Self::AppliedAfterWithdrawal => Verdict::Unverified,
            Self::HookRefused
            | Self::Guess
            | Self::StoppedEarly { .. }
            | Self::Declined(_)
            | Self::TestsRunning
            | Self::Amended
            | Self::ExperimentsRunning
            | Self::TestsNotRun => Verdict::Unverified,
            Self::Broke(_) => Verdict::Failed,
            Self::Cancelled | Self::PlanRefused => Verdict::Cancelled,
        }
    }

    /// What the user reads, where the verdict would be `so_far` without it.
    pub(super) fn words(&self, so_far: Verdict) -> Option<(Placement, String)> {
        use Placement::{Alone, First, Last};
        let (placement, text) = match self {
            Self::Answered => (Alone, "answered; no check ran"),
            Self::Cancelled => return Some((Alone, Cancelled.to_string())),
            Self::PlanRefused => (Alone, "the plan was not approved"),
            Self::Broke(why) => (Alone, why.as_str()),
            Self::HookRefused | Self::Guess if so_far != Verdict::Verified => return None,
            Self::HookRefused => (First, "a hook refused to let the run finish"),
            Self::Guess => (First, "the quick fix is a guess, so review it carefully"),
            Self::NoModelLeft if so_far != Verdict::Failed => return None,
            Self::NoModelLeft => (Last, "no quick fix solves it, and no model is set"),
            // What is wrong with the change matters more than how the run came to end.
            Self::StoppedEarly { why, .. } if so_far == Verdict::Verified => (First, why.as_str()),
            Self::StoppedEarly { why, .. } => (Last, why.as_str()),
            Self::Idle => (Last, "stopped because the model made no further change"),
            Self::Declined(words) => {
                let placement = if so_far == Verdict::Unverified { Last } else { First };
                let words = Vec::from_iter(words.split_whitespace()).join(" ");
                return Some((
                    placement,
                    format!("the model stopped, and says: “{}”", cut(&words, MAX_QUOTED_LETTERS)),
                ));
            }
            Self::ExperimentsRunning => (First, "Rein is still looking for concerns"),
            Self::TestsNotRun if so_far == Verdict::Failed => return None,
            Self::TestsNotRun => (Last, "no tests ran"),
            Self::TestsRunning => (First, "the tests are still running"),
            Self::Amended => (Alone, "you changed the proposal, so the checks are running again"),
            Self::StoppedBeforeTests => (Alone, "the run was stopped before its tests ended"),
            Self::Reviewed(None) => (Alone, "the review is written; no check ran"),
            Self::Reviewed(Some(findings)) => {
                let findings = count(*findings, "finding");
                return Some((Alone, format!("the model's review has {findings}; no check ran")));
            }
            Self::Merged(earlier) if earlier.verdict.rank() >= so_far.rank() => return None,
            Self::Merged(earlier) => {
                return Some((First, format!("{}; merged, and checked again", earlier.reason)));
            }
            Self::SomeFilesAccepted => (
                Alone,
                "only some files were accepted, so the verdict no longer holds: no check ran on this text",
            ),
            Self::PartlyApplied => {
                (Alone, "only a part of the proposal was applied, so its verdict no longer holds")
            }
            Self::PartlyUndone => {
                (Alone, "a part of the applied change was undone, so its verdict no longer holds")
            }
            Self::AppliedAfterWithdrawal => {
                (Alone, "the proposal was withdrawn before you applied it, so it has no verdict")
            }
        };
        Some((placement, text.to_owned()))
    }
}
