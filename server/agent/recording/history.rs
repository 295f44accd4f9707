//! Puts a journal's records together again into whole requests, and into the last checkpoint.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::journal::{self, Fate, Fault, Header, Record, Requests, StoredRun};
use crate::model::{Message, Reply, Request, ToolSpec};
use crate::run::{Answer, Attachments, FileChange, Proposal, Question, Usage, UserMessage};
use crate::shadow::Content;
use crate::tools::{self, Outputs};

type Messages = Vec<Arc<Message>>;

#[derive(Clone, Default)]
pub struct History {
    pub steps: u32,
    pub usage: Usage,
    /// The files as the latest turn found them, and as the run first did.
    pub originals: BTreeMap<PathBuf, Content>,
    pub first_originals: BTreeMap<PathBuf, Content>,
    pub outputs: Outputs,
    pub windows: BTreeMap<String, u32>,
    pub tools: BTreeMap<String, ToolSpec>,
    pub checkpoint: Option<Checkpoint>,
    /// The edits that the next turn starts with.
    pub edits: Proposal,
    /// The edits that the user has applied or dropped since the checkpoint.
    pub settled_edits: Proposal,
    /// What the user has said and done since the checkpoint.
    pub news: Vec<News>,
    /// The records that hold the user's words.
    said: Vec<Arc<Record>>,
    pub since_checkpoint: Recording,
    pub this_round: Recording,
    lanes: BTreeMap<String, Lane>,
    unanswered: BTreeMap<u32, (String, Arc<Prompt>, Messages)>,
}

#[derive(Clone, Default)]
struct Lane {
    step: u32,
    prompt: Arc<Prompt>,
    messages: Messages,
}

/// What every request of a conversation starts with.
#[derive(Default)]
pub struct Prompt {
    pub system: String,
    pub tools: Vec<ToolSpec>,
}

#[derive(Clone)]
pub struct Checkpoint {
    pub progress: Value,
    pub messages: Messages,
}

#[derive(Clone)]
pub enum News {
    Attached(Attachments),
    /// From `rein resume`, or from an older journal. It asks for work, and never for an answer.
    Instruction(String),
    Message(UserMessage),
    Fate(Fate),
    Amendment {
        diff: String,
    },
}

/// The replies, tool results and answers that a run got during some period.
#[derive(Clone, Default)]
pub struct Recording {
    pub exchanges: Vec<Exchange>,
    pub calls: Vec<Call>,
    pub answers: Vec<(Question, Answer)>,
    pub interjections: Vec<Interjection>,
}

#[derive(Clone)]
pub struct Interjection {
    pub after_step: u32,
    pub is_at_finish: bool,
    pub message: UserMessage,
}

#[derive(Clone)]
pub struct Exchange {
    pub step: u32,
    pub lane: String,
    pub prompt: Arc<Prompt>,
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
    pub fn add_all<'a>(&mut self, records: impl Iterator<Item = &'a Record>) -> Result<()> {
        records.cloned().try_for_each(|record| self.add(record)).context("the journal is damaged")
    }

    pub fn requests(&self, header: &Header) -> Requests {
        let mut requests = Requests::new(header.task.clone());
        self.said.iter().for_each(|record| requests.add(record));
        requests
    }

    /// `messages`, as what they add to those that the lane has.
    pub fn added(&self, lane: &str, messages: &[Message]) -> Result<journal::News> {
        let known = self.lanes.get(lane).into_iter().flat_map(|lane| &lane.messages);
        let kept = known.zip(messages).take_while(|(known, new)| known.as_ref() == *new).count();
        let added = messages[kept..].iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
        Ok(journal::News { lane: lane.to_owned(), kept, messages: added })
    }

    /// Whether the lane's last request had the same system prompt and tools.
    pub fn has_prompt(&self, lane: &str, request: &Request) -> bool {
        self.lanes.get(lane).is_some_and(|it| {
            it.prompt.system == request.system && it.prompt.tools == request.tools
        })
    }

    pub fn add(&mut self, record: Record) -> Result<()> {
        if record.begins_a_round() {
            self.this_round = Recording::default();
        }
        self.usage += paid_usage(&record);
        self.said.extend(record.message().map(|_| Arc::new(record.clone())));
        match record {
            Record::Original { path, text } => {
                self.first_originals.entry(path.clone()).or_insert_with(|| text.clone());
                self.originals.insert(path, text);
            }
            Record::Request { step, model, window, system, tools, news } => {
                let tools: Vec<ToolSpec> = tools.map_or(Ok(Vec::new()), serde_json::from_value)?;
                self.tools.extend(tools.iter().map(|tool| (tool.name.clone(), tool.clone())));
                self.windows.insert(model, window);
                let lane = self.follow(&news)?;
                lane.step = step;
                if let Some(system) = system {
                    lane.prompt = Arc::new(Prompt { system, tools });
                }
                let (prompt, messages) = (lane.prompt.clone(), lane.messages.clone());
                self.unanswered.insert(step, (news.lane, prompt, messages));
                self.steps = self.steps.max(step);
            }
            Record::Reply { step, reply } => self.answer(step, Ok(serde_json::from_value(reply)?)),
            Record::NoReply { step, fault } => self.answer(step, Err(fault)),
            Record::Tool { lane, name, arguments, output, is_error, whole_output } => {
                if let Some(id) = tools::output_id(&output) {
                    self.outputs.insert(id, whole_output);
                }
                let step = self.lanes.get(&lane).map_or(0, |lane| lane.step);
                self.this_round.calls.push(Call { step, lane, name, arguments, output, is_error });
            }
            Record::Answered { question, answer } => {
                self.since_checkpoint.answers.push((question.clone(), answer.clone()));
                self.this_round.answers.push((question, answer));
            }
            Record::Checkpoint { news, progress, edited, mut texts, run_bits } => {
                let (messages, last) =
                    (self.follow(&news)?.messages.clone(), self.checkpoint.take());
                let progress = progress.or(last.map(|it| it.progress));
                for change in std::mem::take(&mut self.edits).changes {
                    texts.entry(change.path).or_insert(change.after);
                }
                let change = |path: PathBuf| {
                    let (before, after) =
                        (self.originals.get(&path)?.clone(), texts.remove(&path)?);
                    Some(FileChange { run_bit: run_bits.get(&path).copied(), path, before, after })
                };
                let changes: Option<Vec<_>> = edited.into_iter().map(change).collect();
                let (progress, changes) = progress.zip(changes).context("a record is missing")?;
                (self.checkpoint, self.edits) =
                    (Some(Checkpoint { progress, messages }), Proposal { changes });
                (self.news, self.settled_edits, self.since_checkpoint) = Default::default();
            }
            Record::Attached(attachments) => self.news.push(News::Attached(attachments)),
            Record::Message { message, fate, .. } => {
                if let Some(fate) = fate {
                    self.settled_edits = std::mem::take(&mut self.edits);
                    self.news.push(News::Fate(fate));
                }
                if message.task.is_some() {
                    self.first_originals.clear();
                }
                self.news.push(News::Message(message));
            }
            Record::Interjected { message, is_at_finish } => {
                self.news.push(News::Message(message.clone()));
                self.this_round.interjections.push(Interjection {
                    after_step: self.steps,
                    is_at_finish,
                    message,
                });
            }
            Record::Amended { outcome, .. } => {
                let diff = Proposal::between(&self.edits, &outcome.proposal).diff();
                self.news.push(News::Amendment { diff });
                self.edits = outcome.proposal;
            }
            Record::Revised { instruction, .. }
            | Record::Resumed { instruction: Some(instruction), .. } => {
                self.news.push(News::Instruction(instruction))
            }
            _ => {}
        }
        Ok(())
    }

    fn follow(&mut self, news: &journal::News) -> Result<&mut Lane> {
        let lane = self.lanes.entry(news.lane.clone()).or_default();
        ensure!(news.kept <= lane.messages.len(), "a request is missing");
        lane.messages.truncate(news.kept);
        for message in &news.messages {
            lane.messages.push(Arc::new(Message::deserialize(message)?));
        }
        Ok(lane)
    }

    fn answer(&mut self, step: u32, reply: Result<Reply, Fault>) {
        if let Some((lane, prompt, messages)) = self.unanswered.remove(&step) {
            let exchange = Exchange { step, lane, prompt, messages, reply };
            self.since_checkpoint.exchanges.push(exchange.clone());
            self.this_round.exchanges.push(exchange);
        }
    }
}

/// All that a run has spent, whether or not it ended.
pub fn usage_of(stored: &StoredRun) -> Usage {
    let mut total = Usage::default();
    stored.records().for_each(|record| total += paid_usage(record));
    total
}

/// A reply that a resumed run took from its journal counts as no request, and is left out.
fn paid_usage(record: &Record) -> Usage {
    let Record::Reply { reply, .. } = record else { return Usage::default() };
    Usage::deserialize(&reply["usage"]).ok().filter(|it| it.requests > 0).unwrap_or_default()
}

#[test]
fn a_damaged_journal_is_refused_or_gives_a_checkpoint_of_files_that_it_holds() {
    let sample = include_str!("../../../tests/e2e/runs/format-1.jsonl");
    let history = |bytes: &[u8]| {
        let entries = bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice);
        let records: Vec<_> = entries.map(|it: crate::journal::Entry| it.record).collect();
        let mut history = History::default();
        history.add_all(records.iter()).map(|()| history)
    };
    assert_eq!(history(sample.as_bytes()).unwrap().edits.changes.len(), 1);
    crate::fuzz::for_mutants(100, &[sample], |bytes, _| match history(bytes) {
        Ok(History { edits, originals, .. }) => {
            assert!(edits.changes.iter().all(|it| originals.contains_key(&it.path)));
        }
        Err(error) => assert_eq!(error.to_string(), "the journal is damaged"),
    });
}
