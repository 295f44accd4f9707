//! `rein agent-hook`.

use std::io::{self, IsTerminal};
use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::invocation::Invocation;
use super::report;
use super::terminal::cancel_on_interrupt;
use crate::front::hook::{self, Agent, Event, Reply};
use crate::run::{Proposal, Reporter};
use crate::shadow;

#[derive(Args)]
pub struct HookFlags {
    /// The agent that runs the hook
    agent: Agent,
    /// Add the hook to the agent's settings in this project
    #[arg(long)]
    install: bool,
    /// Remove the hook from the agent's settings
    #[arg(long, conflicts_with = "install")]
    uninstall: bool,
    /// Stop the checks after this long [default: a little under the agent's own timeout]
    #[arg(long, value_name = "SECONDS", conflicts_with_all = ["install", "uninstall"])]
    deadline: Option<NonZeroU32>,
}

/// Whether an agent has started this process. Three of them take exit code 2 as a block, and would
/// go round on a fault in the set-up.
pub fn is_called_by_agent() -> bool {
    let has = |word: &str| std::env::args_os().any(|it| it == word);
    std::env::args_os().nth(1).is_some_and(|it| it == "agent-hook")
        && !has("--install")
        && !has("--uninstall")
}

pub fn run(call: &Invocation, flags: &HookFlags) -> Result<ExitCode> {
    if flags.install || flags.uninstall {
        return edit_settings(call, flags.agent, flags.install);
    }
    ensure!(
        !io::stdin().is_terminal(),
        "this command is meant to be run by the agent; add `--install` to set that up"
    );
    let event = Event::read(io::stdin())?;
    let default = hook::deadline_seconds(flags.agent.default_timeout_seconds());
    let deadline = Duration::from_secs(flags.deadline.map_or(default, |it| it.get().into()));
    let reporter = Reporter::default();
    cancel_on_interrupt(reporter.clone())?;
    let Reply { json, news } =
        hook::answer(event.sender(flags.agent), &event, &call.folder, deadline, &reporter)?;
    news.iter().for_each(|it| report::line(it));
    report::json(&json);
    Ok(ExitCode::SUCCESS)
}

fn edit_settings(call: &Invocation, agent: Agent, is_wanted: bool) -> Result<ExitCode> {
    let change = hook::change(&call.root, agent, is_wanted)?;
    let (file, has_changed) = (agent.settings_file(), change.before != change.after);
    let settings = change.after.as_deref().unwrap_or_default().replace(char::is_whitespace, "");
    let proposal = Proposal { changes: Vec::from_iter(has_changed.then_some(change)) };
    shadow::write_out(&call.root, &proposal, &Default::default())?;
    if call.common.json {
        report::json(&json!({"file": file, "installed": is_wanted, "diff": proposal.diff()}));
        return Ok(ExitCode::SUCCESS);
    }
    report::diff(&proposal.diff());
    report::line(&match (is_wanted, has_changed) {
        (true, true) => {
            format!(
                "Added Rein's hooks to {file}. They take effect the next time the agent starts."
            )
        }
        (true, false) => format!("{file} has Rein's hooks already."),
        (false, true) => format!("Removed Rein's hooks from {file}."),
        (false, false) => format!("{file} has no Rein hooks to remove."),
    });
    if is_wanted && agent == Agent::Codex {
        report::line(
            "Codex runs no hook until you trust the project, and approve the hook in `/hooks`.",
        );
    }
    if is_wanted && settings.contains(r#""disableAllHooks":true"#) {
        report::styled(
            report::WARNING,
            &format!("No hook runs while {file} sets `disableAllHooks`."),
        );
    }
    if is_wanted && !shadow::git::is_repository(&call.root) {
        report::styled(report::WARNING, "The hooks need a git repository; run `git init`.");
    }
    Ok(ExitCode::SUCCESS)
}
