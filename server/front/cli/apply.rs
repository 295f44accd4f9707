//! Writes a proposal to the user's files, after the questions that this takes.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::terminal::Terminal;
use super::{EXIT_NOT_VERIFIED, Invocation, report};
use crate::config::{Config, Overrides};
use crate::journal::Extent;
use crate::run::{Buffers, Evidence, Outcome, Proposal, Reporter, Task, Verdict};
use crate::session::{self, Application, Refreshed, Undone, Watched};
use crate::text::count;
use crate::{journal, shadow};

pub struct Applier<'a> {
    pub call: &'a Invocation,
    pub config: Arc<Config>,
    pub task: &'a Task,
    pub terminal: &'a Terminal,
    pub reporter: &'a Reporter,
}

/// `rein apply RUN`.
pub fn stored(call: &Invocation, name: &str) -> Result<ExitCode> {
    let stored = journal::find(&call.root, name)?;
    let (run, root) = (&stored.header.run, &stored.header.root);
    let outcome = stored.outcome().with_context(|| {
        format!("run {run} has not finished; `rein resume {run}` goes on with it")
    })?;
    ensure!(!outcome.proposal.is_empty(), "run {run} proposed no change");
    let config = Arc::new(Config::load(root, &Overrides::default())?);
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let applier = Applier {
        call,
        config,
        task: &stored.header.task,
        terminal: &terminal,
        reporter: &reporter,
    };
    let outcome = Outcome { error: None, ..outcome.clone() };
    if !call.common.json {
        report::diff(&outcome.proposal.diff());
        report::evidence(&outcome);
    }
    let verdict = outcome.evidence.verdict;
    if verdict != Verdict::Verified
        && !reporter.approve(format!("This proposal is {verdict}. Apply anyway?"))?
    {
        return Ok(applier
            .refuse(outcome, format!("the proposal is {verdict}; `--yes` applies it anyway")));
    }
    applier.all(outcome)
}

/// `rein undo RUN`.
pub fn undo(call: &Invocation, name: &str) -> Result<ExitCode> {
    let stored = journal::find(&call.root, name)?;
    let config = Config::load(&stored.header.root, &Overrides::default())?;
    let (diff, error) = match session::undo(&config, &stored)? {
        Undone::Written { proposal, was_merged } => {
            if !call.common.json {
                report::diff(&proposal.diff());
            }
            let kept = if was_merged { ", and your later changes are kept" } else { "" };
            report::line(&format!("Undone in {}{kept}.", files(call, &config, &proposal)));
            (proposal.diff(), None)
        }
        Undone::Refused(why) => (String::new(), Some(format!("nothing was written: {why}"))),
    };
    error.iter().for_each(|message| report::error(message));
    if call.common.json {
        let run = &stored.header.run;
        report::json(&json!({"run": run, "undone": error.is_none(), "diff": diff, "error": error}));
    }
    Ok(ExitCode::from(if error.is_some() { EXIT_NOT_VERIFIED } else { 0 }))
}

/// How many files, and where they are if the run is another project's.
fn files(call: &Invocation, config: &Config, proposal: &Proposal) -> String {
    let files = count(proposal.changes.len(), "file");
    if call.root == config.root { files } else { format!("{files} of {}", config.root.display()) }
}

impl Applier<'_> {
    pub fn all(&self, outcome: Outcome) -> Result<ExitCode> {
        self.write(outcome, Extent::Whole)
    }

    fn write(&self, mut outcome: Outcome, extent: Extent) -> Result<ExitCode> {
        let (config, buffers) = (self.config.clone(), Buffers::new());
        let refreshed =
            session::refresh(config, self.task, &outcome, buffers, Watched::Project, self.reporter);
        self.terminal.stop_spinning();
        match refreshed? {
            Refreshed::Fresh => {}
            Refreshed::Merged(merged) => {
                outcome = *merged;
                report::evidence(&outcome);
            }
            Refreshed::Refused(why) => return Ok(self.refuse(outcome, why)),
        }
        let deleted: Vec<_> =
            outcome.proposal.deletions().map(|it| it.path.display().to_string()).collect();
        let deleted = deleted.join(", ");
        if !deleted.is_empty()
            && !self.reporter.approve(format!("This deletes {deleted}. Go on?"))?
        {
            return Ok(self
                .refuse(outcome, format!("it deletes {deleted}, which needs a yes, or `--yes`")));
        }
        let record = Application::begin(&self.config, &outcome.run, &outcome.proposal);
        if let Err(error) = &record {
            report::styled(report::WARNING, &format!("This cannot be undone: {error:#}"));
            if !self.reporter.approve("Apply it anyway?")? {
                return Ok(self.refuse(outcome, format!("{error:#}")));
            }
        }
        let written = shadow::write_out(&self.config.root, &outcome.proposal);
        let refusal = written.err().map(|error| format!("{error:#}"));
        if let Ok(record) = record {
            record.end(refusal.clone().map_or(Ok(extent), Err));
        }
        if let Some(why) = refusal {
            return Ok(self.refuse(outcome, why));
        }
        if self.call.common.json {
            report::json(&report::outcome_as_json(&outcome, true));
        }
        report::line(&format!("Applied to {}.", files(self.call, &self.config, &outcome.proposal)));
        Ok(ExitCode::SUCCESS)
    }

    /// Asks about each file.
    pub fn some(&self, outcome: Outcome) -> Result<ExitCode> {
        let mut changes = Vec::new();
        for change in &outcome.proposal.changes {
            if self.reporter.approve(format!("Apply {}?", change.path.display()))? {
                changes.push(change.clone());
            }
        }
        if changes.is_empty() {
            return Ok(self.leave(&outcome));
        }
        if changes.len() == outcome.proposal.changes.len() {
            return self.all(outcome);
        }
        let reason = "only some files were accepted, so the verdict no longer holds: no check ran on this text";
        let evidence = Evidence::without_checks(Verdict::Unverified, reason);
        let part = Outcome { evidence, proposal: Proposal { changes }, ..outcome };
        report::evidence(&part);
        self.write(part, Extent::Part)?;
        Ok(ExitCode::from(EXIT_NOT_VERIFIED))
    }

    pub fn leave(&self, outcome: &Outcome) -> ExitCode {
        if self.call.common.json {
            outcome.error.iter().for_each(|message| report::error(message));
            report::json(&report::outcome_as_json(outcome, false));
        } else if !outcome.proposal.is_empty() {
            report::line(&format!(
                "Your files are unchanged. To write this: rein apply {}",
                outcome.run
            ));
        }
        report::exit_code(outcome)
    }

    fn refuse(&self, outcome: Outcome, why: String) -> ExitCode {
        let message = format!("nothing was written: {why}");
        report::error(&message);
        if self.call.common.json {
            report::json(&report::outcome_as_json(
                &Outcome { error: Some(message), ..outcome },
                false,
            ));
        }
        ExitCode::from(EXIT_NOT_VERIFIED)
    }
}
