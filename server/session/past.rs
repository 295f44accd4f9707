//! The status of a run that this process does not hold: its journal, compared with the files.

use jiff::Timestamp;

use super::frontend::{Editor, Status};
use super::lifecycle::{Lifecycle, State, Turn, Unfinished};
use super::presence::{self, Presence};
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
    let has_arrived = |write: &Write| find(header, write, None) == Presence::Whole;
    let ending = match lifecycle.unfinished() {
        Some(Unfinished::Apply(write)) if has_arrived(write) => {
            Some(Record::Applied { refusal: None, extent: Extent::Whole })
        }
        Some(Unfinished::Undo(proposal)) if has_arrived(&Write::of(proposal.clone())) => {
            Some(Record::Undone { proposal: proposal.clone() })
        }
        _ => None,
    };
    ending.iter().for_each(|record| _ = lifecycle.step(now, record));
    if lifecycle.turn() == Turn::Running && !journal::is_live(&header.run) {
        lifecycle.interrupt();
    }
    // If an undone change is in the files again, another run may have made it.
    let applied = lifecycle.applied().filter(|_| lifecycle.state() != Some(State::Undone));
    let presence = applied.map(|write| find(header, write, editor));
    if let Some(extent) = presence.and_then(Presence::extent) {
        lifecycle.step(now, &Record::Observed { extent });
    }
    (lifecycle, presence)
}

pub(super) fn find(header: &Header, write: &Write, editor: Option<&dyn Editor>) -> Presence {
    let unmasked = record::is_masked(&header.run, &write.proposal).then(|| {
        let config = Config::load(&header.root, &Overrides::default()).ok()?;
        let proposal = record::unmask(&header.run, &config, &write.proposal).ok()?;
        Some(Write { proposal, ..write.clone() })
    });
    presence::of_write(&header.root, unmasked.flatten().as_ref().unwrap_or(write), editor)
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
        can_revise: false,
    }
}
