//! A result as the JSON and the plain text that the terminal, the hooks and the MCP server share.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::run::{Evidence, Outcome, Proposal, Usage};
use crate::session::check::{Judged, Problem, Source};
use crate::text::list;

const MAX_LISTED: usize = 50;
const MAX_IN_FULL: usize = 5;

pub fn outcome_as_json(outcome: &Outcome, is_applied: bool) -> Value {
    let mut json = as_json(&outcome.evidence, &outcome.proposal, outcome.seconds);
    json["run"] = json!(outcome.run);
    json["usage"] = json!(outcome.usage);
    json["answer"] = json!(outcome.answer);
    json["applied"] = json!(is_applied);
    json["error"] = json!(outcome.error);
    json
}

/// A check is no run, so it has no id.
pub fn judged_as_json(judged: &Judged) -> Value {
    as_json(&judged.evidence, &judged.change, judged.seconds)
}

fn as_json(evidence: &Evidence, change: &Proposal, seconds: f64) -> Value {
    json!({
        "run": null,
        "verdict": evidence.verdict,
        "reason": evidence.reason,
        "diff": change.diff(),
        "checks": evidence.checks,
        "flags": evidence.flags,
        "strength": evidence.strength,
        "concerns": evidence.concerns,
        "allowed": evidence.allowed,
        "usage": Usage::default(),
        "notes": evidence.notes,
        "answer": null,
        "applied": false,
        "error": null,
        "seconds": seconds,
    })
}

/// The verdict, a line for each flag and concern, and then the checks and the notes.
pub fn evidence_lines(evidence: &Evidence) -> Vec<String> {
    let mut lines = vec![format!(
        "{}: {}",
        evidence.word().to_uppercase(),
        evidence.headline().replace('\n', " ")
    )];
    lines.extend(
        evidence
            .remarks()
            .map(|(word, it)| format!("  ! {word}: {}", it.to_string().replace('\n', " "))),
    );
    lines.extend(evidence.checks.iter().map(|check| {
        let mark = match (check.passed, check.tolerated) {
            (true, false) => '✓',
            (true, true) => '!',
            (false, _) => '✗',
        };
        format!("  {mark} {}: {}", check.command, check.summary)
    }));
    lines.extend(evidence.notes.iter().map(|note| format!("  {note}")));
    lines.iter().flat_map(|text| text.lines()).map(str::to_owned).collect()
}

pub fn file_names(proposal: &Proposal) -> String {
    list(&Vec::from_iter(proposal.changes.iter().map(|it| it.path.display())))
}

/// "14:02" for today, and "30 Dec 14:02" for another day.
pub fn time_label(time: Timestamp) -> String {
    let [then, now] = [time, Timestamp::now()].map(|it| it.to_zoned_datetime(TimeZone::system()));
    then.strftime(if then.date() == now.date() { "%H:%M" } else { "%-d %b %H:%M" }).to_string()
}

/// The verdict, each problem with the output of the first few, and the notes.
pub fn judged_as_text(judged: &Judged) -> String {
    let Judged { evidence, problems, .. } = judged;
    let mut lines = vec![evidence.to_string()];
    for (index, problem) in problems.iter().enumerate().take(MAX_LISTED) {
        lines.push(format!("  {}", problem_line(problem)));
        let is_shown = index < MAX_IN_FULL && matches!(problem.source, Source::Command(_));
        lines.extend(problem.detail.lines().filter(|_| is_shown).map(|it| format!("    | {it}")));
    }
    lines.extend(
        (problems.len() > MAX_LISTED)
            .then(|| format!("  and {} more", problems.len() - MAX_LISTED)),
    );
    lines.extend(evidence.allowed.iter().map(|it| format!("  allowed: {it}")));
    lines.extend(evidence.notes.iter().map(|it| format!("  {it}")));
    lines.join("\n")
}

pub fn problem_line(problem: &Problem) -> String {
    format!(
        "{}: {}: {}",
        problem.label(),
        problem.place(),
        problem.message.lines().next().unwrap_or_default()
    )
}
