//! A list of reasons. The verdict is the worst that any of them allows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::circumstance::{Circumstance, Placement};
use super::reason::{Clean, Doubt, Failure, Fault, Observation, Reason};
use super::wording::{model, user};
use crate::checks::{About, Report};
use crate::flags::Signs;
use crate::run::{CheckResult, Concern, Evidence, Flag, Verdict};
use crate::sort::Sort;
use crate::text::advise_once;

const MAX_ALIKE: usize = 3;

#[derive(Debug, Clone)]
pub struct Judgement {
    pub(super) reasons: Vec<Reason>,
    checks: Vec<CheckResult>,
}

impl Judgement {
    pub(super) fn new() -> Self {
        Self { reasons: Vec::new(), checks: Vec::new() }
    }

    /// For an ending that no check had a part in.
    pub fn of(circumstance: Circumstance) -> Self {
        Self::new().with(circumstance)
    }

    /// For an existing change in which no file that can be read differs.
    pub fn of_no_change(unseen: BTreeMap<PathBuf, String>) -> Self {
        let mut judgement = Self::new();
        judgement.add_all(unseen.is_empty().then_some(Clean::NoChange));
        judgement.add_all(
            unseen.into_iter().map(|(path, cause)| Doubt::UnsupportedFile { path, cause }),
        );
        judgement
    }

    /// A verdict that was drawn earlier, of which only the words are kept.
    pub fn recorded(evidence: Evidence) -> Self {
        Self { checks: evidence.checks.clone(), reasons: vec![Reason::Recorded(evidence)] }
    }

    pub fn with(mut self, circumstance: Circumstance) -> Self {
        self.add(circumstance);
        self
    }

    /// Adds lines for the user that have no bearing on the verdict.
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.add_all(notes.into_iter().map(Observation::Note));
        self
    }

    pub fn with_leading_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.reasons.splice(..0, notes.into_iter().map(|note| Observation::Note(note).into()));
        self
    }

    pub fn verdict(&self) -> Verdict {
        self.reasons.iter().map(Reason::limit).fold(Verdict::Verified, worse)
    }

    pub fn is_of_a_guess(&self) -> bool {
        self.reasons.iter().any(|it| matches!(it, Reason::Circumstance(Circumstance::Guess)))
    }

    /// The wording for the user.
    pub fn evidence(&self) -> Evidence {
        let is_from_checks = |it: &&Reason| !matches!(it, Reason::Circumstance(_));
        let reasons: Vec<_> = self.reasons.iter().filter(is_from_checks).collect();
        let mut evidence = Evidence {
            verdict: reasons.iter().map(|it| it.limit()).fold(Verdict::Verified, worse),
            strength: reasons.iter().filter_map(|it| it.strength()).min(),
            checking: reasons.iter().any(|it| matches!(it, Reason::Recorded(it) if it.checking)),
            reason: user::headline(&reasons),
            checks: self.checks.clone(),
            flags: reasons.iter().flat_map(|it| it.flags()).cloned().collect(),
            concerns: reasons.iter().flat_map(|it| it.concerns()).cloned().collect(),
            allowed: reasons.iter().flat_map(|it| it.allowed()).cloned().collect(),
            notes: reasons.iter().flat_map(|it| user::notes(it)).collect(),
        };
        // What this machine lacks says less about the change than any other concern.
        evidence.concerns.stable_sort_by_key(|it| it.kind == "check_not_run");
        for reason in &self.reasons {
            let Reason::Circumstance(circumstance) = reason else { continue };
            if let Some((placement, words)) = circumstance.words(evidence.verdict) {
                let parts = match placement {
                    Placement::First => [words, evidence.reason],
                    Placement::Last => [evidence.reason, words],
                    Placement::Alone => {
                        (evidence.checks, evidence.flags, evidence.concerns, evidence.allowed) =
                            Default::default();
                        evidence.checking = false;
                        [words, String::new()]
                    }
                };
                evidence.reason =
                    Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join("; ");
            }
            match circumstance {
                Circumstance::TestsRunning
                | Circumstance::ExperimentsRunning
                | Circumstance::Amended => evidence.checking = true,
                // The experiments are not repeated on the merged text.
                Circumstance::Merged(earlier) => {
                    evidence.concerns.clone_from(&earlier.concerns);
                    evidence.strength = evidence.strength.min(earlier.strength);
                }
                _ => {}
            }
            evidence.verdict = worse(evidence.verdict, circumstance.limit());
        }
        for advice in reasons.iter().filter_map(|it| user::advice(it)) {
            let Evidence { reason, concerns, notes, checks, .. } = &mut evidence;
            let concerns = concerns.iter_mut().map(|it| &mut it.message);
            let summaries = checks.iter_mut().map(|it| &mut it.summary);
            advise_once(
                &advice,
                [reason].into_iter().chain(concerns).chain(notes).chain(summaries),
            );
        }
        evidence.strength.take_if(|_| evidence.verdict != Verdict::Verified);
        evidence
    }

    /// The evidence as it will be if the user accepts the flags. `None` if there is none to accept.
    pub fn evidence_with_flags_allowed(&self) -> Option<Evidence> {
        let mut allowed = self.clone();
        allowed.reasons.retain(|it| !matches!(it, Reason::Circumstance(Circumstance::Idle)));
        let has_any = allowed.allow(|_| true);
        has_any.then(|| allowed.evidence())
    }

    /// Accepts these flags, and returns whether there was any.
    pub(super) fn allow(&mut self, is_allowed: impl Fn(&Flag) -> bool) -> bool {
        let mut has_any = false;
        for reason in &mut self.reasons {
            // A run that ended early has no results, whatever the user thinks of its cause.
            if let Reason::Flag(flag) = reason
                && is_allowed(flag)
                && (flag.kind != "early_exit" || flag.line.is_some())
            {
                *reason = Reason::Allowed(flag.clone().without_remedy());
                has_any = true;
            }
        }
        has_any
    }

    pub(super) fn lower_to_concerns(&mut self, is_only_concern: impl Fn(&Flag) -> bool) {
        for reason in &mut self.reasons {
            if let Reason::Flag(flag) = reason
                && is_only_concern(flag)
            {
                *reason = Reason::Concern(flag.clone().without_remedy());
            }
        }
    }

    /// Keeps the first few concerns of each kind in each file, and has the last of them count the rest.
    pub(super) fn fold_repeated_concerns(&mut self) {
        let key = |it: &Concern| (it.kind.clone(), it.path.clone());
        let mut counts: BTreeMap<_, (usize, usize)> = BTreeMap::new();
        self.concerns().for_each(|it| counts.entry(key(it)).or_default().1 += 1);
        self.reasons.retain_mut(|reason| {
            let Reason::Concern(concern) = reason else { return true };
            let (seen, total) = counts.entry(key(concern)).or_default();
            *seen += 1;
            if *seen == MAX_ALIKE && total > seen {
                concern.message += &format!(" (and {} more like it in this file)", *total - *seen);
            }
            *seen <= MAX_ALIKE
        });
    }

    pub fn faults(&self) -> Vec<Fault> {
        let faults = |reason: &Reason| match reason {
            Reason::Failure(failure) => failure.faults(),
            _ => Vec::new(),
        };
        self.reasons.iter().flat_map(faults).collect()
    }

    /// Whether it could come out otherwise on the same files, once a tool is there or has more time.
    pub fn depends_on_the_machine(&self) -> bool {
        self.reasons.iter().any(|reason| match reason {
            Reason::Doubt(doubt) => !matches!(
                doubt,
                Doubt::Unread(_)
                    | Doubt::Concerns(_)
                    | Doubt::UnsupportedFile { .. }
                    | Doubt::SettingsIgnored
            ),
            reason => matches!(reason, Reason::Failure(Failure::CheckBroken(_))),
        })
    }

    /// The concerns, worded for a model that could do better.
    pub fn concerns_for_model(&self) -> Option<String> {
        model::concerns(self.concerns())
    }

    pub(super) fn concerns(&self) -> impl Iterator<Item = &Concern> {
        self.reasons.iter().flat_map(Reason::concerns)
    }

    pub(super) fn add_concern(&mut self, concern: Concern) {
        self.reasons.push(Reason::Concern(concern));
    }

    /// Takes in what was graded by the task.
    pub(super) fn add_signs(&mut self, signs: &Signs) {
        self.add_all(signs.flags.iter().cloned());
        signs.concerns.iter().cloned().for_each(|it| self.add_concern(it));
        self.add_all(signs.asked_for.iter().cloned().map(Observation::AskedFor));
    }

    /// The wording for the model, where it could do better: the failure in full, or the flags.
    pub fn feedback(&self) -> Option<String> {
        model::feedback(&self.reasons)
    }

    pub(super) fn add(&mut self, reason: impl Into<Reason>) {
        self.reasons.push(reason.into());
    }

    pub(super) fn add_all(&mut self, reasons: impl IntoIterator<Item = impl Into<Reason>>) {
        self.reasons.extend(reasons.into_iter().map(Into::into));
    }

    /// Lists a check in the evidence. `passed` means that nothing in it speaks against the change.
    pub(super) fn add_check(&mut self, about: &About, report: &Report, passed: bool) {
        self.checks.push(report.result(about.command.clone(), passed));
        self.add_all((report.needs_trust && !passed).then_some(Observation::TrustWouldFetch));
    }

    /// Takes in the judgement of one check. Of an optional one, the doubts become notes.
    pub(super) fn absorb(&mut self, mut other: Self, is_optional: bool) {
        if is_optional && other.has_doubt() && !other.has_failure() {
            other.checks.clear();
            other.reasons.retain(|it| !matches!(it, Reason::Observation(_)));
        }
        self.checks.extend(other.checks);
        self.add_all(other.reasons.into_iter().map(|reason| match reason {
            Reason::Doubt(doubt) if is_optional => Observation::OptionalDoubt(doubt).into(),
            reason => reason,
        }));
    }

    pub(super) fn has_failure(&self) -> bool {
        self.reasons.iter().any(|it| matches!(it, Reason::Failure(_)))
    }

    pub(super) fn has_regression_test(&self) -> bool {
        self.reasons
            .iter()
            .any(|it| matches!(it, Reason::Observation(Observation::RegressionTest(_))))
    }

    pub(super) fn has_doubt(&self) -> bool {
        self.reasons.iter().any(|it| matches!(it, Reason::Doubt(_)))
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
