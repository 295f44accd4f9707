//! `--review`: a model with a fresh window looks for faults, and the editor answers them.
//!
//! Invariant: a reviewer's word never changes a verdict. Only the checks on the new text do.

use anyhow::Result;

use crate::agent::Run;
use crate::agent::briefing::Brief;
use crate::agent::cast::Cast;
use crate::agent::dialogue::Dialogue;
use crate::agent::job::Job;
use crate::agent::role::Role;
use crate::agent::steps::Ending;
use crate::run::{Span, Verdict};
use crate::text::{self, Lines};

const ALL_CLEAR: &str = "NO FINDINGS";

pub fn hold(run: &mut Run, job: &mut Job, cast: &Cast) -> Result<Ending> {
    let mut rounds_left = run.config.settings.review_rounds;
    let note = loop {
        if job.judgement()?.verdict() == Verdict::Failed {
            return Ok(Ending::Done);
        }
        job.reporter().status("Reviewing");
        let mut reviewer = Dialogue::new(Role::Reviewer, &cast.reviewer);
        let brief = brief_for_reviewer(&run.brief, job)?;
        if let Ending::Stopped(why) = reviewer.go_on(job, &brief)? {
            break format!("The review did not finish: {why}.");
        }
        let findings = reviewer.last_words().unwrap_or_default();
        if is_all_clear(&findings) {
            break "The reviewer found no fault.".to_owned();
        }
        let reviewed = job.view.fingerprint();
        if rounds_left > 0 {
            rounds_left -= 1;
            let editor = super::editor(&mut run.dialogue, cast);
            let request = format!(
                "A reviewer read the change. Mend the findings that are right, and say why any is wrong.\n{findings}"
            );
            editor.add_to_task(&mut run.brief, &request);
            if let stopped @ Ending::Stopped(_) = editor.go_on(job, &run.brief)? {
                job.notes.push(format!("The reviewer's findings may still hold: {findings}"));
                return Ok(stopped);
            }
        }
        if job.view.fingerprint() == reviewed {
            break format!("The reviewer's findings are still open: {findings}");
        }
    };
    job.notes.push(note);
    Ok(Ending::Done)
}

/// The verdict comes last, after any reasoning. The words within a finding do not count.
fn is_all_clear(reply: &str) -> bool {
    let last_line = reply.lines().next_back().unwrap_or_default();
    last_line.trim_matches(|letter: char| !letter.is_alphanumeric()).eq_ignore_ascii_case(ALL_CLEAR)
}

fn brief_for_reviewer(editors: &Brief, job: &mut Job) -> Result<Brief> {
    let proposal = job.view.proposal();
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
    let evidence = job.judgement()?.evidence();
    let text = format!(
        "Review the change that was made for this task:\n{}\n\nThe checks say: {}: {}",
        editors.text, evidence.verdict, evidence.reason
    );
    Ok(Brief { text, places, ..editors.clone() })
}
