//! Writes a run's steps to its journal, each as what is new since the last.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::setup::Setup;
use super::tape::Tape;
use crate::agent::budget::Exhausted;
use crate::agent::cast::Cast;
use crate::agent::conversation::Conversation;
use crate::config::{Config, Mode};
use crate::journal::{self, Fault, Header, Journal, Mask, News, Record};
use crate::model::{Message, Model, NoTools, Overflow, Reply, Request};
use crate::model::{ToolCall, ToolResult, ToolSpec};
use crate::run::{Cancelled, Outcome, Reporter, RunId, Task};
use crate::shadow::{Content, Secrets, View};

const MAIN_LANE: &str = "main";

/// Cheap to clone. Each clone writes in one lane.
#[derive(Clone)]
pub struct Recorder {
    lane: String,
    pub(super) tape: Arc<Tape>,
    book: Arc<Book>,
}

struct Book {
    /// A replay keeps none.
    journal: Option<Arc<Journal>>,
    secrets: Secrets,
    origin: View,
    written: Mutex<Written>,
}

/// What the journal holds already. It changes only once a record is written.
#[derive(Default)]
struct Written {
    steps: u32,
    originals: BTreeSet<PathBuf>,
    messages: BTreeMap<String, Vec<Message>>,
    preambles: BTreeMap<String, (String, Vec<ToolSpec>)>,
    progress: Value,
    edits: BTreeMap<PathBuf, Content>,
}

/// How far the model that edits or answers has come.
#[derive(Clone, Serialize, Deserialize)]
pub struct Progress<C> {
    pub task: String,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    pub conversation: Option<C>,
}

impl Recorder {
    /// Opens the journal of a new run or, with a parent, of an attempt that lost.
    pub fn begin(
        (run, parent): (&RunId, Option<&RunId>),
        config: &Config,
        cast: Option<&Cast>,
        task: &Task,
        view: &View,
    ) -> Result<Self> {
        journal::prune(config.settings.journal_megabytes.saturating_mul(1_000_000))?;
        let secrets = Secrets::find(config);
        let header = Header::new(run, &config.root, task, Setup::describe(config, cast)?);
        let header = Header { parent: parent.cloned(), ..header };
        let journal = Journal::create(&header, Mask::new(run, secrets.values()))?;
        Ok(Self::new(Some(journal), secrets, view, Tape::default(), 0))
    }

    pub(super) fn new(
        journal: Option<Journal>,
        secrets: Secrets,
        view: &View,
        tape: Tape,
        steps: u32,
    ) -> Self {
        let written = Mutex::new(Written { steps, ..Written::default() });
        let book =
            Book { journal: journal.map(Arc::new), secrets, origin: view.without_edits(), written };
        Self { lane: MAIN_LANE.to_owned(), tape: Arc::new(tape), book: Arc::new(book) }
    }

    /// For requests that run beside this lane's. The name must be the same in a replay.
    pub fn branch(&self, name: &str) -> Self {
        let lane = if self.is_main() { name.to_owned() } else { format!("{}, {name}", self.lane) };
        Self { lane, ..self.clone() }
    }

    pub fn is_main(&self) -> bool {
        self.lane == MAIN_LANE
    }

    pub fn is_replay(&self) -> bool {
        self.book.journal.is_none()
    }

    /// Whether this is a replay with no reply left for this lane.
    pub fn has_run_out(&self) -> bool {
        self.is_replay() && !self.tape.has_more(&self.lane)
    }

    pub fn secrets(&self) -> &Secrets {
        &self.book.secrets
    }

    /// The tools that the run had and that a replay must not reach: the web's, and MCP servers'.
    pub fn absent_tools(&self) -> &[ToolSpec] {
        self.tape.outside_tools()
    }

    /// The same line, on which recorded answers come first and the journal hears everything.
    pub fn listening_to(&self, reporter: &Reporter) -> Reporter {
        let reporter = reporter.led_by(self.tape.clone());
        self.book.journal.iter().fold(reporter, |reporter, it| reporter.with(it.clone()))
    }

    /// Takes the reply from the tape if that has it, and else from `send`.
    pub fn exchange(
        &self,
        reporter: &Reporter,
        model: &dyn Model,
        request: &Request,
        send: impl FnOnce() -> Result<Reply>,
    ) -> Result<Reply> {
        reporter.ensure_running()?;
        let step = self.write_request(model.name(), model.window(reporter), request)?;
        let reply = self.tape.reply(&self.lane, request.messages).unwrap_or_else(send);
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
        run: impl FnOnce(&[ToolCall]) -> Result<Vec<ToolResult>>,
    ) -> Result<Vec<ToolResult>> {
        if self.is_replay() {
            return self.tape.call_tools(&self.lane, calls, run);
        }
        let results = run(calls)?;
        for (call, result) in calls.iter().zip(&results) {
            self.append(Record::Tool {
                lane: self.lane.clone(),
                name: call.name.clone(),
                arguments: call.arguments.clone(),
                output: result.text.clone(),
                is_error: result.is_error,
            })?;
        }
        Ok(results)
    }

    pub fn checkpoint(&self, progress: &Progress<&Conversation>, view: &View) -> Result<()> {
        let mut written = self.catch_up()?;
        let messages = progress.conversation.map_or(&[][..], Conversation::messages);
        let progress = serde_json::to_value(progress)?;
        let edits: BTreeMap<_, _> =
            view.proposal().changes.into_iter().map(|it| (it.path, it.after)).collect();
        let mut texts = edits.clone();
        texts.retain(|path, text| written.edits.get(path) != Some(text));
        self.append_news(&mut written, messages, |news, written| Record::Checkpoint {
            news,
            progress: (written.progress != progress).then(|| progress.clone()),
            edited: edits.keys().cloned().collect(),
            texts,
        })?;
        (written.progress, written.edits) = (progress, edits);
        Ok(())
    }

    pub fn finish(&self, outcome: &Outcome) -> Result<()> {
        drop(self.catch_up()?);
        self.append(Record::Finished(Box::new(outcome.clone())))
    }

    pub fn append(&self, record: Record) -> Result<()> {
        self.book.journal.as_ref().map_or(Ok(()), |journal| journal.append(record))
    }

    fn write_request(&self, model: &str, window: u32, request: &Request) -> Result<u32> {
        let mut written = self.catch_up()?;
        let step = written.steps + 1;
        let last = written.preambles.get(&self.lane);
        let is_as_before = last.is_some_and(|it| it.0 == request.system && it.1 == request.tools);
        let system = (!is_as_before).then(|| request.system.to_owned());
        let tools = (!is_as_before).then(|| serde_json::to_value(request.tools)).transpose()?;
        let model = model.to_owned();
        self.append_news(&mut written, request.messages, |news, _| Record::Request {
            step,
            model,
            window,
            system,
            tools,
            news,
        })?;
        written.steps = step;
        if !is_as_before {
            let preamble = (request.system.to_owned(), request.tools.to_vec());
            written.preambles.insert(self.lane.clone(), preamble);
        }
        Ok(step)
    }

    fn append_news(
        &self,
        written: &mut Written,
        messages: &[Message],
        record: impl FnOnce(News, &Written) -> Record,
    ) -> Result<()> {
        let known = written.messages.get(&self.lane).into_iter().flatten();
        let kept = known.zip(messages).take_while(|(known, new)| known == new).count();
        let added = messages[kept..].iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
        self.append(record(News { lane: self.lane.clone(), kept, messages: added }, written))?;
        let known = written.messages.entry(self.lane.clone()).or_default();
        known.splice(kept.., messages[kept..].iter().cloned());
        Ok(())
    }

    /// Writes the originals of the project's files that the run has read since the last time.
    fn catch_up(&self) -> Result<MutexGuard<'_, Written>> {
        let mut written = self.book.written.lock().unwrap_or_else(PoisonError::into_inner);
        for (path, text) in self.book.origin.known() {
            if !written.originals.contains(&path) {
                let is_own = path.is_relative() && path.to_str().is_some();
                if is_own && !self.secrets().is_secret_file(&path) {
                    self.append(Record::Original { path: path.clone(), text })?;
                }
                written.originals.insert(path);
            }
        }
        Ok(written)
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
