//! Plays random commands against the lifecycle, in every order in which a run, a user and an editor
//! can give them. The files are a model: each holds the old text or that of one proposal.

use std::collections::BTreeSet;

use fastrand::Rng;
use jiff::Timestamp;

use super::lifecycle::{Lifecycle, State, Turn};
use crate::journal::{Extent, Record, Write};
use crate::run::{Event, Evidence, FileChange, Outcome, Proposal, RunId, Task, Verdict};
use crate::verdict::{Circumstance, Judgement};

const OLD: u32 = 0;

struct World {
    lifecycle: Lifecycle,
    /// The number of the text that each file holds.
    files: [u32; 2],
    /// The text that the run is at, and the one that was last written.
    text: u32,
    written: u32,
    /// The texts whose tests have passed.
    verified: BTreeSet<u32>,
    /// The text that is open in the editor's preview.
    in_preview: Option<u32>,
    is_stopping: bool,
}

fn proposal(text: u32) -> Proposal {
    let [before, after] = [OLD, text].map(|number| Some(number.to_string().into()));
    let change = |path: &str| FileChange::new(path, before.clone(), after.clone());
    Proposal { changes: vec![change("a"), change("b")] }
}

fn text_of(outcome: &Outcome) -> u32 {
    outcome.proposal.changes[0].after.as_ref().unwrap().parse().unwrap()
}

fn outcome(text: u32, circumstance: Circumstance) -> Box<Outcome> {
    let evidence: Evidence = Judgement::of(circumstance).evidence();
    let (run, proposal) = (RunId::generate(), proposal(text));
    let (with_flags_allowed, answer, is_quick_fix, error, usage, seconds) = Default::default();
    Box::new(Outcome {
        run,
        evidence,
        with_flags_allowed,
        proposal,
        answer,
        is_quick_fix,
        is_guess: false,
        error,
        usage,
        seconds,
    })
}

impl World {
    fn step(&mut self, record: Record) {
        // The journal's own copy must be as good as the one in memory.
        let stored = serde_json::from_value(serde_json::to_value(record).unwrap()).unwrap();
        self.lifecycle.step(Timestamp::UNIX_EPOCH, &stored);
    }

    fn play(&mut self, random: &mut Rng) {
        let (state, is_running) = (self.lifecycle.state(), self.lifecycle.turn() == Turn::Running);
        let offered = self.lifecycle.proposed().map(|(outcome, _)| text_of(outcome));
        let can_go_on = is_running && !self.is_stopping;
        match (random.u8(..12), state) {
            (0, Some(State::Checking)) if can_go_on => {
                self.text += 1;
                self.step(Record::OfferedEarly(outcome(self.text, Circumstance::TestsRunning)));
            }
            (1, _) if can_go_on && self.lifecycle.is_provisional() => {
                self.step(Record::Event(Event::Withdrawn { reason: "a test fails".into() }));
                self.text += 1;
                self.is_stopping = state != Some(State::Pending);
            }
            (2, _) if can_go_on => {
                self.text += u32::from(state == Some(State::Checking));
                self.verified.insert(self.text);
                // This circumstance lowers no verdict.
                self.step(Record::Finished(outcome(self.text, Circumstance::NoModelLeft)));
            }
            (3, _) if is_running => {
                self.step(Record::Finished(outcome(self.text, Circumstance::Cancelled)))
            }
            (4, Some(State::Pending)) if !is_running => {
                self.is_stopping = false;
                self.lifecycle.begin_turn(Timestamp::UNIX_EPOCH);
            }
            (5, Some(State::Pending)) => {
                self.is_stopping = true;
                self.step(Record::Discarded {});
            }
            (6, _) => self.step(Record::Reopened {}),
            (7, Some(State::Pending)) if self.files == [OLD; 2] => self.in_preview = offered,
            (8 | 9, _) if self.in_preview.is_some() => {
                self.written = self.in_preview.take().unwrap();
                let extent = if random.bool() { Extent::Whole } else { Extent::Part };
                self.files =
                    [self.written, if extent == Extent::Whole { self.written } else { OLD }];
                let was_withdrawn = state == Some(State::Checking) || offered != Some(self.written);
                self.is_stopping |= was_withdrawn || extent == Extent::Part;
                self.step(Record::Applying(Box::new(Write {
                    was_withdrawn,
                    ..Write::of(proposal(self.written))
                })));
                self.step(Record::Applied { refusal: None, extent });
            }
            (10, Some(State::Applied | State::PartlyApplied | State::Undone)) => {
                let file = &mut self.files[random.usize(..2)];
                *file = if *file == OLD { self.written } else { OLD };
                self.step(Record::Observed { extent: self.extent() });
            }
            (11, Some(State::Applied | State::PartlyApplied)) => {
                self.files = [OLD; 2];
                self.step(Record::Undone { proposal: Proposal::default(), turn: None });
            }
            _ => {}
        }
    }

    fn extent(&self) -> Option<Extent> {
        match self.files.iter().filter(|text| **text != OLD).count() {
            0 => None,
            1 => Some(Extent::Part),
            _ => Some(Extent::Whole),
        }
    }
}

#[test]
fn the_state_agrees_with_the_files_and_only_a_whole_checked_text_is_verified() {
    let mut seen = BTreeSet::new();
    crate::fuzz::for_seeds(500, |random| {
        let mut world = World {
            lifecycle: Lifecycle::new(Timestamp::UNIX_EPOCH, Task::Chat { message: String::new() }),
            files: [OLD; 2],
            text: 1,
            written: OLD,
            verified: BTreeSet::new(),
            in_preview: None,
            is_stopping: false,
        };
        for _ in 0..60 {
            world.play(random);
            let (state, outcome) = (world.lifecycle.state(), world.lifecycle.outcome());
            assert_eq!(state == Some(State::Applied), world.extent() == Some(Extent::Whole));
            assert_eq!(state == Some(State::PartlyApplied), world.extent() == Some(Extent::Part));
            assert_eq!(world.lifecycle.is_applied(), world.extent().is_some());
            assert!(
                world.extent().is_none() || outcome.as_ref().map(text_of) == Some(world.written)
            );
            if let Some(outcome) = outcome.filter(|it| it.evidence.verdict == Verdict::Verified) {
                assert!(world.verified.contains(&text_of(&outcome)));
                assert_ne!(world.extent(), Some(Extent::Part));
                seen.insert(format!("{state:?}"));
            }
        }
    });
    assert_eq!(seen.len(), 4, "verified was seen only in {seen:?}");
}
