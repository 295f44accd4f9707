//! What a line of the chat does: a message goes to the session, and a few commands act on its proposal.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::keyboard::COMMANDS;
use crate::config::{Config, Overrides};
use crate::front::cli::invocation::Invocation;
use crate::front::cli::report::{self, DIM};
use crate::front::cli::terminal::Terminal;
use crate::front::cli::{review, task};
use crate::front::results::file_names;
use crate::journal::StoredRun;
use crate::run::{Attachments, Reporter, Task, UserMessage, Verdict};
use crate::session::{
    Accepted, Amendment, Applied, ApplyMode, Frontend, Session, Status, Transition, compose,
};

/// The slow part of a line's work.
pub type Job = Box<dyn FnOnce() -> Result<()> + Send>;

pub struct Chat {
    pub root: PathBuf,
    pub terminal: Arc<Terminal>,
    pub reporter: Reporter,
    /// Where the chat was started, which `@path` is relative to.
    folder: PathBuf,
    settings: Map<String, Value>,
    is_quiet: bool,
    session: Mutex<Option<Arc<Session>>>,
    /// Stops a walk through the hunks.
    walk: Mutex<Option<Reporter>>,
    /// A message that no turn has taken. The next prompt starts with it.
    draft: Mutex<String>,
}

impl Chat {
    pub fn new(
        call: &Invocation,
        root: PathBuf,
        settings: Map<String, Value>,
        terminal: Arc<Terminal>,
        reporter: Reporter,
    ) -> Result<Arc<Self>> {
        let folder = if call.root == root { call.folder.clone() } else { root.clone() };
        let ((session, walk, draft), is_quiet) = (Default::default(), call.common.json);
        let chat = Arc::new(Self {
            root,
            terminal,
            reporter,
            folder,
            settings,
            is_quiet,
            session,
            walk,
            draft,
        });
        crate::context::warm(&*chat.config()?);
        Ok(chat)
    }

    pub fn open(self: &Arc<Self>, stored: &StoredRun) -> Arc<Session> {
        let session =
            Session::open(stored, Arc::new(Display(Arc::downgrade(self))), &self.reporter);
        self.session.lock().insert(Arc::new(session)).clone()
    }

    pub fn session(&self) -> Option<Arc<Session>> {
        self.session.lock().clone()
    }

    /// Returns whether there was anything to stop.
    pub fn cancel(&self) -> bool {
        let walk = self.walk.lock().take().inspect(Reporter::cancel);
        self.session().is_some_and(|it| it.cancel()) || walk.is_some()
    }

    pub fn take_draft(&self) -> String {
        std::mem::take(&mut self.draft.lock())
    }

    fn config(&self) -> Result<Arc<Config>> {
        Ok(Config::load(
            &self.root,
            &Overrides { flags: self.settings.clone(), ..Overrides::default() },
        )?
        .into())
    }
}

/// Prints how each turn ends. One call of `Session::work` may take several.
struct Display(Weak<Chat>);

impl Frontend for Display {
    fn config(&self) -> Result<Arc<Config>> {
        self.0.upgrade().context("the chat has ended")?.config()
    }

    fn on_update(&self, status: &Status, transition: Option<&Transition>) {
        let Some(chat) = self.0.upgrade().filter(|it| !it.is_quiet) else { return };
        match transition {
            Some(Transition::Unsent(text)) => chat.draft.lock().clone_from(text),
            Some(Transition::Ended | Transition::Confirmed) => {
                chat.terminal.stop_spinning();
                show(status, true);
            }
            Some(Transition::Answered | Transition::FlagsAllowed) => {
                chat.terminal.stop_spinning();
                show(status, false);
            }
            Some(Transition::Restored(Some(error))) => {
                report::error(&format!("{error}. The earlier proposal is still pending"))
            }
            Some(Transition::Restored(None)) => {
                report::line("Cancelled. The earlier proposal is pending again.")
            }
            _ => {}
        }
    }
}

pub fn show(status: &Status, with_diff: bool) {
    let Some(outcome) = status.outcome.as_ref().filter(|it| !it.is_answer()) else { return };
    if with_diff {
        report::proposal(outcome);
    }
    report::evidence(outcome);
    if status.is_pending() {
        let allow = if outcome.with_flags_allowed.is_some() { ", /allow" } else { "" };
        report::styled(
            DIM,
            &format!(
                "Your files are unchanged. /apply, /hunks, /edit{allow}, /discard, or say what to change."
            ),
        );
    }
}

pub fn is_quit(line: &str) -> bool {
    matches!(line.trim(), "/quit" | "/exit")
}

/// Does the quick part of what `line` asks for.
pub fn prepare(chat: &Arc<Chat>, line: &str) -> Result<Option<Job>> {
    let own =
        compose::slash_command(line).filter(|(name, _)| COMMANDS.iter().any(|it| it.0 == *name));
    let Some((name, rest)) = own else {
        let sent = (!line.is_empty()).then(|| send(chat, line)).transpose();
        return Ok(sent.inspect_err(|_| line.clone_into(&mut chat.draft.lock()))?.flatten());
    };
    ensure!(rest.is_empty(), "/{name} takes no argument");
    if name == "help" {
        help(chat);
        return Ok(None);
    }
    let (session, chat) =
        (chat.session().context("this conversation is empty; send a message first")?, chat.clone());
    // Another terminal may have discarded or applied the proposal.
    session.catch_up();
    let job: Job = match name {
        "apply" => Box::new(move || apply(&chat, &session)),
        "undo" => Box::new(move || {
            report::line(&format!("Undid the change to {}.", file_names(&session.undo()?.changes)));
            Ok(())
        }),
        "hunks" => Box::new(move || {
            let walk = chat.walk.lock().insert(chat.reporter.child()).clone();
            let picked = review::pick_hunks(&chat.terminal, &walk, &session);
            chat.walk.lock().take();
            amend(&session, picked?)
        }),
        // The editor needs the terminal, so it must run between two prompts.
        "edit" => {
            let amendment = review::edit(&session)?;
            Box::new(move || amend(&session, amendment))
        }
        _ => return act_at_once(&chat, &session, name).map(|()| None),
    };
    Ok(Some(job))
}

fn act_at_once(chat: &Chat, session: &Session, name: &str) -> Result<()> {
    match name {
        "allow" => session.allow_flags()?,
        "discard" => session.discard().map(|()| report::line("Discarded."))?,
        "diff" => {
            session.reopen();
            let status = session.status();
            ensure!(
                status.outcome.iter().any(|it| !it.proposal.is_empty()),
                "no change is proposed"
            );
            show(&status, true);
        }
        _ => {
            ensure!(
                !session.status().is_busy(),
                "Rein is still working on your last message; wait for it, or press Ctrl-C"
            );
            *chat.session.lock() = None;
            report::styled(
                DIM,
                &format!("Started a new conversation. To go back: rein chat {}", session.id()),
            );
        }
    }
    Ok(())
}

fn send(chat: &Arc<Chat>, line: &str) -> Result<Option<Job>> {
    let text = task::with_mentions_from_root(&chat.root, &chat.folder, line);
    let message = compose::message(&chat.root, &text, Attachments::default())?;
    let session = match chat.session() {
        Some(session) => {
            if session.send(message)? == Accepted::Handled {
                report::styled(DIM, "The model gets this at its next step.");
                return Ok(None);
            }
            session
        }
        None => {
            let UserMessage { text, task, attachments } = message;
            let (task, display) =
                (task.unwrap_or(Task::Chat { message: text }), Display(Arc::downgrade(chat)));
            let session =
                Session::start(task, attachments, None, Arc::new(display), &chat.reporter)?;
            chat.session.lock().insert(Arc::new(session)).clone()
        }
    };
    Ok(Some(Box::new(move || session.work().map(drop))))
}

fn apply(chat: &Chat, session: &Session) -> Result<()> {
    let status = session.status();
    let evidence = status
        .outcome
        .as_ref()
        .filter(|_| status.is_pending())
        .context("no proposal is pending")?
        .evidence
        .clone();
    if evidence.verdict != Verdict::Verified
        && !chat.reporter.approve(format!("This proposal is {}. Apply anyway?", evidence.word()))?
    {
        bail!("nothing was written, since the proposal is {}", evidence.word());
    }
    let Applied::Written { was_merged } =
        session.apply(&ApplyMode::Whole).context("nothing was written")?
    else {
        bail!("nothing was written");
    };
    let outcome = session.status().outcome.context("the proposal is gone")?;
    if was_merged {
        report::evidence(&outcome);
    }
    report::line(&format!(
        "Applied to {}. Type /undo to revert it.",
        file_names(&outcome.proposal)
    ));
    Ok(())
}

fn amend(session: &Session, amendment: Option<Amendment>) -> Result<()> {
    match amendment.map(|it| session.amend(&it)).transpose()? {
        Some(Accepted::Begun) => drop(session.work()?),
        Some(Accepted::Handled) if !session.status().is_pending() => {
            report::line("Nothing is left, so the proposal is discarded.")
        }
        Some(Accepted::Handled) => {}
        None => report::line("The proposal is unchanged."),
    }
    Ok(())
}

fn help(chat: &Chat) {
    for (name, what) in compose::commands(&chat.root, &COMMANDS) {
        report::line(&format!("/{name:<9} {what}"));
    }
}
