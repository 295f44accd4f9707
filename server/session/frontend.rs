//! What a front end gives a session, and what it is told in return.
//!
//! Progress and questions travel on the [`Reporter`] that the front end also supplies.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::lifecycle::{State, Transition, Turn};
use crate::config::Config;
use crate::run::{Buffers, Outcome, Proposal, Reporter, RunId, UserMessage};
use crate::shadow::Content;

pub trait Frontend: Send + Sync {
    /// The settings as they are now.
    fn config(&self) -> Result<Arc<Config>>;

    /// Without an editor, the session reads and writes the files on the disk.
    fn editor(&self) -> Option<&dyn Editor> {
        None
    }

    /// Called in order, with the session locked. So it must neither wait nor call the session.
    fn on_update(&self, _status: &Status, _transition: Option<&Transition>) {}

    /// A front end that has to name a session before its first message gives that name here.
    fn new_run_id(&self) -> RunId {
        RunId::generate()
    }

    fn unsaved(&self) -> Buffers {
        self.editor().map(Editor::unsaved).unwrap_or_default()
    }
}

/// Holds texts that may differ from the disk's, and makes the edits itself.
pub trait Editor {
    fn unsaved(&self) -> Buffers;

    /// A file's text as the user sees it. `None` if the front end cannot tell.
    fn shown(&self, path: &Path) -> Option<Content>;

    /// Whether an apply waits for new checks when files outside the proposal have changed. Someone who
    /// types beside a live run should not.
    fn waits_for_checks(&self) -> bool {
        false
    }

    /// Makes the changes. With `preview`, the user first sees them beside that outcome's verdict.
    fn write(
        &self,
        changes: &Proposal,
        preview: Option<&Outcome>,
        reporter: &Reporter,
    ) -> Result<Delivery>;
}

/// How much of an edit reached the user's files.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Delivery {
    Whole,
    Part,
    /// The user refused the preview.
    Declined,
    /// Nothing arrived, because the user typed while the edit was on its way.
    Outdated,
}

/// The front end of a command that works on the disk, with settings that stay the same.
pub struct OnDisk(pub Arc<Config>);

impl Frontend for OnDisk {
    fn config(&self) -> Result<Arc<Config>> {
        Ok(self.0.clone())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    /// `None` where the last turn proposed nothing, or was cancelled.
    pub state: Option<State>,
    pub turn: Turn,
    /// The proposal or answer, with the verdict that holds for it in this state.
    pub outcome: Option<Outcome>,
    /// The outcome was offered early, and its tests are still running.
    pub is_provisional: bool,
    /// Something that this run wrote is in the files, if only from an earlier turn.
    pub is_applied: bool,
    /// It was applied in an editor, and the files on the disk do not hold it.
    pub is_unsaved: bool,
    /// This process is working on a turn, and so can cancel it.
    pub is_working: bool,
    pub is_applying: bool,
    /// The editor has been asked to preview the proposal, and has not answered.
    pub is_in_preview: bool,
    /// One line on what the conversation is about now.
    pub title: String,
    /// Counted from 0.
    pub turn_number: usize,
    pub turn_started: Timestamp,
    /// The messages that wait for the model's next step.
    pub waiting: Vec<UserMessage>,
}

impl Status {
    pub fn is_pending(&self) -> bool {
        self.state == Some(State::Pending) && !self.is_applying
    }

    /// Whether the proposal is in the files, whole or in part.
    pub fn is_written(&self) -> bool {
        matches!(self.state, Some(State::Applied | State::PartlyApplied))
    }

    pub fn is_busy(&self) -> bool {
        self.is_working || self.is_applying || self.is_in_preview
    }
}

/// Nothing was written, for a reason that is no fault in the set-up: a conflict, a failing check,
/// or a question that got no yes.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);
