//! A job in words, and as the data of the custom messages.

use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::job::{Job, State};
use super::{Server, pages};
use crate::run::{Evidence, FileChange, Outcome, RunId, Verdict};

pub const HOW_TO_NAME_A_MODEL: &str = "Set `model` in Rein's settings, as PROVIDER/NAME";

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Info {
    run: RunId,
    title: String,
    state: State,
    working: bool,
    status: String,
    evidence: Option<Evidence>,
    summary: Vec<String>,
    files: Vec<Uri>,
    is_quick_fix: bool,
    can_revise: bool,
}

pub fn info(job: &Job) -> Info {
    let outcome = job.outcome.as_ref();
    let step = job.log.last().filter(|_| outcome.is_none() || job.state == State::Applying);
    let status = step.cloned().or(outcome.map(verdict_line));
    Info {
        run: job.id.clone(),
        title: job.title(),
        state: job.state,
        working: job.is_working(),
        status: status.unwrap_or_else(|| "Starting".to_owned()),
        evidence: outcome.map(|it| it.evidence.clone()),
        summary: outcome.map(summary).unwrap_or_default(),
        files: changes(job)
            .map(|change| job.errand.project.uri(job.server, &change.path))
            .collect(),
        is_quick_fix: outcome.is_some_and(|it| it.is_quick_fix),
        can_revise: job.can_revise(),
    }
}

pub fn details(job: &Job) -> Value {
    let info = info(job);
    let changes = changes(job).zip(&info.files).map(|(FileChange { path, before, after }, uri)| {
        json!({"uri": uri, "path": path.to_string_lossy(), "before": before, "after": after})
    });
    let mut details = json!(info);
    details["changes"] = changes.collect();
    details["diff"] = job.outcome.iter().map(|it| it.proposal.diff()).collect::<String>().into();
    details["answer"] = job.outcome.as_ref().and_then(|it| it.answer.clone()).into();
    details["log"] = job.log.clone().into();
    details
}

fn changes(job: &Job) -> impl Iterator<Item = &FileChange> {
    job.outcome.iter().flat_map(|outcome| &outcome.proposal.changes)
}

pub fn tell_changes(job: &mut Job) {
    if job.server.capabilities().options.events {
        let info = Some(info(job));
        if job.last_told != info {
            job.server.editor.notify("rein/run", &info);
            job.last_told = info;
        }
    }
}

/// One message with the verdict. Where there is no diff to carry them, it has the notes too.
pub fn announce(server: &Server, prefix: &str, outcome: &Outcome) {
    let Evidence { verdict, reason, notes, .. } = &outcome.evidence;
    let kind = match verdict {
        _ if outcome.error.is_some() => MessageType::ERROR,
        Verdict::Verified | Verdict::Clean | Verdict::Cancelled => MessageType::INFO,
        Verdict::Unverified | Verdict::Failed => MessageType::WARNING,
    };
    let text = match verdict {
        Verdict::Clean => reason.clone(),
        _ => verdict_line(outcome),
    };
    let notes = notes.iter().filter(|_| outcome.proposal.is_empty());
    server.editor.show(
        kind,
        notes.fold(format!("{prefix}{text}"), |text, note| {
            format!("{}. {note}", text.trim_end_matches('.'))
        }),
    );
}

/// Anything short of `verified` is in capitals, so that nobody applies it by habit.
pub fn label(outcome: &Outcome, is_provisional: bool) -> String {
    match outcome.evidence.verdict {
        _ if is_provisional => "tests running".to_owned(),
        Verdict::Verified => "verified".to_owned(),
        verdict => verdict.to_string().to_uppercase(),
    }
}

/// The label and the description of the editor's own preview.
pub fn annotation(outcome: &Outcome, is_provisional: bool) -> (String, String) {
    let flags = outcome.evidence.flags.iter().map(|flag| format!("; flagged: {flag}"));
    let description = flags.fold(outcome.evidence.reason.clone(), |text, flag| text + &flag);
    (format!("Rein: {}", label(outcome, is_provisional)), description)
}

/// The diff, under its verdict.
pub fn page(job: &Job, outcome: &Outcome) -> String {
    let mut lines = summary(outcome);
    lines.extend([String::new(), format!("Task: {}", job.title())]);
    lines.extend(outcome.answer.iter().map(|answer| format!("The model says: {}", answer.trim())));
    lines.extend([
        String::new(),
        "Nothing has changed yet. Ask for code actions here to Apply or Discard.".to_owned(),
        "To revise it, add a line `# rein: WHAT TO CHANGE`, and ask for code actions there."
            .to_owned(),
    ]);
    format!("{}\n{}", pages::commented(&lines), outcome.proposal.diff())
}

fn verdict_line(outcome: &Outcome) -> String {
    format!("{}: {}", outcome.evidence.verdict, outcome.evidence.reason)
}

fn summary(outcome: &Outcome) -> Vec<String> {
    let Evidence { verdict, reason, checks, flags, notes } = &outcome.evidence;
    let mut lines = vec![format!("{}: {reason}", verdict.to_string().to_uppercase())];
    lines.extend(checks.iter().map(|check| {
        let mark = match (check.passed, check.tolerated) {
            (true, false) => '✓',
            (true, true) => '!',
            (false, _) => '✗',
        };
        format!("  {mark} {}: {}", check.command, check.summary)
    }));
    lines.extend(flags.iter().map(|flag| format!("  ! {flag}")));
    lines.extend(
        outcome.proposal.deletions().map(|it| format!("  ! Deletes {}", it.path.display())),
    );
    lines.extend(notes.iter().map(|note| format!("  {note}")));
    lines.iter().flat_map(|text| text.lines()).map(str::to_owned).collect()
}
