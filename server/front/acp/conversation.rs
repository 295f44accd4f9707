//! One session of the protocol: each prompt is a message to Rein's session, or a slash command.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::client::{Channel, code_block};
use super::files::Files;
use super::progress::Progress;
use super::{prompt, review};
use crate::config::Overrides;
use crate::front::results::file_names;
use crate::journal::StoredRun;
use crate::run::{Reporter, RunId, Task, UserMessage, Verdict};
use crate::session::{Accepted, ApplyMode, Frontend, Session, compose};

const COMMANDS: [(&str, &str); 4] = [
    ("apply", "Show the proposal again, to apply it"),
    ("discard", "Discard the proposal"),
    ("allow", "Accept the proposal's flags"),
    ("undo", "Undo the last applied change"),
];

pub struct Conversation {
    pub channel: Channel,
    files: Arc<Files>,
    progress: Arc<Progress>,
    reporter: Reporter,
    /// `None` until the first message.
    session: Mutex<Option<Arc<Session>>>,
    /// Cancels the prompts that have come since the last cancel.
    turn: Mutex<Reporter>,
    /// A prompt holds this while it works, so that the next one waits.
    at_work: Mutex<()>,
}

impl Conversation {
    pub fn new(
        channel: Channel,
        root: PathBuf,
        overrides: Overrides,
        reporter: &Reporter,
    ) -> Result<Self> {
        let progress = Arc::new(Progress::new(channel.clone(), root.clone()));
        let files = Arc::new(Files::new(channel.clone(), root, overrides));
        crate::context::warm(&*files.config()?);
        let reporter = reporter.with(progress.clone());
        let (turn, (session, at_work)) = (Mutex::new(reporter.child()), Default::default());
        Ok(Self { channel, files, progress, reporter, session, turn, at_work })
    }

    pub fn id(&self) -> &RunId {
        &self.channel.session
    }

    pub fn take_up(&self, stored: &StoredRun) -> Arc<Session> {
        let session = Session::open(stored, self.files.clone(), &self.reporter);
        self.session.lock().insert(Arc::new(session)).clone()
    }

    pub fn announce_commands(&self) {
        let commands = compose::commands(&self.files.root, &COMMANDS).into_iter().map(|(name, description)| {
            let takes_words = COMMANDS.iter().all(|it| it.0 != name);
            let hint = if name == "fix" { "a file, or --check COMMAND" } else { "more words" };
            json!({"name": name, "description": description, "input": takes_words.then(|| json!({"hint": hint}))})
        });
        self.channel.update(
            "available_commands_update",
            json!({"availableCommands": Vec::from_iter(commands)}),
        );
    }

    pub fn begin_turn(&self) -> Reporter {
        self.turn.lock().clone()
    }

    pub fn cancel(&self) {
        std::mem::replace(&mut *self.turn.lock(), self.reporter.child()).cancel();
        self.session().inspect(|it| _ = it.cancel());
    }

    pub fn prompt(&self, blocks: &[Value], turn: &Reporter) -> Result<()> {
        let _at_work = self.at_work.lock();
        turn.ensure_running()?;
        let prompt = prompt::read(&self.files.root, blocks)?;
        let command = compose::slash_command(&prompt.text);
        if let Some((name, _)) = command {
            let names = Vec::from_iter(
                compose::commands(&self.files.root, &COMMANDS).into_iter().map(|it| it.0),
            );
            ensure!(
                names.iter().any(|it| it == name),
                "unknown command /{name}; use one of /{}",
                names.join(", /")
            );
        }
        let proposed = self
            .session()
            .and_then(|it| it.proposed())
            .into_iter()
            .flat_map(|it| it.proposal.changes);
        self.files.refresh(turn, prompt.files.iter().cloned().chain(proposed.map(|it| it.path)))?;
        match command.filter(|(name, _)| COMMANDS.iter().any(|it| it.0 == *name)) {
            Some((name, rest)) => {
                ensure!(rest.is_empty(), "/{name} takes no argument");
                self.run_command(name, turn)
            }
            None => self.send(prompt.into_message(&self.files.root)?, turn),
        }
    }

    fn session(&self) -> Option<Arc<Session>> {
        self.session.lock().clone()
    }

    fn send(&self, message: UserMessage, turn: &Reporter) -> Result<()> {
        let session = match self.session() {
            Some(session) => {
                ensure!(
                    session.send(message)? == Accepted::Begun,
                    "Rein is still working on your last message; wait for it, or cancel it"
                );
                session
            }
            None => {
                let UserMessage { text, task, attachments } = message;
                let task = task.unwrap_or(Task::Chat { message: text });
                let session =
                    Session::start(task, attachments, None, self.files.clone(), &self.reporter)?;
                self.session.lock().insert(Arc::new(session)).clone()
            }
        };
        if turn.ensure_running().is_err() {
            session.cancel();
        }
        let before = session.proposed().map(|it| it.proposal);
        let outcome = session.work();
        self.progress
            .end_turn(outcome.as_ref().is_ok_and(|it| it.evidence.verdict == Verdict::Verified));
        let outcome = outcome?;
        turn.ensure_running()?;
        if let Some(error) = &outcome.error {
            return Err(anyhow!("{error}"));
        }
        if outcome.is_answer() {
            return Ok(());
        }
        // A failed change is applied only on request, since some clients grant whatever is asked.
        let is_offered = outcome.evidence.verdict != Verdict::Failed
            && before.as_ref() != Some(&outcome.proposal);
        if is_offered && session.status().is_pending() {
            return self.offer(&session, turn);
        }
        review::show(&self.channel, &self.files.root, &outcome);
        if session.status().is_pending() {
            self.channel.say(review::STILL_PENDING);
        }
        Ok(())
    }

    fn offer(&self, session: &Session, turn: &Reporter) -> Result<()> {
        turn.ensure_running()?;
        let applied = session.apply(&ApplyMode::Preview);
        self.files.offer.close(&self.channel, applied, &session.status())
    }

    fn run_command(&self, name: &str, turn: &Reporter) -> Result<()> {
        let session = self.session().context("this conversation is empty; send a message first")?;
        session.catch_up();
        match name {
            "discard" => session.discard().map(|()| self.channel.say("Discarded.")),
            "undo" => {
                let names = file_names(&session.undo()?.changes);
                self.channel.say(&code_block(&format!("Undid the change to {names}.")));
                Ok(())
            }
            _ => {
                session.reopen();
                if name == "allow" {
                    session.allow_flags()?;
                }
                self.offer(&session, turn)
            }
        }
    }
}
