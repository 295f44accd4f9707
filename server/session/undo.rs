//! Records what an apply really wrote, and takes that back.

use anyhow::Result;

use super::refresh;
use crate::agent::rebase;
use crate::config::Config;
use crate::journal::{Extent, Journal, Mask, Record, StoredRun, Traces};
use crate::run::{Buffers, FileChange, Proposal, RunId};
use crate::shadow::{self, Secrets, View};

/// An apply whose intent is in the journal.
pub struct Application(Journal);

impl Application {
    /// Comes before any file is written.
    pub fn begin(config: &Config, run: &RunId, proposal: &Proposal) -> Result<Self> {
        let journal = Journal::reopen(run, Mask::new(run, Secrets::find(config).values()), None)?;
        let traces = shadow::traces(&config.root, proposal);
        journal.append(Record::Applying { proposal: proposal.clone(), traces })?;
        Ok(Self(journal))
    }

    /// The error says why nothing was written.
    pub fn end(self, result: Result<Extent, String>) {
        let (extent, refusal) = (*result.as_ref().unwrap_or(&Extent::Whole), result.err());
        // Without this record, an undo goes by what the files hold.
        _ = self.0.append(Record::Applied { refusal, extent });
    }
}

pub enum Undone {
    /// What was written to take the run back.
    Written {
        proposal: Proposal,
        was_merged: bool,
    },
    Refused(String),
}

/// The applies that may have reached the files and have not been undone, the latest last.
fn standing_applies(stored: &StoredRun) -> Vec<(&Proposal, &Traces)> {
    let mut applies = Vec::new();
    for record in stored.records() {
        match record {
            Record::Applying { proposal, traces } => applies.push((proposal, traces)),
            Record::Applied { refusal: Some(_), .. } => _ = applies.pop(),
            Record::Undone { .. } => applies.clear(),
            _ => {}
        }
    }
    applies
}

pub fn undo(config: &Config, stored: &StoredRun) -> Result<Undone> {
    let run = &stored.header.run;
    let mask = Mask::new(run, Secrets::find(config).values());
    let applies = standing_applies(stored);
    if applies.is_empty() {
        return Ok(Undone::Refused(format!(
            "run {run} is not applied, so there is nothing to undo"
        )));
    }
    let mut view = View::new(&config.root, Buffers::new());
    let (mut all_traces, mut was_merged) = (Traces::default(), false);
    for (proposal, traces) in applies.into_iter().rev() {
        for FileChange { path, before, after } in mask.lift(proposal)?.changes {
            let (reversed, current) = (
                FileChange { path: path.clone(), before: after, after: before },
                view.read(&path)?,
            );
            was_merged |= current != reversed.before && current != reversed.after;
            let Some(merged) = rebase::merge(&reversed, current) else {
                return Ok(Undone::Refused(format!(
                    "{} has changed since the apply, and that conflicts with taking it back; `rein show {run}` has what was written",
                    path.display()
                )));
            };
            view.set(&path, merged)?;
        }
        all_traces.modes.extend(traces.modes.clone());
        all_traces.new_folders.extend(traces.new_folders.clone());
    }
    let proposal = view.proposal();
    if proposal.is_empty() {
        let why = "the files hold nothing of this run; if you applied it in an editor, save first";
        return Ok(Undone::Refused(why.to_owned()));
    }
    if let Some(why) = refresh::lost_secret(run, &proposal) {
        return Ok(Undone::Refused(why));
    }
    let journal = Journal::reopen(run, mask, None)?;
    if let Err(error) = shadow::write_back(&config.root, &proposal, &all_traces) {
        return Ok(Undone::Refused(format!("{error:#}")));
    }
    // Without this record, a second undo finds nothing left to take back.
    _ = journal.append(Record::Undone { proposal: proposal.clone() });
    Ok(Undone::Written { proposal, was_merged })
}
