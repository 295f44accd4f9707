//! `rein apply` and `rein undo`, and what the terminal says of a proposal that it writes or leaves.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::invocation::Invocation;
use super::report::{self, EXIT_NOT_VERIFIED};
use super::terminal::Terminal;
use crate::config::{Config, Overrides};
use crate::front::results;
use crate::journal;
use crate::run::{Outcome, Proposal, Reporter, Verdict};
use crate::session::{Applied, ApplyMode, OnDisk, Refusal, Session, State, Undone};
use crate::text::count;

/// `rein apply RUN`.
pub fn stored(call: &Invocation, name: &str) -> Result<ExitCode> {
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let session = open(call, name, &reporter)?;
    let run = session.id();
    let outcome = session.proposed().filter(|_| session.status().state != Some(State::Checking));
    let outcome = outcome.with_context(|| {
        format!("run {run} has not finished; continue it with `rein resume {run}`")
    })?;
    ensure!(!outcome.proposal.is_empty(), "run {run} proposed no change");
    let outcome = Outcome { error: None, ..outcome };
    if !call.common.json {
        report::proposal(&outcome);
        report::evidence(&outcome);
    }
    let verdict = outcome.evidence.verdict;
    if verdict != Verdict::Verified
        && !reporter.approve(format!("This proposal is {verdict}. Apply anyway?"))?
    {
        let why = format!("the proposal is {verdict}; `--yes` applies it anyway");
        return Ok(refuse(call, outcome, why));
    }
    write(call, &terminal, &session, outcome)
}

/// `rein undo RUN`.
pub fn undo(call: &Invocation, name: &str) -> Result<ExitCode> {
    let (_terminal, reporter) = Terminal::open(&call.common)?;
    let session = open(call, name, &reporter)?;
    let (diff, error) = match session.undo() {
        Ok(Undone { changes, was_merged, .. }) => {
            if !call.common.json {
                report::diff(&changes.diff());
            }
            let kept = if was_merged { ", and your later changes are kept" } else { "" };
            report::line(&format!(
                "Undid the change to {}{kept}.",
                files(call, session.root(), &changes)
            ));
            (changes.diff(), None)
        }
        Err(error) => {
            (String::new(), Some(format!("nothing was written: {}", error.downcast::<Refusal>()?)))
        }
    };
    error.iter().for_each(|message| report::error(message));
    if call.common.json {
        let run = session.id();
        report::json(&json!({"run": run, "undone": error.is_none(), "diff": diff, "error": error}));
    }
    Ok(ExitCode::from(if error.is_some() { EXIT_NOT_VERIFIED } else { 0 }))
}

/// `shown` is the outcome that the user has seen.
pub fn write(
    call: &Invocation,
    terminal: &Terminal,
    session: &Session,
    shown: Outcome,
) -> Result<ExitCode> {
    let applied = session.apply(&ApplyMode::Whole);
    terminal.stop_spinning();
    let was_merged = match applied {
        Ok(Applied::Written { was_merged }) => was_merged,
        Ok(Applied::Discarded) => return Ok(leave(call, &shown)),
        Ok(Applied::DeletionRefused(names)) => {
            let why = format!("it deletes {names}; confirm that in a terminal, or pass `--yes`");
            return Ok(refuse(call, shown, why));
        }
        Err(error) => return Ok(refuse(call, shown, error.downcast::<Refusal>()?.0)),
    };
    let status = session.status();
    let outcome = Outcome { error: None, ..status.outcome.unwrap_or(shown) };
    let is_whole = status.state == Some(State::Applied);
    if was_merged || !is_whole {
        report::evidence(&outcome);
    }
    if call.common.json {
        report::json(&results::outcome_as_json(&outcome, true));
    }
    report::line(&format!("Applied to {}.", files(call, session.root(), &outcome.proposal)));
    Ok(ExitCode::from(if is_whole { 0 } else { EXIT_NOT_VERIFIED }))
}

pub fn leave(call: &Invocation, outcome: &Outcome) -> ExitCode {
    if call.common.json {
        outcome.error.iter().for_each(|message| report::error(message));
        report::json(&results::outcome_as_json(outcome, false));
    } else if !outcome.proposal.is_empty() {
        report::line(&format!(
            "Your files are unchanged. To apply the change: rein apply {}",
            outcome.run
        ));
    }
    report::exit_code(outcome)
}

fn refuse(call: &Invocation, outcome: Outcome, why: String) -> ExitCode {
    let message = format!("nothing was written: {why}");
    report::error(&message);
    if call.common.json {
        report::json(&results::outcome_as_json(
            &Outcome { error: Some(message), ..outcome },
            false,
        ));
    }
    ExitCode::from(EXIT_NOT_VERIFIED)
}

fn open(call: &Invocation, name: &str, reporter: &Reporter) -> Result<Session> {
    let stored = journal::find(&call.root, name)?;
    let config = Config::load(&stored.header.root, &Overrides::default())?;
    Ok(Session::open(&stored, Arc::new(OnDisk(config.into())), reporter))
}

/// How many files, and where they are if the run is another project's.
fn files(call: &Invocation, root: &Path, proposal: &Proposal) -> String {
    let files = count(proposal.changes.len(), "file");
    if call.root == root { files } else { format!("{files} of {}", root.display()) }
}
