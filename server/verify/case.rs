//! Gathers what speaks for and against an edit, and draws the verdict from it.

use super::runner;
use crate::checks::{Check, Obstacle, Report};
use crate::run::{CheckResult, Evidence, Flag, Verdict};
use crate::verdict::Judgement;

#[derive(Default)]
pub struct Case {
    /// Why the problem remains. Any one makes the verdict `failed`.
    failures: Vec<String>,
    /// Why Rein cannot vouch for it. Any one makes the verdict `unverified`.
    doubts: Vec<String>,
    seen: Vec<String>,
    feedback: Vec<String>,
    checks: Vec<CheckResult>,
    flags: Vec<Flag>,
    pub notes: Vec<String>,
}

impl Case {
    pub fn fail(&mut self, reason: String, feedback: String) {
        self.failures.push(reason);
        self.tell(feedback);
    }

    pub fn doubt(&mut self, reason: String) {
        if !self.doubts.contains(&reason) {
            self.doubts.push(reason);
        }
    }

    /// A doubt that is worth telling beside a failure too, as it may be the cause.
    pub fn hindrance(&mut self, reason: String) {
        match self.has_failed() {
            true => self.failures.push(reason),
            false => self.doubt(reason),
        }
    }

    /// Something that the model could mend.
    pub fn tell(&mut self, feedback: String) {
        self.feedback.push(feedback);
    }

    pub fn saw(&mut self, fact: String) {
        if !self.seen.contains(&fact) {
            self.seen.push(fact);
        }
    }

    pub fn flag(&mut self, flag: Flag) {
        self.flags.push(flag);
    }

    pub fn record(&mut self, check: &dyn Check, report: &Report, passed: bool) {
        self.checks.push(runner::result(check, report, passed));
    }

    /// A check that could not run is a doubt, unless it was an extra.
    pub fn obstacle(&mut self, check: &dyn Check, report: &Report, obstacle: &Obstacle) {
        let text = format!("{} {obstacle}", check.about().tool);
        if check.about().is_optional {
            self.notes.push(format!("{text}."));
        } else {
            self.record(check, report, false);
            self.doubt(text);
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn has_doubts(&self) -> bool {
        !self.doubts.is_empty()
    }

    /// `best` is the verdict if nothing speaks against it.
    pub fn into_evidence(self, best: Verdict) -> Evidence {
        let Self { failures, mut doubts, seen, checks, flags, notes, .. } = self;
        match flags.as_slice() {
            [] => {}
            [flag] => doubts.insert(0, format!("flagged at {flag}")),
            [flag, rest @ ..] => {
                doubts.insert(0, format!("flagged at {flag}, and {} more", rest.len()))
            }
        }
        let (verdict, parts) = match (failures.is_empty(), doubts.is_empty()) {
            (false, _) => (Verdict::Failed, failures),
            (true, false) => (Verdict::Unverified, [doubts, seen].concat()),
            (true, true) => (best, seen),
        };
        Evidence { verdict, reason: parts.join("; "), checks, flags, notes }
    }

    pub fn into_judgement(mut self) -> Judgement {
        if !self.flags.is_empty() {
            let flags: String = self.flags.iter().map(|flag| format!("\n- {flag}")).collect();
            self.tell(format!(
                "These changes are flagged, since they pass the checks without fixing the problem. Take them back, and fix the cause:{flags}"
            ));
        }
        let feedback = (!self.feedback.is_empty()).then(|| self.feedback.join("\n\n"));
        Judgement::recorded(self.into_evidence(Verdict::Verified)).with_feedback(feedback)
    }
}

pub fn failure_text(check: &dyn Check, report: &Report) -> String {
    let ending = report.obstacle.as_ref().map_or("fails".to_owned(), Obstacle::to_string);
    format!("`{}` {ending}:\n{}", check.about().command, report.output)
}

/// "a", "a and b", "a, b and c", "a, b, c, d and 4 more".
pub fn list(items: &[impl ToString]) -> String {
    let mut words: Vec<String> = items.iter().take(4).map(ToString::to_string).collect();
    if items.len() > words.len() {
        words.push(format!("{} more", items.len() - words.len()));
    }
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} and {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}
