//! Writes changes to the user's files, on the disk or through their editor, and records that.

use std::sync::Arc;

use anyhow::{Result, bail};
use parking_lot::{Mutex, MutexGuard};

use super::frontend::{Delivery, Editor, Refusal};
use super::tracker::Tracker;
use crate::config::Config;
use crate::journal::{Record, Traces};
use crate::platform;
use crate::run::{Outcome, Proposal, Reporter, runtime};
use crate::shadow::{self, View};

/// How often an edit is worked out again for a user who keeps typing.
const MAX_ROUNDS: usize = 5;

static WRITING: Mutex<()> = Mutex::new(());

/// Waits for a write to the disk to end. No other begins while the guard is held.
pub fn wait_for_write() -> MutexGuard<'static, ()> {
    WRITING.lock()
}

/// Calls `round` on the files as they are, and again for as long as it finds them outdated.
pub fn until_delivered(
    tracker: &Tracker,
    mut round: impl FnMut(&Arc<Config>, View) -> Result<Delivery>,
) -> Result<Delivery> {
    for _ in 0..MAX_ROUNDS {
        let config = tracker.frontend.config()?;
        match round(&config, View::new(&config.root, tracker.frontend.unsaved()))? {
            Delivery::Outdated => {}
            delivery => return Ok(delivery),
        }
    }
    bail!(Refusal("the files keep changing. Stop editing for a moment, and try again".to_owned()))
}

/// Writes all of `changes` or none. `traces` are those of an apply that the changes reverse.
///
/// `finish` gives the record that follows. It is told why nothing was written, if that is so.
pub fn to_disk(
    tracker: &Tracker,
    config: &Config,
    changes: &Proposal,
    traces: &Traces,
    finish: impl FnOnce(Option<String>) -> Option<Record>,
) -> Result<Delivery> {
    let _writing = wait_for_write();
    let _inside = runtime().enter();
    platform::outlive_hangup()?;
    let refusal =
        shadow::write_out(&config.root, changes, traces).err().map(|it| format!("{it:#}"));
    if let Some(record) = finish(refusal.clone()) {
        // Without this record, the state is read from the files.
        _ = tracker.update(|live| tracker.record(live, Some(config), record));
    }
    refusal.map_or(Ok(Delivery::Whole), |why| Err(Refusal(why).into()))
}

/// Has the editor make the changes, and then sets the run bits, which no editor does.
pub fn to_editor(
    editor: &dyn Editor,
    config: &Config,
    changes: &Proposal,
    preview: Option<&Outcome>,
    reporter: &Reporter,
) -> Result<Delivery> {
    let delivery = editor.write(changes, preview, reporter)?;
    if delivery == Delivery::Whole
        && let Err(error) = shadow::write_run_bits(&config.root, changes)
    {
        reporter.notice(format!("{error:#}"));
    }
    Ok(delivery)
}

/// Asks before any file is deleted. Returns the files' names if the answer is no.
pub fn refused_deletions(
    tracker: &Tracker,
    changes: &Proposal,
    reporter: &Reporter,
) -> Result<Option<String>> {
    let names: Vec<_> = changes.deletions().map(|it| it.path.display().to_string()).collect();
    let names = names.join(", ");
    let question = match tracker.frontend.editor() {
        // An editor keeps other edits in its buffers, but deletes at once.
        Some(_) => format!("Delete {names} from the disk?"),
        None => format!("This deletes {names}. Continue?"),
    };
    Ok((!names.is_empty() && !reporter.approve(question)?).then_some(names))
}
