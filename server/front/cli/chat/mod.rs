//! `rein chat`: a conversation in the terminal.
//!
//! The main thread reads lines, and each piece of work has a thread of its own. So the user can type
//! while the model works.

mod commands;
mod history;
mod keyboard;

use std::io::{self, BufRead, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, ensure};
use clap::Args;
use rustyline::error::ReadlineError;

use super::invocation::Invocation;
use super::options::{ModelFlags, VerdictFlags};
use super::report::{self, DIM};
use super::task;
use super::terminal::Terminal;
use crate::front::results;
use crate::journal;
use commands::{Chat, Job};

#[derive(Args)]
pub struct ChatFlags {
    /// A run to continue: its id, or `last`
    run: Option<String>,
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    model: ModelFlags,
}

pub fn run(call: &Invocation, flags: &ChatFlags) -> Result<ExitCode> {
    let mut settings = flags.model.settings();
    flags.verdict.add_settings(&mut settings, |it| task::allowance(call, it));
    let stored = flags.run.as_ref().map(|name| journal::find(&call.root, name)).transpose()?;
    let is_interactive =
        io::stdin().is_terminal() && io::stdout().is_terminal() && !call.common.json;
    let (terminal, reporter) = Terminal::for_chat(&call.common, is_interactive)?;
    let root = stored.as_ref().map_or(&call.root, |it| &it.header.root).clone();
    ensure!(root.is_dir(), "the project of that run is no longer at {}", root.display());
    let chat = Chat::new(call, root, settings, terminal, reporter)?;
    if let Some(stored) = &stored {
        let session = chat.open(stored);
        if !call.common.json {
            history::print(&session)?;
        }
    }
    if is_interactive {
        converse(&chat)?
    } else {
        follow_script(&chat)?
    }

    let Some(session) = chat.session() else { return Ok(ExitCode::SUCCESS) };
    let status = session.status();
    report::styled(DIM, &format!("To continue: rein chat {}", session.id()));
    if let Some(outcome) = status.outcome.as_ref().filter(|_| call.common.json) {
        report::json(&results::outcome_as_json(outcome, status.is_written()));
    }
    Ok(status
        .outcome
        .filter(|_| !is_interactive)
        .map_or(ExitCode::SUCCESS, |it| report::exit_code(&it)))
}

/// Each line of stdin is a message or a command, and waits for the one before it.
fn follow_script(chat: &Arc<Chat>) -> Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        let line = crate::text::decode_settings(&line?)?;
        if commands::is_quit(&line) {
            break;
        }
        commands::prepare(chat, line.trim())?.map_or(Ok(()), |job| job())?;
        chat.reporter.ensure_running()?;
    }
    Ok(())
}

fn converse(chat: &Arc<Chat>) -> Result<()> {
    let mut keyboard = keyboard::open(&chat.root)?;
    report::styled(
        DIM,
        "Ask a question, or say what to change. Tab completes @files, @symbols and /commands; /help lists those.",
    );
    let mut jobs: Vec<JoinHandle<()>> = Vec::new();
    while chat.reporter.ensure_running().is_ok() {
        let line = match keyboard.readline_with_initial("> ", (&chat.take_draft(), "")) {
            Ok(line) if commands::is_quit(&line) => break,
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => {
                if !chat.cancel() {
                    report::styled(DIM, "Ctrl-D or /quit leaves the chat.");
                }
                continue;
            }
            Err(ReadlineError::Eof) => break,
            Err(error) if keyboard::is_bad_text(&error) => {
                report::error("that line is not UTF-8");
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        if chat.terminal.answer(line.trim()) {
            continue;
        }
        _ = keyboard.add_history_entry(&line);
        match commands::prepare(chat, line.trim()) {
            Ok(job) => jobs.extend(job.map(spawn)),
            Err(error) => report::error(&format!("{error:#}")),
        }
        jobs.retain(|job| !job.is_finished());
    }
    report::redirect(None);
    chat.reporter.cancel();
    jobs.into_iter().for_each(|job| _ = job.join());
    Ok(())
}

fn spawn(job: Job) -> JoinHandle<()> {
    thread::spawn(|| {
        let fault =
            crate::run::catch_panic(job).err().filter(|it| !it.is::<crate::run::Cancelled>());
        fault.inspect(|error| report::error(&format!("{error:#}")));
    })
}
