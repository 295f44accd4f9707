//! A session as a conversation. It is read from the journal, so it is the same in every front end,
//! live or after a restart.

mod entry;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::frontend::Status;
use super::lifecycle::{Lifecycle, State, Transition, Turn};
use crate::journal::{self, Extent, Fate, Record, StoredRun};
use crate::model::Reply;
use crate::run::{
    Answer, Attachments, Event, Outcome, Proposal, Question, RunId, Task, UserMessage, Verdict,
};
use crate::text::{clip, count, cut};
pub use entry::{Card, ChangedFile, Entry, Said, Step, steps_title};

const MAX_OUTPUT_BYTES: usize = 2000;

pub struct Thread {
    stored: StoredRun,
    lifecycle: Lifecycle,
    /// Without the card of the latest turn, which can still change.
    entries: Vec<Arc<Entry>>,
    /// The model of each request that has no reply yet, or `None` for one that runs beside the
    /// conversation, as a sub-agent's does.
    open_requests: BTreeMap<u32, Option<String>>,
    is_amended: bool,
    /// The proposal of the last card, with its files. Their diffs take time to work out.
    last_files: (Proposal, Vec<ChangedFile>),
}

impl Thread {
    pub fn open(run: &RunId) -> Result<Self> {
        let stored = journal::load(run)?;
        let (header, attachments) = (
            &stored.header,
            match stored.records().next() {
                Some(Record::Attached(attachments)) => attachments.clone(),
                _ => Attachments::default(),
            },
        );
        let text = match &header.task {
            Task::Chat { message } => message.clone(),
            // The rest of a ready-made task is Rein's wording.
            task => task.to_string(),
        };
        let first = said(Some(header.started), &UserMessage { text, task: None, attachments });
        Ok(Self {
            lifecycle: Lifecycle::new(header.started, header.task.clone()),
            entries: vec![Arc::new(first)],
            open_requests: BTreeMap::new(),
            is_amended: false,
            last_files: Default::default(),
            stored,
        })
    }

    /// The whole conversation. `streamed` is the part of a reply that has come so far.
    pub fn entries(&mut self, status: &Status, streamed: &str) -> Result<Vec<Arc<Entry>>> {
        self.stored.catch_up()?;
        for journal::Entry { at, record } in std::mem::take(&mut self.stored.entries) {
            self.add(at, &record);
        }
        let mut tail = Vec::new();
        if let [Some(name)] = &Vec::from_iter(self.open_requests.values())[..]
            && status.is_working
            && !streamed.trim().is_empty()
        {
            tail.push(Entry::Model { name: name.clone(), text: streamed.trim().to_owned() });
        }
        // The session also knows what the user's files hold, unless the journal is ahead of it.
        let (state, outcome) = match status.turn_number == self.lifecycle.turn_number() {
            true => (status.state, status.outcome.clone()),
            false => (self.lifecycle.state(), self.lifecycle.outcome()),
        };
        let card = outcome.and_then(|it| self.card(state, &it, true));
        let mut entries = self.entries.clone();
        if card.is_some() {
            self.remove_repeated_card(&mut entries);
        }
        tail.extend(card);
        if status.turn == Turn::Interrupted {
            tail.push(notice("This turn was interrupted. Send a message to continue.", true));
        }
        tail.extend(status.waiting.iter().map(|message| said(None, message)));
        entries.extend(tail.into_iter().map(Arc::new));
        Ok(entries)
    }

    fn add(&mut self, at: Timestamp, record: &Record) {
        if record.begins_a_round() {
            self.end_turn(at, record);
        }
        let transition = self.lifecycle.step(at, record);
        let entry = match record {
            Record::Amended { .. } => notice("You changed the proposal.", false),
            Record::Request { step, model, news, .. } => {
                self.open_requests.insert(*step, (news.lane == "main").then(|| model.clone()));
                return;
            }
            Record::Reply { step, reply } => {
                let name = self.open_requests.remove(step).flatten();
                let text = Reply::deserialize(reply).ok().map(|it| it.turn.text.trim().to_owned());
                let Some((name, text)) = name.zip(text.filter(|it| !it.is_empty())) else { return };
                Entry::Model { name, text }
            }
            Record::NoReply { step, .. } => return drop(self.open_requests.remove(step)),
            Record::Tool { lane, name, arguments, output, is_error, .. } if lane == "main" => {
                return self.add_step(tool_step(name, arguments, output, *is_error));
            }
            Record::Event(Event::Notice { text }) => notice(text, false),
            Record::Event(event) => {
                return event_step(event).into_iter().for_each(|it| self.add_step(it));
            }
            Record::Asked(Question::Approve { text }) => {
                notice(&format!("Rein asks: {text}"), false)
            }
            Record::Asked(Question::Choose { text, .. }) => {
                notice(&format!("The model asks: {text}"), false)
            }
            Record::Answered { answer, .. } => {
                let text = match answer {
                    Answer::Yes => "Yes",
                    Answer::No => "No",
                    Answer::Text(text) => text,
                };
                Entry::User(Said { at: Some(at), text: text.to_owned(), attachments: Vec::new() })
            }
            Record::Finished(_) if transition == Some(Transition::Restored(None)) => {
                notice("Cancelled. The model will not see that message again.", false)
            }
            Record::Finished(_) if let Some(Transition::Restored(Some(error))) = &transition => {
                notice(error, true)
            }
            Record::Undone { turn: Some(turn), .. } => return self.mark_undone(*turn),
            _ => match record.message() {
                Some(message) => said(Some(at), &message),
                None => return,
            },
        };
        self.entries.push(Arc::new(entry));
    }

    /// Fixes the card of the turn that `next` follows.
    fn end_turn(&mut self, at: Timestamp, next: &Record) {
        let extent = match next.fate() {
            Some(Fate::Applied) => Some(Some(Extent::Whole)),
            Some(Fate::PartlyApplied) => Some(Some(Extent::Part)),
            Some(Fate::Undone) => Some(None),
            Some(Fate::Discarded) | None => None,
        };
        extent.map(|extent| self.lifecycle.step(at, &Record::Observed { extent }));
        let state =
            self.lifecycle.state().filter(|it| !matches!(it, State::Pending | State::Checking));
        // A turn that was stopped to make way for the user's own change is of no interest.
        let is_amendment = matches!(next, Record::Amended { .. });
        let outcome = self
            .lifecycle
            .outcome()
            .filter(|it| !is_amendment || it.evidence.verdict != Verdict::Cancelled);
        if let Some(card) = outcome.and_then(|it| self.card(state, &it, false)) {
            let mut entries = std::mem::take(&mut self.entries);
            self.remove_repeated_card(&mut entries);
            entries.push(Arc::new(card));
            self.entries = entries;
        }
        (self.is_amended, self.open_requests) = (is_amendment, BTreeMap::new());
    }

    fn card(&mut self, state: Option<State>, outcome: &Outcome, is_current: bool) -> Option<Entry> {
        if outcome.is_answer() {
            return None;
        }
        if outcome.proposal.is_empty()
            && (outcome.error.is_some() || outcome.evidence.verdict == Verdict::Cancelled)
        {
            let text = outcome.error.clone().unwrap_or_else(|| outcome.evidence.to_string());
            self.last_files = Default::default();
            return Some(notice(&text, outcome.error.is_some()));
        }
        if self.last_files.0 != outcome.proposal {
            self.last_files = (outcome.proposal.clone(), ChangedFile::all_of(outcome));
        }
        Some(Entry::Result(Box::new(Card {
            turn: self.lifecycle.turn_number(),
            state,
            is_current,
            evidence: outcome.evidence.clone(),
            files: self.last_files.1.clone(),
            earlier_words: outcome.answer.clone().filter(|_| self.is_amended),
        })))
    }

    /// A proposal that a turn has left as it was moves down the thread, and is not shown twice.
    fn remove_repeated_card(&self, entries: &mut Vec<Arc<Entry>>) {
        let last = entries.iter().rposition(|it| matches!(**it, Entry::Result(_)));
        if let Some(index) = last
            && let Entry::Result(card) = &*entries[index]
            && card.state.is_none()
            && !card.files.is_empty()
            && card.files == self.last_files.1
        {
            entries.remove(index);
        }
    }

    fn mark_undone(&mut self, turn: usize) {
        for entry in &mut self.entries {
            if matches!(&**entry, Entry::Result(card) if card.turn == turn)
                && let Entry::Result(card) = Arc::make_mut(entry)
            {
                card.state = Some(State::Undone);
            }
        }
    }

    fn add_step(&mut self, step: Step) {
        match self.entries.last_mut().map(Arc::make_mut) {
            Some(Entry::Steps(steps)) => steps.push(step),
            _ => self.entries.push(Arc::new(Entry::Steps(vec![step]))),
        }
    }
}

fn said(at: Option<Timestamp>, UserMessage { text, attachments, .. }: &UserMessage) -> Entry {
    let place = attachments.place.iter().map(|place| match attachments.selection() {
        Some(_) if place.end.line > place.start.line => format!("{place}-{}", place.end.line),
        _ => place.to_string(),
    });
    let errors = (!attachments.errors.is_empty()).then(|| count(attachments.errors.len(), "error"));
    let images = attachments.images.iter().map(|image| image.name.clone());
    Entry::User(Said {
        at,
        text: text.clone(),
        attachments: place.chain(errors).chain(images).collect(),
    })
}

fn notice(text: &str, is_error: bool) -> Entry {
    Entry::Notice { text: text.to_owned(), is_error }
}

fn tool_step(name: &str, arguments: &str, output: &str, failed: bool) -> Step {
    let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
    let keys = ["command", "pattern", "query", "question", "name", "url", "path"];
    let subject = keys.iter().find_map(|key| arguments[key].as_str()).unwrap_or_default();
    let kind = match name {
        "read_file" | "search" | "list_dir" | "find_symbol" | "read_output" | "explore" => "read",
        "edit_file" | "write_file" | "delete_file" => "edit",
        "run_command" => "command",
        _ => "tool call",
    };
    let title = format!("{name} {}", cut(subject, 120)).trim_end().to_owned();
    Step { kind, title, output: clip(output, MAX_OUTPUT_BYTES), failed }
}

fn event_step(event: &Event) -> Option<Step> {
    let failed = event.is_failure();
    let kind = match event {
        Event::CheckFinished { .. } => "check",
        Event::AgentActed { kind, title, output, .. } => {
            let kind = match kind.as_str() {
                "read" | "search" => "read",
                "execute" => "command",
                _ => "tool call",
            };
            return Some(Step { kind, title: title.clone(), output: output.clone(), failed });
        }
        Event::QuickFixTried { .. }
        | Event::Withdrawn { .. }
        | Event::Retrying { .. }
        | Event::Reproduced { .. }
        | Event::Reconsidering => "",
        _ => return None,
    };
    Some(Step { kind, title: event.headline()?, output: String::new(), failed })
}
