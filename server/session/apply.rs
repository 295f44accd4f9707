//! Applies a proposal: confirm its deletions, merge it with the files, write it, and record that.

use anyhow::{Result, bail};

use super::frontend::{Delivery, Editor, Refusal};
use super::lifecycle::{State, judge_write};
use super::merge::{Checked, merge};
use super::tracker::Tracker;
use super::write;
use crate::config::Config;
use crate::journal::{Extent, Record, Traces, Write};
use crate::run::{FileChange, Outcome, Proposal, Reporter};
use crate::shadow::{self, View};

#[derive(Debug, Clone, PartialEq)]
pub enum ApplyMode {
    /// The user has seen the proposal, and accepted it.
    Whole,
    /// The editor shows the edit, and the user accepts or refuses it there.
    Preview,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Applied {
    /// The session's status tells how much was written, and with what verdict.
    Written { was_merged: bool },
    /// The user refused the preview, so the proposal is discarded.
    Discarded,
    /// The user did not agree to the deletion of these files, so the proposal stays as it was.
    DeletionRefused(String),
}

/// `offered` is the outcome that the user decided on. See [`merge`] for `checked`.
pub fn apply(
    tracker: &Tracker,
    offered: &Outcome,
    mode: &ApplyMode,
    mut checked: Option<Checked>,
    reporter: &Reporter,
) -> Result<Applied> {
    let requests = tracker.read(|live| live.lifecycle.requests().clone());
    let is_preview = *mode == ApplyMode::Preview;
    let (mut is_confirmed, mut refused, mut was_merged) = (is_preview, None, false);
    let delivery = write::until_delivered(tracker, |config, files| {
        // For someone who keeps typing, one look at the rest of the project is enough.
        let looks_again = tracker.frontend.editor().is_some_and(Editor::waits_for_checks);
        let checked = if looks_again { checked.clone() } else { checked.take() };
        let merged = merge(config, &requests, offered, files, checked, reporter)?;
        if !std::mem::replace(&mut is_confirmed, true) {
            refused = write::refused_deletions(tracker, &merged.proposal, reporter)?;
        }
        if refused.is_some() {
            return Ok(Delivery::Declined);
        }
        was_merged = merged.rechecked.is_some();
        let traces = shadow::traces(&config.root, &merged.proposal);
        let write = Write { traces, ..merged };
        match tracker.frontend.editor() {
            Some(editor) => {
                in_editor(tracker, config, editor, offered, write, is_preview, reporter)
            }
            None => on_disk(tracker, config, write, reporter),
        }
    })?;
    Ok(match refused {
        Some(names) => Applied::DeletionRefused(names),
        None if delivery == Delivery::Declined => Applied::Discarded,
        None => Applied::Written { was_merged },
    })
}

/// The intent is recorded first, so that an apply that is killed can be found and undone.
fn on_disk(
    tracker: &Tracker,
    config: &Config,
    write: Write,
    reporter: &Reporter,
) -> Result<Delivery> {
    reporter.ensure_running()?;
    let changes = write.proposal.clone();
    let intent = Record::Applying(Box::new(write));
    if let Err(error) = tracker.update(|live| tracker.record(live, Some(config), intent)) {
        reporter.notice(format!("This cannot be undone: {error:#}"));
        if !reporter.approve("Apply it anyway?")? {
            bail!(Refusal(format!("{error:#}")));
        }
    }
    write::to_disk(tracker, config, &changes, &Traces::default(), |refusal| {
        Some(Record::Applied { refusal, extent: Extent::Whole })
    })
}

/// An edit that has been sent cannot be called back. So whatever arrives is recorded, even if the
/// proposal has been withdrawn meanwhile.
fn in_editor(
    tracker: &Tracker,
    config: &Config,
    editor: &dyn Editor,
    offered: &Outcome,
    mut write: Write,
    is_preview: bool,
    reporter: &Reporter,
) -> Result<Delivery> {
    let preview = is_preview.then(|| {
        // The tests may have ended during a merge, and the preview's heading cannot change later.
        let latest = tracker.read(|live| live.lifecycle.outcome());
        let latest = latest.filter(|it| it.proposal == offered.proposal);
        let outcome = latest.unwrap_or_else(|| offered.clone());
        Outcome { evidence: judge_write(&outcome, &write).evidence(), ..outcome }
    });
    let delivery = write::to_editor(editor, config, &write.proposal, preview.as_ref(), reporter)?;
    let extent = match delivery {
        Delivery::Whole => Extent::Whole,
        Delivery::Part => Extent::Part,
        Delivery::Declined | Delivery::Outdated => return Ok(delivery),
    };
    write.accepted = (extent == Extent::Part).then(|| {
        let as_shown = |change: &FileChange| {
            let on_disk = || View::new(&config.root, Default::default()).read(&change.path).ok();
            let after = editor.shown(&change.path).or_else(on_disk)?;
            (after != change.before).then(|| FileChange { after, ..change.clone() })
        };
        Proposal { changes: write.proposal.changes.iter().filter_map(as_shown).collect() }
    });
    tracker.update(|live| {
        let proposed = live.lifecycle.proposed().map(|(outcome, _)| &outcome.proposal);
        write.was_withdrawn =
            live.lifecycle.state() == Some(State::Checking) || proposed != Some(&offered.proposal);
        // The turn's own tests no longer say anything about the text in the editor.
        if write.was_withdrawn || extent == Extent::Part {
            live.stop_turn();
        }
        // The editor has an undo of its own, so a journal that cannot be written stops nothing.
        _ = tracker.record(live, Some(config), Record::Applying(Box::new(write)));
        _ = tracker.record(live, None, Record::Applied { refusal: None, extent });
    });
    Ok(delivery)
}
