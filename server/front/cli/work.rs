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
use super::{report, task};
use crate::journal;
use crate::run::{Outcome, Reporter, Task, Verdict};
use crate::session::{ApplyMode, OnDisk, Session};

/// What the user wants done with a proposal.
enum Decision {
    Apply(ApplyMode),
    Leave,
    AllowFlags,
    Revise(String),
}

pub fn run(call: &Invocation, task: Task, flags: &RunFlags) -> Result<ExitCode> {
    let mut settings = flags.settings();
    flags.verdict.add_settings(&mut settings, |it| task::allowance(call, it));
    let frontend = Arc::new(OnDisk(call.config(settings)?));
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let session = Session::start(task, None, frontend, &reporter)?;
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
            show(session.task(), &outcome);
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
            Verdict::Verified if wants_apply || is_watched && call.common.yes => {
                Decision::Apply(ApplyMode::Whole)
            }
            _ if is_watched && !wants_apply && !call.common.yes => {
                ask(terminal, reporter, &outcome, session.has_model()?)?
            }
            _ => Decision::Leave,
        };
        match decision {
            Decision::Apply(mode) => return apply::write(call, terminal, session, outcome, &mode),
            Decision::Leave => return Ok(apply::leave(call, &outcome)),
            Decision::AllowFlags => {
                session.allow_flags()?;
                outcome = session.proposed().context("the proposal is gone")?;
            }
            Decision::Revise(instruction) => {
                outcome = session.revise(instruction)?.context("the last turn has not ended")?;
            }
        }
    }
}

fn show(task: &Task, outcome: &Outcome) {
    match (task, &outcome.answer) {
        (Task::Ask { .. }, Some(answer)) => report::output(Style::new(), answer),
        (_, Some(account)) => report::line(&format!("The model says: {account}")),
        (_, None) => {}
    }
    report::proposal(outcome);
    report::evidence(outcome);
}

fn ask(
    terminal: &Terminal,
    reporter: &Reporter,
    outcome: &Outcome,
    can_revise: bool,
) -> Result<Decision> {
    let has_several_files = outcome.proposal.changes.len() > 1;
    let question = [
        match outcome.evidence.verdict {
            Verdict::Verified => "Apply? [y]es, [N]o",
            _ => "This is not verified. Apply anyway? [y]es, [N]o",
        },
        if outcome.with_flags_allowed.is_some() { ", [a]ccept the flags" } else { "" },
        if has_several_files { ", [s]ome files" } else { "" },
        if can_revise && outcome.is_quick_fix { ", try again with the [m]odel" } else { "" },
        if can_revise { ", or say what to change:" } else { ":" },
    ]
    .concat();
    loop {
        let typed = terminal.prompt(reporter, &question)?.unwrap_or_default();
        return Ok(match typed.to_lowercase().as_str() {
            word if is_yes(word) => Decision::Apply(ApplyMode::Whole),
            "" | "n" | "no" | "q" => Decision::Leave,
            "a" | "accept" if outcome.with_flags_allowed.is_some() => Decision::AllowFlags,
            "s" | "some" if has_several_files => ask_about_each_file(reporter, outcome)?,
            "m" | "model" if can_revise && outcome.is_quick_fix => Decision::Revise(
                "The change made so far is not the fix that I want. Find a better one.".into(),
            ),
            // A slip of one key is no instruction to pay for.
            word if can_revise && word.chars().count() > 1 => Decision::Revise(typed),
            _ => continue,
        });
    }
}

fn ask_about_each_file(reporter: &Reporter, outcome: &Outcome) -> Result<Decision> {
    let mut paths = Vec::new();
    for change in &outcome.proposal.changes {
        if reporter.approve(format!("Apply {}?", change.path.display()))? {
            paths.push(change.path.clone());
        }
    }
    Ok(if paths.is_empty() { Decision::Leave } else { Decision::Apply(ApplyMode::Files(paths)) })
}
