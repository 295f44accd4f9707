//! `fix`, `do`, `ask` and `resume`: runs a task, shows its outcome, and talks with the user about it.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;

use anstyle::Style;
use anyhow::{Context, Result};

use super::apply;
use super::invocation::Invocation;
use super::options::{ModelFlags, RunFlags};
use super::terminal::{Terminal, is_yes};
use super::{report, review, task};
use crate::journal;
use crate::run::{Attachments, Outcome, Reporter, Task, Verdict};
use crate::session::{Accepted, Amendment, OnDisk, Session, compose, tasks};

/// What the user wants done with a proposal.
enum Decision {
    Apply,
    Leave,
    AllowFlags,
    Revise(String),
    Amend(Amendment),
}

pub fn run(call: &Invocation, task: Task, flags: &RunFlags) -> Result<ExitCode> {
    let mut settings = flags.settings();
    flags.verdict.add_settings(&mut settings, |it| task::allowance(call, it));
    let frontend = Arc::new(OnDisk(call.config(settings)?));
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let words = match &task {
        Task::Ask { question, .. } => question,
        task => task.instruction().unwrap_or_default(),
    };
    let attachments = compose::with_images(&call.root, words, Attachments::default())?;
    let session = Session::start(task, attachments, None, frontend, &reporter)?;
    converse(call, &session, &terminal, &reporter, flags.apply)
}

pub fn resume(
    call: &Invocation,
    name: &str,
    instruction: &str,
    flags: &ModelFlags,
    wants_apply: bool,
) -> Result<ExitCode> {
    let stored = journal::find(&call.root, name)?;
    let instruction = Some(instruction.trim().to_owned()).filter(|it| !it.is_empty());
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let session = Session::resume(stored, instruction, flags.settings(), &reporter)?;
    converse(call, &session, &terminal, &reporter, wants_apply)
}

fn converse(
    call: &Invocation,
    session: &Session,
    terminal: &Terminal,
    reporter: &Reporter,
    wants_apply: bool,
) -> Result<ExitCode> {
    let mut outcome = session.work()?;
    loop {
        terminal.stop_spinning();
        if !call.common.json {
            show(&outcome);
        }
        let is_watched = terminal.is_attended() && io::stdout().is_terminal() && !call.common.json;
        let decision = match outcome.evidence.verdict {
            _ if outcome.proposal.is_empty() || outcome.error.is_some() => Decision::Leave,
            Verdict::Cancelled => {
                let earlier = session.status().outcome.map(|it| it.evidence.verdict);
                if let Some(verdict) = earlier.filter(|it| *it != Verdict::Cancelled) {
                    report::line(&format!(
                        "Nothing had changed, so the proposal is still {verdict}."
                    ));
                }
                Decision::Leave
            }
            Verdict::Verified if wants_apply || is_watched && call.common.yes => Decision::Apply,
            _ if is_watched && !wants_apply && !call.common.yes => {
                ask(terminal, reporter, session, &outcome)?
            }
            _ => Decision::Leave,
        };
        match decision {
            Decision::Apply => return apply::write(call, terminal, session, outcome),
            Decision::Leave => return Ok(apply::leave(call, &outcome)),
            Decision::AllowFlags => {
                session.allow_flags()?;
                outcome = session.proposed().context("the proposal is gone")?;
            }
            Decision::Revise(instruction) => {
                let message =
                    compose::message(session.root(), &instruction, Attachments::default())?;
                _ = session.send(message)?;
                outcome = session.work()?;
            }
            Decision::Amend(amendment) => match session.amend(&amendment)? {
                Accepted::Begun => outcome = session.work()?,
                Accepted::Handled if session.status().is_pending() => {}
                Accepted::Handled => {
                    report::line("Nothing is left of the proposal, so your files are unchanged.");
                    return Ok(ExitCode::from(report::EXIT_NOT_VERIFIED));
                }
            },
        }
    }
}

fn show(outcome: &Outcome) {
    match &outcome.answer {
        Some(answer) if outcome.is_answer() => report::output(Style::new(), answer),
        Some(account) => report::line(&format!("The model says: {account}")),
        None => {}
    }
    report::proposal(outcome);
    report::evidence(outcome);
}

fn ask(
    terminal: &Terminal,
    reporter: &Reporter,
    session: &Session,
    outcome: &Outcome,
) -> Result<Decision> {
    let can_revise = session.has_model()?;
    let question = [
        match outcome.evidence.verdict {
            Verdict::Verified => "Apply? [y]es, [N]o",
            _ => "This is not verified. Apply anyway? [y]es, [N]o",
        },
        if outcome.with_flags_allowed.is_some() { ", [a]ccept the flags" } else { "" },
        if outcome.proposal.changes.len() > 1 { ", [s]ome files" } else { "" },
        ", [h]unks, [e]dit",
        if can_revise && outcome.is_quick_fix { ", try again with the [m]odel" } else { "" },
        if can_revise { ", or say what to change:" } else { ":" },
    ]
    .concat();
    loop {
        let typed = terminal.prompt(reporter, &question)?.unwrap_or_default();
        return Ok(match typed.to_lowercase().as_str() {
            word if is_yes(word) => Decision::Apply,
            "" | "n" | "no" | "q" => Decision::Leave,
            "a" | "accept" if outcome.with_flags_allowed.is_some() => Decision::AllowFlags,
            word @ ("s" | "some" | "h" | "hunks" | "e" | "edit") => {
                let amendment = match &word[..1] {
                    "s" => review::pick_files(reporter, session)?,
                    "h" => review::pick_hunks(terminal, reporter, session)?,
                    _ => review::edit(session)
                        .inspect_err(|it| report::error(&format!("{it:#}")))
                        .unwrap_or_default(),
                };
                let Some(amendment) = amendment else { continue };
                Decision::Amend(amendment)
            }
            "m" | "model" if can_revise && outcome.is_quick_fix => {
                Decision::Revise(tasks::FIND_A_BETTER_FIX.into())
            }
            // A slip of one key is no instruction to pay for.
            word if can_revise && word.chars().count() > 1 => Decision::Revise(typed),
            _ => continue,
        });
    }
}
