//! The terminal front end: turns a command line into a task, shows events, applies a proposal.

mod agent_hook;
mod apply;
mod arguments;
mod chat;
mod check;
mod context;
mod doctor;
mod eval;
mod invocation;
mod options;
mod past;
mod reference;
mod report;
mod review;
mod streaming;
mod task;
mod terminal;
mod work;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use serde_json::json;

use crate::config;
use crate::run::{Cancelled, Reporter};
use arguments::{Arguments, Command, ProjectCommand};
use invocation::Invocation;
use options::Common;
use report::{EXIT_BAD_SET_UP, EXIT_CANCELLED, EXIT_NOT_VERIFIED};

pub fn main() -> ExitCode {
    crate::shadow::enter_sandbox_if_asked();
    let Arguments { command, common } = Arguments::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
            let text = error.render().to_string();
            let message = text.split("\n\n").next().unwrap_or_default();
            report::json(&json!({ "error": message.trim_start_matches("error: ") }));
        }
        if error.use_stderr() && agent_hook::is_called_by_agent() {
            _ = error.print();
            std::process::exit(EXIT_NOT_VERIFIED.into());
        }
        error.exit()
    });
    let wants_json = common.json;
    dispatch(command, common).unwrap_or_else(|error| {
        let message = format!("{error:#}");
        report::error(&message);
        if wants_json {
            report::json(&json!({ "error": message }));
        }
        ExitCode::from(match () {
            () if error.is::<Cancelled>() => EXIT_CANCELLED,
            () if agent_hook::is_called_by_agent() => EXIT_NOT_VERIFIED,
            () => EXIT_BAD_SET_UP,
        })
    })
}

fn dispatch(command: Command, common: Common) -> Result<ExitCode> {
    if agent_hook::is_called_by_agent() && std::env::var_os(crate::agent::IN_SHADOW).is_some() {
        // The run that started this agent judges its work.
        report::json(&json!({}));
        return Ok(ExitCode::SUCCESS);
    }
    config::logging::init()?;
    // These alone need no project, and write nothing.
    let command = match command {
        Command::Reference(reference) => return reference::print(&reference, &common),
        Command::InProject(command) => *command,
    };
    match crate::shadow::recover() {
        Ok(notices) => notices.iter().for_each(|notice| report::line(notice)),
        Err(error) => report::error(&format!("{error:#}")),
    }
    let call = Invocation::new(common)?;
    match command {
        ProjectCommand::Lsp { .. } => Ok(crate::front::lsp::serve()),
        ProjectCommand::Fix { path, check, add_test, everywhere, mut run } => {
            run.add_test = add_test;
            work::run(&call, task::fix(&call, path, check, everywhere)?, &run)
        }
        ProjectCommand::Do { task, run } => work::run(&call, task::instruction(&call, task)?, &run),
        ProjectCommand::Ask { question, model } => {
            work::run(&call, task::question(&call, question)?, &model.into())
        }
        ProjectCommand::Explain { subject, model } => {
            work::run(&call, task::explanation(&call, subject)?, &model.into())
        }
        ProjectCommand::Chat(flags) => chat::run(&call, &flags),
        ProjectCommand::Check(flags) => check::run(&call, flags),
        ProjectCommand::AgentHook(flags) => agent_hook::run(&call, &flags),
        ProjectCommand::Mcp => {
            let reporter = Reporter::default();
            terminal::cancel_on_interrupt(reporter.clone())?;
            crate::front::mcp::serve(call.root, &reporter).map(|()| ExitCode::SUCCESS)
        }
        ProjectCommand::Acp { plan, verdict, model } => {
            let (mut settings, reporter) = (model.settings(), Reporter::default());
            settings.insert("plan".into(), plan.then_some(true).into());
            verdict.add_settings(&mut settings, str::to_owned);
            terminal::cancel_on_interrupt(reporter.clone())?;
            crate::front::acp::serve(call.root, settings, &reporter);
            Ok(ExitCode::SUCCESS)
        }
        ProjectCommand::Apply { run } => apply::stored(&call, &run),
        ProjectCommand::Undo { run } => apply::undo(&call, &run),
        ProjectCommand::Resume { run, instruction, apply, model } => {
            work::resume(&call, &run, &instruction.join(" "), &model, apply)
        }
        ProjectCommand::Runs(flags) => past::list(&call, &flags),
        ProjectCommand::Show(flags) => past::show(&call, &flags),
        ProjectCommand::Replay(flags) => past::replay(&call, &flags),
        ProjectCommand::Context(flags) => context::show(&call, &flags),
        ProjectCommand::Doctor(flags) => doctor::run(&call, &flags),
        ProjectCommand::Eval(flags) => eval::run(&call, &flags),
        ProjectCommand::Trust { env_file, hide_env_files } => {
            trust(&call, &env_file, hide_env_files)
        }
    }
}

fn trust(call: &Invocation, env_files: &[PathBuf], hides_env_files: bool) -> Result<ExitCode> {
    let from_root = |path: &PathBuf| {
        let full = crate::platform::normalize(&call.root.join(&call.folder).join(path));
        let inner = full
            .strip_prefix(&call.root)
            .ok()
            .filter(|_| full.is_file() && crate::shadow::has_env_name(&full));
        inner.map(Path::to_owned).with_context(|| {
            format!("{} is not an environment file in this project, such as .env", path.display())
        })
    };
    let env_files = env_files.iter().map(from_root).collect::<Result<Vec<_>>>()?;
    config::trust(&call.root)?;
    let hidden = config::env_file_answers(&call.root)?.into_keys().filter(|_| hides_env_files);
    for (path, is_allowed) in
        hidden.map(|it| (it, false)).chain(env_files.iter().map(|it| (it.clone(), true)))
    {
        config::save_env_file_answer(&call.root, &path, is_allowed)?;
    }
    if call.common.json {
        report::json(&json!({ "root": call.root.to_string_lossy(), "trusted": true }));
    } else {
        let (root, file) = (call.root.display(), config::PROJECT_FILE);
        report::line(&format!("Trusted {root}. If its {file} changes, run `rein trust` again."));
        env_files
            .iter()
            .for_each(|it| report::line(&format!("Its checks may read {}.", it.display())));
    }
    Ok(ExitCode::SUCCESS)
}
