//! Runs the user's own commands, such as hooks and MCP servers, outside the shadow.
//!
//! Invariant: a command and its children end when their [`Process`] is dropped.

use std::io;
use std::path::Path;
use std::process::{Output, Stdio};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::ProcessGroup;

const MAX_OUTPUT_MIB: usize = 32;

pub fn shell(root: &Path, script: &str) -> Command {
    let mut command = Command::new(super::shell("sh"));
    command.args(["-c", script]).current_dir(root).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub struct Process {
    child: Child,
    group: Option<ProcessGroup>,
}

pub fn spawn(mut command: Command) -> io::Result<(Process, ChildStdin, ChildStdout, ChildStderr)> {
    let (group, mut child) = ProcessGroup::spawn(&mut command)?;
    match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
        (Some(stdin), Some(stdout), Some(stderr)) => {
            Ok((Process { child, group: Some(group) }, stdin, stdout, stderr))
        }
        _ => Err(io::Error::other("it has no pipes")),
    }
}

pub async fn run(command: Command, input: String) -> io::Result<Output> {
    let (mut process, mut stdin, stdout, stderr) = spawn(command)?;
    // It need not read its input.
    let feed = async move {
        _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let wait = async {
        let status = process.child.wait().await;
        // Children that it left behind would hold the pipes open.
        process.group.take();
        status
    };
    let ((), status, stdout, stderr) = tokio::try_join!(feed, wait, read(stdout), read(stderr))?;
    Ok(Output { status, stdout, stderr })
}

async fn read(pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MAX_OUTPUT_MIB << 20);
    if pipe.take(limit as u64 + 1).read_to_end(&mut bytes).await? > limit {
        return Err(io::Error::other(format!(
            "its output is over the limit of {MAX_OUTPUT_MIB} MiB"
        )));
    }
    Ok(bytes)
}
