//! The status of a run that this process does not hold: its journal, compared with the files.

use jiff::Timestamp;

use super::frontend::{Editor, Status};
use super::lifecycle::{Lifecycle, State, Turn, Unfinished};
use super::presence::{self, Presence, Source};
use super::record;
use crate::config::{Config, Overrides};
use crate::journal::{self, Extent, Header, Record, StoredRun, Write};

pub fn status(stored: &StoredRun, editor: Option<&dyn Editor>) -> Status {
    let (lifecycle, presence) = load(stored, editor);
    let is_unsaved = presence == Some(Presence::NotSaved)
        || (presence == Some(Presence::PartlySaved) && lifecycle.state() == Some(State::Applied));
    Status { is_unsaved, ..status_of(&lifecycle) }
}

pub(super) fn load(
    stored: &StoredRun,
    editor: Option<&dyn Editor>,
) -> (Lifecycle, Option<Presence>) {
    let (mut lifecycle, header, now) = (Lifecycle::of(stored), &stored.header, Timestamp::now());
    let disk = Source::Files { editor: None, may_be_unsaved: false };
    let has_arrived = |write: &Write| find(header, write, disk) == Presence::Whole;
    let ending = match lifecycle.unfinished() {
        Some(Unfinished::Apply(write)) if has_arrived(write) => {
            Some(Record::Applied { refusal: None, extent: Extent::Whole })
        }
        Some(Unfinished::Undo(proposal, turn)) if has_arrived(&Write::of(proposal.clone())) => {
            Some(Record::Undone { proposal: proposal.clone(), turn: *turn })
        }
        _ => None,
    };
    ending.iter().for_each(|record| _ = lifecycle.step(now, record));
    if lifecycle.turn() == Turn::Running && !journal::is_live(&header.run) {
        lifecycle.interrupt();
    }
    let is_editor_open = lifecycle.editor().is_some_and(|(server, _)| journal::is_live(server));
    let source = match (lifecycle.state(), lifecycle.editor()) {
        (Some(State::Undone), Some((_, time))) if !is_editor_open => Source::UndoneAt(*time),
        // If an undone change is in the files again, another run may have made it.
        (Some(State::Undone), _) => return (lifecycle, None),
        _ => Source::Files { editor, may_be_unsaved: is_editor_open },
    };
    let (presence, recorded) =
        (lifecycle.applied().map(|it| find(header, it, source)), lifecycle.state());
    if let Some(extent) = presence.and_then(Presence::extent) {
        let observed = Record::Observed { extent };
        lifecycle.step(now, &observed);
        // Later edits to the same lines would hide this. An editor may still restore its buffers.
        let is_final = lifecycle.editor().is_none() && editor.is_none() && ending.is_none();
        if is_final && lifecycle.state() != recorded {
            _ = record::append(&header.run, None, &observed);
        }
    }
    (lifecycle, presence)
}

pub(super) fn find(header: &Header, write: &Write, source: Source) -> Presence {
    let unmasked = record::is_masked(&header.run, &write.proposal).then(|| {
        let config = Config::load(&header.root, &Overrides::default()).ok()?;
        let proposal = record::unmask(&header.run, &config, &write.proposal).ok()?;
        Some(Write { proposal, ..write.clone() })
    });
    presence::of_write(&header.root, unmasked.flatten().as_ref().unwrap_or(write), source)
}

/// The status of a session in which this process does nothing.
pub(super) fn status_of(lifecycle: &Lifecycle) -> Status {
    Status {
        state: lifecycle.state(),
        turn: lifecycle.turn(),
        outcome: lifecycle.outcome(),
        is_provisional: lifecycle.is_provisional(),
        is_applied: lifecycle.is_applied(),
        is_unsaved: false,
        is_working: false,
        is_applying: false,
        is_in_preview: false,
        title: lifecycle.requests().title.clone(),
        turn_number: lifecycle.turn_number(),
        turn_started: lifecycle.turn_started(),
        waiting: Vec::new(),
    }
}
