//! Writes a run's steps to its journal, each as what is new since the last.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use super::history::{History, Prompt};
use super::playback::Playback;
use crate::agent::budget::Exhausted;
use crate::config::Config;
use crate::journal::{self, Fault, Header, Journal, Record};
use crate::model::{Message, NoTools, Overflow, Reply, Request, ToolCall, ToolResult};
use crate::run::{Cancelled, Proposal, Reporter, RunId, UserMessage};
use crate::shadow::{Secrets, View};
use crate::tools::{self, Memory};

const MAIN_LANE: &str = "main";
/// A longer output can be paged only in the process that got it.
const MAX_STORED_OUTPUT_BYTES: usize = 4 << 20;

/// Cheap to clone. Each clone writes in one lane.
#[derive(Clone)]
pub struct Recorder {
    pub playback: Arc<Playback>,
    lane: String,
    header: Arc<Header>,
    /// A replay has none.
    journal: Option<Arc<Journal>>,
    /// What the journal holds. It takes in a record only once that is written.
    history: Arc<Mutex<History>>,
}

impl Recorder {
    pub fn create(header: Header, config: &Config, secrets: &Secrets) -> Result<Self> {
        journal::prune(config.settings.journal_megabytes.saturating_mul(1_000_000))?;
        let journal = Journal::create(&header, secrets.mask(&header.run))?;
        Ok(Self::new(header, Some(journal), History::default(), Playback::default()))
    }

    pub fn new(
        header: Header,
        journal: Option<Journal>,
        history: History,
        playback: Playback,
    ) -> Self {
        Self {
            playback: Arc::new(playback),
            lane: MAIN_LANE.to_owned(),
            header: Arc::new(header),
            journal: journal.map(Arc::new),
            history: Arc::new(Mutex::new(history)),
        }
    }

    /// Writes what was recorded in memory to a new journal, as a run that begins now.
    pub fn store(&self, config: &Config, secrets: &Secrets) -> Result<Self> {
        let Header { root, task, setup, .. } = self.header();
        let header = Header::new(&RunId::generate(), root, task, setup.clone());
        let stored = Self::create(header, config, secrets)?;
        self.journal.iter().flat_map(|it| it.unwritten()).try_for_each(|it| stored.append(it))?;
        Ok(stored)
    }

    /// The same journal, which now masks these secrets too.
    pub fn for_next_turn(&self, secrets: &Secrets) -> Self {
        self.journal.iter().for_each(|it| it.mask_too(secrets.mask(&self.header.run)));
        Self { playback: Arc::default(), ..self.clone() }
    }

    /// Moves to a lane for requests that run beside this lane's. The name must be the same in a replay.
    pub fn branch(&mut self, name: &str) {
        self.lane = if self.is_main() { name.to_owned() } else { format!("{}, {name}", self.lane) };
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock()
    }

    pub fn is_main(&self) -> bool {
        self.lane == MAIN_LANE
    }

    pub fn is_replay(&self) -> bool {
        self.journal.is_none()
    }

    pub fn has_recorded_reply(&self) -> bool {
        self.playback.has_reply(&self.lane)
    }

    pub fn next_recorded_prompt(&self) -> Option<Arc<Prompt>> {
        self.playback.next_prompt(&self.lane)
    }

    pub fn next_recorded_message(&self) -> Option<String> {
        self.playback.next_told(&self.lane)
    }

    pub fn recorded_interjections(&self, is_at_finish: bool) -> Vec<UserMessage> {
        self.playback.interjections(&self.lane, is_at_finish)
    }

    /// `reporter`, with the journal as a watcher, and with recorded answers ahead of the user's.
    pub fn listening_to(&self, reporter: &Reporter) -> Reporter {
        let reporter = reporter.led_by(self.playback.clone());
        self.journal.iter().fold(reporter, |reporter, it| reporter.with(it.clone()))
    }

    /// Records a request and its reply, which comes from the playback or else from `send`.
    pub fn exchange(
        &self,
        model: &str,
        window: u32,
        request: &Request,
        send: impl FnOnce() -> Result<Reply>,
    ) -> Result<Reply> {
        let mut history = self.history();
        let (step, news) = (history.steps + 1, history.added(&self.lane, request.messages)?);
        let is_new = !history.has_prompt(&self.lane, request);
        let system = is_new.then(|| request.system.to_owned());
        let tools = is_new.then(|| serde_json::to_value(request.tools)).transpose()?;
        let record = Record::Request { step, model: model.to_owned(), window, system, tools, news };
        self.write(&mut history, record)?;
        drop(history);

        tracing::debug!(step, lane = self.lane, model, "asking the model");
        let reply = self.playback.reply(&self.lane, request.messages).unwrap_or_else(send);
        match &reply {
            Ok(reply) => {
                self.append(Record::Reply { step, reply: serde_json::to_value(reply)? })?
            }
            Err(error) if error.is::<Cancelled>() => {}
            Err(error) => self.append(Record::NoReply { step, fault: fault(error) })?,
        }
        reply
    }

    pub fn call_tools(
        &self,
        calls: &[ToolCall],
        memory: &Memory,
        run: impl FnOnce(&[ToolCall]) -> Result<Vec<ToolResult>>,
    ) -> Result<Vec<ToolResult>> {
        if self.is_replay() {
            return self.playback.call_tools(&self.lane, calls, run);
        }
        let results = run(calls)?;
        for (call, result) in calls.iter().zip(&results) {
            let whole = tools::output_id(&result.text).and_then(|id| memory.outputs.lock().get(id));
            self.append(Record::Tool {
                lane: self.lane.clone(),
                name: call.name.clone(),
                arguments: call.arguments.clone(),
                output: result.text.clone(),
                is_error: result.is_error,
                whole_output: whole.filter(|text| text.len() <= MAX_STORED_OUTPUT_BYTES),
            })?;
        }
        Ok(results)
    }

    /// Records each project file that the run has read, unless the journal has that text already.
    pub fn record_originals(&self, view: &View, secrets: &Secrets) -> Result<()> {
        let mut history = self.history();
        for (path, text) in view.without_edits().known() {
            let is_own = path.is_relative() && path.to_str().is_some();
            let is_edited = || view.read(&path).is_ok_and(|edited| edited != text);
            if is_own
                && history.originals.get(&path) != Some(&text)
                && (!secrets.is_secret_file(&path) || is_edited())
            {
                self.write(&mut history, Record::Original { path, text })?;
            }
        }
        Ok(())
    }

    pub fn record_checkpoint(
        &self,
        progress: Value,
        messages: &[Message],
        proposal: Proposal,
    ) -> Result<()> {
        let mut history = self.history();
        let last = history.checkpoint.as_ref();
        let edited = proposal.changes.iter().map(|change| change.path.clone()).collect();
        let is_new = |change: &_| !history.edits.changes.contains(change);
        let record = Record::Checkpoint {
            news: history.added(&self.lane, messages)?,
            progress: Some(progress).filter(|it| last.is_none_or(|last| last.progress != *it)),
            edited,
            run_bits: proposal
                .changes
                .iter()
                .filter_map(|it| Some((it.path.clone(), it.run_bit?)))
                .collect(),
            texts: proposal
                .changes
                .into_iter()
                .filter(is_new)
                .map(|it| (it.path, it.after))
                .collect(),
        };
        self.write(&mut history, record)
    }

    pub fn append(&self, record: Record) -> Result<()> {
        self.write(&mut self.history(), record)
    }

    fn write(&self, history: &mut History, record: Record) -> Result<()> {
        self.journal.iter().try_for_each(|journal| journal.append(record.clone()))?;
        history.add(record)
    }
}

fn fault(error: &anyhow::Error) -> Fault {
    let message = format!("{error:#}");
    match error.downcast_ref::<Overflow>() {
        Some(overflow) => Fault::Overflow { message, window: overflow.window },
        None if error.is::<NoTools>() => Fault::NoTools { message },
        None if error.is::<Exhausted>() => Fault::Limit { message },
        None => Fault::Other { message },
    }
}
