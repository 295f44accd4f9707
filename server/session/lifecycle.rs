//! The state machine of a proposal. Its inputs are journal records, and it does no I/O.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::agent::rebase;
use crate::journal::{Extent, Fate, Record, Requests, StoredRun, Write};
use crate::run::{Event, FileChange, Outcome, Proposal, RunId, Task, Verdict};
use crate::sort::Sort;
use crate::verdict::{Circumstance, Judgement};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// A turn is at work, and has nothing on offer.
    Checking,
    Pending,
    Applied,
    PartlyApplied,
    Undone,
    Discarded,
}

/// How far the latest turn has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Running,
    Ended,
    /// Its process is gone, and left no outcome.
    Interrupted,
}

/// A change that the user may need to hear of.
#[derive(Debug, Clone, PartialEq)]
pub enum Transition {
    /// The fast checks pass. `Session::offer_early` takes this number, and offers that text.
    ReadyEarly {
        number: u64,
        is_tested: bool,
    },
    OfferedEarly,
    /// There is more evidence on the text that was offered early.
    Updated,
    FlagsAllowed,
    /// The tests failed on the text that was offered early, and the turn goes on.
    Withdrawn(String),
    /// The turn ended with an outcome that the user has not seen.
    Ended,
    /// The turn ended with words alone, and the pending proposal is as it was.
    Answered,
    /// The user's own change is the proposal now, and its checks are running.
    Amended,
    /// No turn will take this message.
    Unsent(String),
    /// The turn ended on the text that was offered early.
    Confirmed,
    /// The turn ended on another text than the one that the user has applied.
    EndedOnAnotherText,
    /// The turn was cancelled, or ended with this error, before it changed anything. So the earlier
    /// proposal is back.
    Restored(Option<String>),
    /// The tests failed on a text that the user has applied.
    FailedAfterApply(String),
    Applied {
        was_merged: bool,
    },
    /// The proposal had been withdrawn by the time that the editor applied it.
    AppliedAfterWithdrawal,
    PartlyUndone,
}

#[derive(Debug, Clone)]
pub struct Lifecycle {
    state: Option<State>,
    turn: Turn,
    turn_started: Timestamp,
    turn_number: usize,
    /// The turn only checks the user's own change to the proposal.
    is_amendment: bool,
    requests: Requests,
    /// The state to return to if this turn comes to nothing.
    state_before_turn: Option<State>,
    /// The outcome of the last turn that ended, and when that turn began.
    finished: Option<(Outcome, Timestamp)>,
    /// What this turn last offered ahead of its tests.
    early: Option<Outcome>,
    comment_removal: Option<FileChange>,
    /// The write that applied the present proposal.
    applied: Option<Write>,
    /// Whether some of `applied` was in the files and has been taken out again.
    was_reverted: bool,
    /// The writes that may have reached the files and that Rein has not undone, the latest last.
    standing: Vec<Write>,
    has_earlier_apply: bool,
    /// As `standing`, for each proposal that the conversation has moved on from, with its turn.
    settled: Vec<(usize, Vec<Write>)>,
    /// An apply or an undo that has begun. If its process was killed, only the files can tell more.
    unfinished: Option<Unfinished>,
    /// The language server whose editor last changed the proposal's files, and when.
    editor: Option<(RunId, Timestamp)>,
    /// A hash of each file as the run last read it, which may have been from an unsaved buffer.
    originals: BTreeMap<PathBuf, Option<blake3::Hash>>,
}

#[derive(Debug, Clone)]
pub enum Unfinished {
    Apply(Box<Write>),
    Undo(Proposal, Option<usize>),
}

impl Lifecycle {
    pub fn new(started: Timestamp, task: Task) -> Self {
        Self {
            state: Some(State::Checking),
            turn: Turn::Running,
            turn_started: started,
            turn_number: 0,
            is_amendment: false,
            requests: Requests::new(task),
            settled: Vec::new(),
            state_before_turn: None,
            finished: None,
            early: None,
            comment_removal: None,
            applied: None,
            was_reverted: false,
            standing: Vec::new(),
            has_earlier_apply: false,
            unfinished: None,
            editor: None,
            originals: BTreeMap::new(),
        }
    }

    pub fn of(stored: &StoredRun) -> Self {
        let mut lifecycle = Self::new(stored.header.started, stored.header.task.clone());
        stored.entries.iter().for_each(|entry| _ = lifecycle.step(entry.at, &entry.record));
        lifecycle
    }

    pub fn step(&mut self, at: Timestamp, record: &Record) -> Option<Transition> {
        self.requests.add(record);
        match record {
            Record::CommentRemoved(change) => self.comment_removal = Some(change.clone()),
            Record::InEditor { server } => self.editor = Some((server.clone(), at)),
            Record::Original { path, text } => {
                self.originals.insert(path.clone(), text.as_deref().map(hash));
            }
            Record::Message { fate: Some(fate), .. } => {
                self.settle(*fate);
                self.begin_turn(at);
            }
            Record::Message { .. } | Record::Revised { .. } => self.begin_turn(at),
            Record::Amended { outcome, .. } => {
                self.begin_turn(at);
                // The user's text has the comment's removal, or they have dropped that.
                (self.comment_removal, self.is_amendment) = (None, true);
                (self.early, self.state) = (Some(Outcome::clone(outcome)), Some(State::Pending));
                return Some(Transition::Amended);
            }
            Record::Resumed { .. } => {
                self.comment_removal = None;
                self.begin_turn(at);
            }
            Record::OfferedEarly(outcome) if self.state == Some(State::Checking) => {
                (self.early, self.state) = (Some(self.complete(outcome)), Some(State::Pending));
                return Some(Transition::OfferedEarly);
            }
            Record::OfferedEarly(outcome) if self.is_on_offer(outcome) => {
                self.early = Some(self.complete(outcome));
                return Some(Transition::Updated);
            }
            Record::FlagsAllowed {} => {
                let (outcome, _) = self.finished.as_mut()?;
                outcome.evidence = *outcome.with_flags_allowed.take()?;
                return Some(Transition::FlagsAllowed);
            }
            Record::Event(Event::Withdrawn { reason }) => return self.withdraw(reason),
            Record::Finished(outcome) => return self.end_turn(self.complete(outcome)),
            Record::Applying(write) => {
                self.standing.push(Write::clone(write));
                self.unfinished = Some(Unfinished::Apply(write.clone()));
            }
            Record::Applied { refusal, extent } => match self.unfinished.take() {
                Some(Unfinished::Apply(write)) if refusal.is_none() => {
                    return Some(self.end_apply(*write, *extent));
                }
                _ => _ = self.standing.pop(),
            },
            Record::Observed { extent } if self.applied.is_some() => return self.observe(*extent),
            Record::Undoing { proposal, turn } => {
                self.unfinished = Some(Unfinished::Undo(proposal.clone(), *turn));
            }
            Record::Undone { turn: Some(turn), .. } => {
                self.settled.retain(|it| it.0 != *turn);
                self.unfinished = None;
            }
            Record::Undone { .. } => {
                (self.standing, self.unfinished, self.has_earlier_apply) = Default::default();
                if self.applied.is_some() {
                    self.state = Some(State::Undone);
                }
            }
            Record::Discarded {} if self.applied.is_none() => self.state = Some(State::Discarded),
            Record::Reopened {} if self.can_reopen() => {
                (self.state, self.applied) = (Some(State::Pending), None);
            }
            _ => {}
        }
        None
    }

    /// Ends a turn that will leave no outcome.
    pub fn interrupt(&mut self) {
        if self.state == Some(State::Checking) {
            (self.state, self.early) = (self.state_to_restore(), None);
        }
        self.settle_early(Circumstance::StoppedBeforeTests);
        self.turn = Turn::Interrupted;
    }

    pub fn state(&self) -> Option<State> {
        self.state
    }

    pub fn turn(&self) -> Turn {
        self.turn
    }

    pub fn turn_number(&self) -> usize {
        self.turn_number
    }

    pub fn turn_started(&self) -> Timestamp {
        self.turn_started
    }

    pub fn requests(&self) -> &Requests {
        &self.requests
    }

    pub fn is_provisional(&self) -> bool {
        self.early.is_some() && self.state != Some(State::Checking)
    }

    /// Whether this very text has been offered early, and has not been withdrawn.
    pub fn is_on_offer(&self, outcome: &Outcome) -> bool {
        self.is_provisional()
            && self.early.as_ref().is_some_and(|it| it.proposal == self.complete(outcome).proposal)
    }

    /// Whether anything that the session has written stands.
    pub fn is_applied(&self) -> bool {
        self.is_proposal_applied() || !self.settled.is_empty()
    }

    fn is_proposal_applied(&self) -> bool {
        matches!(self.state, Some(State::Applied | State::PartlyApplied)) || self.has_earlier_apply
    }

    pub fn can_reopen(&self) -> bool {
        matches!(self.state, None | Some(State::Discarded | State::Undone))
            && self.proposed().is_some_and(|(outcome, _)| !outcome.proposal.is_empty())
    }

    pub fn applied(&self) -> Option<&Write> {
        self.applied.as_ref()
    }

    /// The outcome of the last turn that ended.
    pub fn finished(&self) -> Option<&Outcome> {
        self.finished.as_ref().map(|it| &it.0)
    }

    /// The writes of the latest proposal that stands, and its turn if the conversation has moved on.
    pub fn standing(&self) -> (&[Write], Option<usize>) {
        let is_gone = self.standing.is_empty() || self.state == Some(State::Undone);
        match self.settled.last().filter(|_| is_gone) {
            Some((turn, writes)) => (writes, Some(*turn)),
            None => (&self.standing, None),
        }
    }

    pub fn unfinished(&self) -> Option<&Unfinished> {
        self.unfinished.as_ref()
    }

    pub fn editor(&self) -> Option<&(RunId, Timestamp)> {
        self.editor.as_ref()
    }

    pub fn originals(&self) -> &BTreeMap<PathBuf, Option<blake3::Hash>> {
        &self.originals
    }

    pub fn comment_removal(&self) -> Option<&FileChange> {
        self.comment_removal.as_ref()
    }

    /// The outcome that an apply starts from, and when its checks began.
    pub fn proposed(&self) -> Option<(&Outcome, Timestamp)> {
        let early = self.early.as_ref().filter(|_| self.is_provisional());
        let finished = self.finished.as_ref().map(|(outcome, started)| (outcome, *started));
        early.map(|outcome| (outcome, self.turn_started)).or(finished)
    }

    /// The outcome to show: once it is applied, what was written and the verdict that holds for it.
    pub fn outcome(&self) -> Option<Outcome> {
        let (outcome, _) = self.proposed().filter(|_| self.state != Some(State::Checking))?;
        let Some(write) = self.applied.as_ref().filter(|_| self.state != Some(State::Undone))
        else {
            return Some(outcome.clone());
        };
        let mut judgement = judge_write(outcome, write);
        if self.state == Some(State::PartlyApplied) && !write.is_subset {
            judgement = judgement.with(match self.was_reverted {
                true => Circumstance::PartlyUndone,
                false => Circumstance::PartlyApplied,
            });
        }
        let accepted = write.accepted.as_ref().filter(|_| self.state == Some(State::PartlyApplied));
        let (evidence, proposal) =
            (judgement.evidence(), accepted.unwrap_or(&write.proposal).clone());
        Some(Outcome { evidence, proposal, ..outcome.clone() })
    }

    pub fn begin_turn(&mut self, at: Timestamp) {
        if self.state != Some(State::Checking) {
            self.state_before_turn = self.state.filter(|_| !self.is_provisional());
        }
        self.has_earlier_apply = self.is_proposal_applied();
        (self.turn_number, self.is_amendment) = (self.turn_number + 1, false);
        (self.state, self.turn, self.turn_started) = (Some(State::Checking), Turn::Running, at);
        (self.early, self.applied) = (None, None);
    }

    /// Puts the proposal aside, so that the next turn starts from the user's files alone.
    fn settle(&mut self, fate: Fate) {
        let writes = std::mem::take(&mut self.standing);
        self.settled.extend(
            (fate != Fate::Undone && !writes.is_empty()).then_some((self.turn_number, writes)),
        );
        (self.state, self.finished, self.comment_removal, self.has_earlier_apply) =
            Default::default();
    }

    fn withdraw(&mut self, reason: &str) -> Option<Transition> {
        match self.state.filter(|_| self.is_provisional())? {
            State::Pending => {
                self.state = Some(State::Checking);
                Some(Transition::Withdrawn(reason.to_owned()))
            }
            state => {
                self.settle_early(Circumstance::Broke(reason.to_owned()));
                matches!(state, State::Applied | State::PartlyApplied)
                    .then(|| Transition::FailedAfterApply(reason.to_owned()))
            }
        }
    }

    fn end_turn(&mut self, outcome: Outcome) -> Option<Transition> {
        self.turn = Turn::Ended;
        let is_cancelled = outcome.evidence.verdict == Verdict::Cancelled;
        let early = self.early.as_ref().filter(|_| self.is_provisional()).map(|it| &it.proposal);
        let mut shown = early.into_iter().chain(self.applied.iter().map(|write| &write.proposal));
        let is_confirmed = !is_cancelled && shown.any(|proposal| *proposal == outcome.proposal);
        // A stop that comes after the tests have passed cuts short only the experiments. The user's
        // own text stays on offer in any case.
        let stands = is_cancelled
            && self.is_provisional()
            && (self.is_amendment || self.early.iter().any(|it| !it.evidence.checking));
        let is_decided = stands || !matches!(self.state, Some(State::Checking | State::Pending));
        if is_decided && !is_confirmed {
            self.settle_early(Circumstance::StoppedBeforeTests);
            self.finished.get_or_insert((outcome, self.turn_started));
            let has_moved_on = !is_cancelled && self.applied.is_some();
            return (stands.then_some(Transition::Confirmed))
                .or(has_moved_on.then_some(Transition::EndedOnAnotherText));
        }
        self.early = None;
        if let Some(state) = self.state_to_restore()
            && let Some((earlier, _)) = &mut self.finished
            && (is_cancelled || outcome.error.is_some())
            && has_same_edits(&earlier.proposal, &outcome.proposal)
        {
            (earlier.usage, self.state) = (outcome.usage, Some(state));
            return Some(Transition::Restored(outcome.error));
        }
        let is_offered = !is_cancelled && !outcome.proposal.is_empty();
        let is_as_before = self.state_to_restore().is_some()
            && self.finished().is_some_and(|it| {
                it.evidence.verdict == outcome.evidence.verdict
                    && has_same_edits(&it.proposal, &outcome.proposal)
            });
        self.finished = Some((outcome, self.turn_started));
        if is_confirmed {
            self.applied.iter_mut().for_each(|write| write.was_withdrawn = false);
            return Some(Transition::Confirmed);
        }
        self.state = is_offered.then_some(State::Pending);
        Some(if is_as_before && is_offered { Transition::Answered } else { Transition::Ended })
    }

    fn state_to_restore(&self) -> Option<State> {
        self.state_before_turn.filter(|state| *state == State::Pending)
    }

    fn end_apply(&mut self, mut write: Write, extent: Extent) -> Transition {
        // Journals of the first release lack these two marks, and the written proposal implies them.
        let proposed = self.proposed().map(|(outcome, _)| &outcome.proposal);
        let has_fewer_files =
            proposed.is_some_and(|it| write.proposal.changes.len() < it.changes.len());
        write.is_subset |= extent == Extent::Part && has_fewer_files;
        write.was_withdrawn |= self.state == Some(State::Checking)
            && write.rechecked.is_none()
            && proposed != Some(&write.proposal);

        // A write that completes an earlier one holds only what was missing.
        let earlier = self.applied.take().filter(|it| !it.was_withdrawn);
        if let Some(mut earlier) = earlier.filter(|_| self.state == Some(State::PartlyApplied)) {
            let changes = &mut write.proposal.changes;
            changes.retain(|new| earlier.proposal.changes.iter().all(|old| old.path != new.path));
            changes.append(&mut earlier.proposal.changes);
            changes.stable_sort_by(|one, other| one.path.cmp(&other.path));
        }
        let is_whole = extent == Extent::Whole && !write.is_subset;
        self.state = Some(if is_whole { State::Applied } else { State::PartlyApplied });
        let transition = match write.was_withdrawn {
            true => Transition::AppliedAfterWithdrawal,
            false => Transition::Applied { was_merged: write.rechecked.is_some() },
        };
        (self.applied, self.was_reverted) = (Some(write), false);
        transition
    }

    /// `extent` is how much of the applied change the files hold now.
    fn observe(&mut self, extent: Option<Extent>) -> Option<Transition> {
        let (earlier, state) = (self.state, self.state_with(extent));
        self.state = Some(state);
        // An undo in an editor that was never saved has left the change in the files.
        if state != State::Undone && self.standing.is_empty() {
            self.standing.extend(self.applied.clone());
        }
        let is_reverted = earlier == Some(State::Applied) && state == State::PartlyApplied;
        self.was_reverted = is_reverted || (self.was_reverted && earlier == self.state);
        is_reverted.then_some(Transition::PartlyUndone)
    }

    pub fn state_with(&self, extent: Option<Extent>) -> State {
        match extent {
            Some(Extent::Whole) if self.applied.iter().all(|it| !it.is_subset) => State::Applied,
            Some(_) => State::PartlyApplied,
            None => State::Undone,
        }
    }

    /// Makes the early offer final, since the turn will not confirm it. Tests that have passed still count.
    fn settle_early(&mut self, why: Circumstance) {
        if let Some(mut outcome) = self.early.take() {
            if outcome.evidence.checking || why != Circumstance::StoppedBeforeTests {
                outcome.evidence = Judgement::recorded(outcome.evidence).with(why).evidence();
            }
            self.finished = Some((outcome, self.turn_started));
        }
    }

    /// A run starts from the text without its `rein:` comment, so that the text that it checks is
    /// the text that is applied. This puts the removal of the comment into its proposal.
    fn complete(&self, outcome: &Outcome) -> Outcome {
        let mut outcome = outcome.clone();
        let changes = &mut outcome.proposal.changes;
        if let Some(removal) = self.comment_removal.as_ref().filter(|_| !changes.is_empty()) {
            match changes.iter_mut().find(|change| change.path == removal.path) {
                Some(change) => change.before.clone_from(&removal.before),
                None if removal.before != removal.after => changes.push(removal.clone()),
                None => {}
            }
        }
        outcome
    }
}

pub fn hash(text: &str) -> blake3::Hash {
    blake3::hash(text.as_bytes())
}

/// The verdict on `write`, which applies the proposal of `outcome`.
pub fn judge_write(outcome: &Outcome, write: &Write) -> Judgement {
    if write.was_withdrawn {
        return Judgement::of(Circumstance::AppliedAfterWithdrawal);
    }
    let judgement = match &write.rechecked {
        Some(evidence) => Judgement::recorded(evidence.clone())
            .with(Circumstance::Merged(Box::new(outcome.evidence.clone())))
            .with_notes(["Merged with any changes made since the run, and checked again.".into()]),
        None => Judgement::recorded(outcome.evidence.clone()),
    };
    if write.is_subset { judgement.with(Circumstance::SomeFilesAccepted) } else { judgement }
}

/// Whether `later` is `earlier`, carried over whatever the user has typed since.
fn has_same_edits(earlier: &Proposal, later: &Proposal) -> bool {
    let is_kept = |old: &FileChange| {
        let same_file = later.changes.iter().find(|new| new.path == old.path);
        same_file
            .is_some_and(|new| rebase::merge(old, new.before.clone()) == Some(new.after.clone()))
    };
    earlier.changes.len() == later.changes.len() && earlier.changes.iter().all(is_kept)
}
