//! Takes back what was really written of a session's latest proposal, and keeps the user's later changes.

use anyhow::{Result, bail};

use super::frontend::{Delivery, Refusal};
use super::tracker::Tracker;
use super::{record, write};
use crate::agent::rebase;
use crate::config::Config;
use crate::journal::{Record, Traces, Write};
use crate::run::{FileChange, Proposal, Reporter, RunId};
use crate::shadow::View;

#[derive(Default)]
pub struct Undone {
    /// What was written to take the run back.
    pub changes: Proposal,
    pub was_merged: bool,
    traces: Traces,
}

pub fn undo(tracker: &Tracker, reporter: &Reporter) -> Result<Undone> {
    let run = &tracker.header.run;
    let (applies, turn) = tracker.read(|live| {
        let (writes, turn) = live.lifecycle.standing();
        (writes.to_vec(), turn)
    });
    if applies.is_empty() {
        bail!(Refusal(format!("run {run} is not applied, so there is nothing to undo")));
    }
    let mut undone = Undone::default();
    let delivery = write::until_delivered(tracker, |config, files| {
        undone = reverse(run, config, &applies, files)?;
        let done = Record::Undone { proposal: undone.changes.clone(), turn };
        let Some(editor) = tracker.frontend.editor() else {
            let intent = Record::Undoing { proposal: undone.changes.clone(), turn };
            // Without this record, the state after a kill is read from the files alone.
            _ = tracker.update(|live| tracker.record(live, Some(config), intent));
            let finish = |refusal: Option<String>| refusal.is_none().then_some(done);
            return write::to_disk(tracker, config, &undone.changes, &undone.traces, finish);
        };
        if let Some(names) = write::refused_deletions(tracker, &undone.changes, reporter)? {
            bail!(Refusal(format!("undoing it deletes {names}")));
        }
        let delivery = write::to_editor(editor, config, &undone.changes, None, reporter)?;
        if delivery == Delivery::Whole {
            _ = tracker.update(|live| tracker.record(live, Some(config), done));
        }
        Ok(delivery)
    })?;
    if delivery != Delivery::Whole {
        bail!("the editor undid only part of the change");
    }
    Ok(undone)
}

fn reverse(run: &RunId, config: &Config, applies: &[Write], mut files: View) -> Result<Undone> {
    let mut undone = Undone::default();
    for Write { proposal, traces, .. } in applies.iter().rev() {
        let changes = record::unmask(run, config, proposal)?.changes;
        for reversed in changes.into_iter().map(FileChange::reversed) {
            let current = files.read(&reversed.path)?;
            undone.was_merged |= current != reversed.before && current != reversed.after;
            let Some(merged) = rebase::merge(&reversed, current) else {
                bail!(Refusal(format!(
                    "{} has changed since the run was applied, and the undo conflicts with that; `rein show {run}` shows what was written",
                    reversed.path.display()
                )));
            };
            files.set_as_in(&reversed, merged)?;
        }
        undone.traces.modes.extend(traces.modes.clone());
        undone.traces.new_folders.extend(traces.new_folders.clone());
    }
    undone.changes = files.proposal();
    if undone.changes.is_empty() {
        let why = "the files contain none of this run's changes; if you applied it in an editor, save first";
        bail!(Refusal(why.to_owned()));
    }
    record::ensure_unmasked(run, &undone.changes)?;
    Ok(undone)
}
