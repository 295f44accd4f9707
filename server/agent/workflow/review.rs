//! `--review`: a model with a fresh window looks for faults, and the editor answers them.
//!
//! Invariant: a reviewer's word never changes a verdict. Only the checks on the new text do.

use anyhow::Result;

use crate::agent::client::Ending;
use crate::agent::role::Role;
use crate::agent::run::Run;
use crate::agent::{agent_loop, checking};
use crate::run::{Proposal, Span, Verdict};
use crate::text::{self, Lines};

const ALL_CLEAR: &str = "NO FINDINGS";

pub fn review(run: &mut Run) -> Result<Ending> {
    let mut rounds_left = run.config.settings.review_rounds;
    let note = loop {
        let evidence = checking::check(run)?.evidence();
        if evidence.verdict == Verdict::Failed {
            return Ok(Ending::Done);
        }
        run.reporter.status("Reviewing");
        let mut reviewer = run.fork(Role::Reviewer, Some(&run.models()?.reviewer));
        reviewer.assignment.places = changed_places(&run.view.proposal());
        reviewer.assignment.text = format!(
            "Review the change that was made for this task:\n{}\n\nThe checks say: {}: {}",
            run.assignment.text, evidence.verdict, evidence.reason
        );
        if let Some(why) = agent_loop::run_model(&mut reviewer)?.fault() {
            break format!("The review did not finish: {why}.");
        }
        let findings = reviewer.conversation.answer().unwrap_or_default();
        if is_all_clear(&findings) {
            break "The reviewer found no problems.".to_owned();
        }
        let reviewed = run.view.fingerprint();
        if rounds_left > 0 {
            rounds_left -= 1;
            let request = format!(
                "A reviewer read the change. Mend the findings that are right, and say why any is wrong.\n{findings}"
            );
            run.add_to_task(&request);
            let ending = agent_loop::run_model(run)?;
            if !matches!(ending, Ending::Done) {
                run.checks
                    .notes
                    .push(format!("The reviewer's findings may still apply: {findings}"));
                return Ok(ending);
            }
        }
        if run.view.fingerprint() == reviewed {
            break format!("The reviewer's findings are still open: {findings}");
        }
    };
    run.checks.notes.push(note);
    Ok(Ending::Done)
}

/// The verdict comes last, after any reasoning. The words within a finding do not count.
fn is_all_clear(reply: &str) -> bool {
    let last_line = reply.lines().next_back().unwrap_or_default();
    last_line.trim_matches(|letter: char| !letter.is_alphanumeric()).eq_ignore_ascii_case(ALL_CLEAR)
}

fn changed_places(proposal: &Proposal) -> Vec<Span> {
    let mut places = Vec::new();
    for change in &proposal.changes {
        let (before, after) =
            (change.before.as_deref().unwrap_or(""), change.after.as_deref().unwrap_or(""));
        let lines = Lines::new(after);
        let starts = text::minimal_edits(after, before)
            .into_iter()
            .map(|edit| lines.point(edit.byte_range.start));
        places.extend(
            starts.filter(|_| change.after.is_some()).map(|it| Span::line(&change.path, it.line)),
        );
    }
    places
}
