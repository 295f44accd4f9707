//! `run_command`: a shell command in the shadow, whose changes to the sources join the view.

use std::fmt::Write;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::shadow::{Command, Ending};
use crate::tools::tool::Reply;
use crate::tools::{Effect, Tool, Workspace, paths};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    command: String,
}

pub fn tool() -> Tool {
    let description = "Run a shell command in the project's root, in a sandbox with no input. Source files that it changes count as your edits.";
    Tool::new("run_command", description, Effect::Writes, run)
}

fn run(workspace: &mut Workspace, Arguments { command }: Arguments) -> Reply {
    let seconds = workspace.shadow.config.settings.timeout.get();
    let command = Command {
        argv: vec!["sh".into(), "-c".into(), command.into()],
        timeout: Duration::from_secs(seconds),
        ..Command::default()
    };
    let output = workspace.shadow.run(&workspace.view, &command)?;
    let mut text = output.stdout + &output.stderr;
    _ = match output.ending {
        Ending::Exited(code) => write!(text, "[exit code {code}]"),
        Ending::Signalled(signal) => write!(text, "[ended by signal {signal}]"),
        Ending::TimedOut => write!(text, "[stopped after {seconds} s]"),
        Ending::NotFound => write!(text, "[sh is not installed]"),
    };
    for (path, content) in output.changed {
        if paths::writable(workspace.view.root(), &path.to_string_lossy()).is_ok() {
            _ = workspace.view.set(&path, content);
        }
    }
    Ok(text)
}
