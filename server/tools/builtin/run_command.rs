//! `run_command`: a shell command in the shadow, whose changes to the sources join the view.

use std::fmt::Write;
use std::sync::LazyLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::platform;
use crate::shadow::{Command, Ending, Purpose};
use crate::tools::error::{Reply, reject};
use crate::tools::tool::{Effect, Target, Tool, Workspace};

/// Models write for bash.
static SHELL: LazyLock<&str> =
    LazyLock::new(|| if which::which(platform::shell("bash")).is_ok() { "bash" } else { "sh" });

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    command: String,
}

pub fn tool() -> Tool {
    let description = "Run a shell command in the project's root, in a sandbox with no input. Nothing that it starts outlives it. Source files that it changes count as your edits.";
    Tool::new("run_command", description, Effect::Writes, run).with_target(Target::Command)
}

fn run(workspace: &mut Workspace, Arguments { command }: Arguments) -> Reply {
    let seconds = workspace.config.settings.timeout.get();
    let command = Command {
        // One pipe keeps the two streams in their order.
        argv: vec![platform::shell(*SHELL), "-c".into(), format!("exec 2>&1; {command}").into()],
        env: crate::verify::project_variables(&workspace.view),
        timeout: Duration::from_secs(seconds),
        purpose: Purpose::Tool,
        ..Command::default()
    };
    let output = workspace.shadow.run(&workspace.view, &command)?;
    let lost_changes = output.lost_changes();
    let mut text = output.stdout + &output.stderr;
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    match output.ending {
        Ending::Exited(code) => _ = write!(text, "[exit code {code}]"),
        Ending::Signalled(signal) => _ = write!(text, "[ended by signal {signal}]"),
        Ending::TimedOut => reject!(
            "{text}[Timed out: stopped after {seconds} s with all its children, and its changes were dropped. Run something narrower, that ends by itself.]"
        ),
        Ending::OverLimit(limit) => reject!(
            "{text}[Stopped: {}, and its changes were dropped. Run something smaller.]",
            limit.fact()
        ),
        Ending::NotFound => reject!("{} cannot be started here. Go on without commands.", *SHELL),
    }
    for (path, content) in output.changed {
        if let Err(error) = workspace.view.set(&path, content) {
            _ = write!(text, "\n[A change was dropped: {error:#}]");
        }
    }
    for (path, is_executable) in output.run_bits {
        if let Err(error) = workspace.view.set_run_bit(&path, is_executable) {
            _ = write!(text, "\n[A change of mode was dropped: {error:#}]");
        }
    }
    lost_changes.iter().for_each(|it| _ = write!(text, "\n[{it}]"));
    Ok(text)
}
