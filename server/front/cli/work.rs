//! `fix`, `do`, `ask` and `resume`: runs a task, shows its outcome, and talks with the user about it.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;

use super::apply::Applier;
use super::arguments::{ModelFlags, RunFlags};
use super::terminal::{Terminal, is_yes};
use super::{Invocation, report};
use crate::agent::{Revision, Run, past};
use crate::journal;
use crate::run::{Buffers, Outcome, Reporter, Task, Verdict};

enum Choice {
    Apply,
    ApplySome,
    Leave,
    Revise(String),
}

pub fn run(call: &Invocation, task: Task, flags: &RunFlags) -> Result<ExitCode> {
    let config = call.config(flags.settings())?;
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let run = Run::start(config, task, Buffers::new(), &reporter)?;
    see_through(call, run, &terminal, &reporter, flags.apply)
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
    let run = past::resume(stored, instruction, flags.settings(), &reporter)?;
    see_through(call, run, &terminal, &reporter, wants_apply)
}

fn see_through(
    call: &Invocation,
    mut run: Run,
    terminal: &Terminal,
    reporter: &Reporter,
    wants_apply: bool,
) -> Result<ExitCode> {
    let (config, task, can_revise) = (run.config().clone(), run.task().clone(), run.has_model());
    let applier = Applier { call, config, task: &task, terminal, reporter };
    let mut outcome = run.work();
    loop {
        terminal.stop_spinning();
        if !call.common.json {
            show(&task, &outcome);
        }
        let is_watched = terminal.is_attended() && io::stdout().is_terminal() && !call.common.json;
        let choice = match outcome.evidence.verdict {
            _ if outcome.proposal.is_empty() || outcome.error.is_some() => Choice::Leave,
            Verdict::Cancelled => Choice::Leave,
            Verdict::Verified if wants_apply || is_watched && call.common.yes => Choice::Apply,
            _ if is_watched && !wants_apply && !call.common.yes => {
                choose(terminal, reporter, &outcome, can_revise)?
            }
            _ => Choice::Leave,
        };
        match choice {
            Choice::Apply => return applier.all(outcome),
            Choice::ApplySome => return applier.some(outcome),
            Choice::Leave => return Ok(applier.leave(&outcome)),
            Choice::Revise(instruction) => {
                let (config, buffers) = (run.config().clone(), Buffers::new());
                outcome = run.revise(Revision { instruction, config, buffers }, reporter);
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
    report::diff(&outcome.proposal.diff());
    report::evidence(outcome);
}

fn choose(
    terminal: &Terminal,
    reporter: &Reporter,
    outcome: &Outcome,
    can_revise: bool,
) -> Result<Choice> {
    let has_several_files = outcome.proposal.changes.len() > 1;
    let question = [
        match outcome.evidence.verdict {
            Verdict::Verified => "Apply? [y]es, [N]o",
            _ => "This is not verified. Apply anyway? [y]es, [N]o",
        },
        if has_several_files { ", [s]ome files" } else { "" },
        if can_revise && outcome.is_quick_fix { ", try again with the [m]odel" } else { "" },
        if can_revise { ", or say what to change:" } else { ":" },
    ]
    .concat();
    loop {
        let typed = terminal.prompt(reporter, &question)?.unwrap_or_default();
        return Ok(match typed.to_lowercase().as_str() {
            word if is_yes(word) => Choice::Apply,
            "" | "n" | "no" | "q" => Choice::Leave,
            "s" | "some" if has_several_files => Choice::ApplySome,
            "m" | "model" if can_revise && outcome.is_quick_fix => Choice::Revise(
                "The change made so far is not the fix that I want. Find a better one.".into(),
            ),
            // A slip of one key is no instruction to pay for.
            word if can_revise && word.chars().count() > 1 => Choice::Revise(typed),
            _ => continue,
        });
    }
}
