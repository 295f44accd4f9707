//! Puts a journal's records together again into whole requests, and into the last checkpoint.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::recorder::Progress;
use crate::agent::conversation::Conversation;
use crate::journal::{Fault, News, Record, StoredRun};
use crate::model::{Message, Reply, ToolSpec};
use crate::run::{Answer, FileChange, Proposal, Question, Usage};
use crate::shadow::Content;

type Messages = Vec<Arc<Message>>;

#[derive(Clone, Default)]
pub struct History {
    pub steps: u32,
    pub originals: BTreeMap<PathBuf, Content>,
    pub windows: BTreeMap<String, u32>,
    pub tools: BTreeMap<String, ToolSpec>,
    pub checkpoint: Option<Checkpoint>,
    /// Those that the user has given since the checkpoint.
    pub instructions: Vec<String>,
    pub since_checkpoint: Recording,
    pub this_round: Recording,
    lanes: BTreeMap<String, Lane>,
    unanswered: BTreeMap<u32, (String, Messages)>,
}

#[derive(Clone, Default)]
struct Lane {
    step: u32,
    messages: Messages,
}

#[derive(Clone)]
pub struct Checkpoint {
    pub progress: Progress<Conversation>,
    pub messages: Messages,
    pub proposal: Proposal,
}

/// All that came into a run from outside it, over some stretch.
#[derive(Clone, Default)]
pub struct Recording {
    pub exchanges: Vec<Exchange>,
    pub calls: Vec<Call>,
    pub answers: Vec<(Question, Answer)>,
}

#[derive(Clone)]
pub struct Exchange {
    pub step: u32,
    pub lane: String,
    pub messages: Messages,
    pub reply: Result<Reply, Fault>,
}

#[derive(Clone)]
pub struct Call {
    pub step: u32,
    pub lane: String,
    pub name: String,
    pub arguments: String,
    pub output: String,
    pub is_error: bool,
}

impl History {
    pub fn take_in<'a>(&mut self, mut records: impl Iterator<Item = &'a Record>) -> Result<()> {
        records.try_for_each(|record| self.take_one(record)).context("the journal is damaged")
    }

    fn take_one(&mut self, record: &Record) -> Result<()> {
        if record.begins_a_round() {
            self.this_round = Recording::default();
        }
        match record.clone() {
            Record::Original { path, text } => _ = self.originals.insert(path, text),
            Record::Request { step, model, window, tools, news, .. } => {
                let tools: Vec<ToolSpec> = tools.map_or(Ok(Vec::new()), serde_json::from_value)?;
                self.tools.extend(tools.into_iter().map(|tool| (tool.name.clone(), tool)));
                self.windows.insert(model, window);
                let lane = self.follow(&news)?;
                lane.step = step;
                let messages = lane.messages.clone();
                self.unanswered.insert(step, (news.lane, messages));
                self.steps = self.steps.max(step);
            }
            Record::Reply { step, reply } => self.answer(step, Ok(serde_json::from_value(reply)?)),
            Record::NoReply { step, fault } => self.answer(step, Err(fault)),
            Record::Tool { lane, name, arguments, output, is_error } => {
                let step = self.lanes.get(&lane).map_or(0, |lane| lane.step);
                self.this_round.calls.push(Call { step, lane, name, arguments, output, is_error });
            }
            Record::Answered { question, answer } => {
                self.since_checkpoint.answers.push((question.clone(), answer.clone()));
                self.this_round.answers.push((question, answer));
            }
            Record::Checkpoint { news, progress, edited, mut texts } => {
                let (messages, last) =
                    (self.follow(&news)?.messages.clone(), self.checkpoint.take());
                let (last_progress, last_edits) = last.map(|it| (it.progress, it.proposal)).unzip();
                let progress = progress.map(serde_json::from_value).transpose()?.or(last_progress);
                for change in last_edits.unwrap_or_default().changes {
                    texts.entry(change.path).or_insert(change.after);
                }
                let change = |path: PathBuf| {
                    let (before, after) =
                        (self.originals.get(&path)?.clone(), texts.remove(&path)?);
                    Some(FileChange { path, before, after })
                };
                let changes: Option<Vec<_>> = edited.into_iter().map(change).collect();
                let (progress, changes) = progress.zip(changes).context("a record is missing")?;
                self.checkpoint =
                    Some(Checkpoint { progress, messages, proposal: Proposal { changes } });
                (self.instructions, self.since_checkpoint) = Default::default();
            }
            Record::Revised { instruction } => self.instructions.push(instruction),
            Record::Resumed { instruction, .. } => self.instructions.extend(instruction),
            _ => {}
        }
        Ok(())
    }

    fn follow(&mut self, news: &News) -> Result<&mut Lane> {
        let lane = self.lanes.entry(news.lane.clone()).or_default();
        ensure!(news.kept <= lane.messages.len(), "a request is missing");
        lane.messages.truncate(news.kept);
        for message in &news.messages {
            lane.messages.push(Arc::new(Message::deserialize(message)?));
        }
        Ok(lane)
    }

    fn answer(&mut self, step: u32, reply: Result<Reply, Fault>) {
        if let Some((lane, messages)) = self.unanswered.remove(&step) {
            let exchange = Exchange { step, lane, messages, reply };
            self.since_checkpoint.exchanges.push(exchange.clone());
            self.this_round.exchanges.push(exchange);
        }
    }
}

/// All that a run has spent, whether or not it ended.
pub fn usage_of(stored: &StoredRun) -> Usage {
    let mut total = Usage::default();
    for record in stored.records() {
        if let Record::Reply { reply, .. } = record
            && let Ok(usage @ Usage { requests: 1.., .. }) = Usage::deserialize(&reply["usage"])
        {
            total += usage;
        }
    }
    total
}

#[test]
fn a_damaged_journal_is_refused_or_gives_a_checkpoint_of_files_that_it_holds() {
    let sample = include_str!("../../../tests/e2e/runs/format-1.jsonl");
    let history = |bytes: &[u8]| {
        let entries = bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice);
        let records: Vec<_> = entries.map(|it: crate::journal::Entry| it.record).collect();
        let mut history = History::default();
        history.take_in(records.iter()).map(|()| history)
    };
    assert_eq!(history(sample.as_bytes()).unwrap().checkpoint.unwrap().proposal.changes.len(), 1);
    crate::fuzz::for_mutants(100, &[sample], |bytes, _| match history(bytes) {
        Ok(History { checkpoint, originals, .. }) => {
            let mut changes = checkpoint.iter().flat_map(|it| &it.proposal.changes);
            assert!(changes.all(|it| originals.contains_key(&it.path)));
        }
        Err(error) => assert_eq!(error.to_string(), "the journal is damaged"),
    });
}
