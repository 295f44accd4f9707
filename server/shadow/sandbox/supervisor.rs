//! Rein re-executes itself as each command's supervisor, which sets the sandbox up and waits.
//!
//! The two share a socket: the plan goes down it, and the ending comes back. When it closes, for a
//! timeout, a cancel or the death of Rein alike, the supervisor ends the command and its
//! descendants. Unlike a parent-death signal, that does not depend on which thread started it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, setsid, wait};
use tokio::io::AsyncBufReadExt;

use super::plan::{Plan, RUNNING};
use super::system;
use crate::shadow::command::Ending;

const FLAG: &str = "--supervise";

/// A supervisor that takes longer than this to stop has been stopped by its own command.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

type Report = Result<Ending, String>;

/// Dropping it ends the command and its descendants, and waits for that.
pub struct Running {
    pub child: Child,
    control: UnixStream,
}

impl Running {
    pub fn start(plan: &Plan, stderr: Stdio) -> Result<Self> {
        let (control, theirs) = UnixStream::pair()?;
        let descriptor = theirs.as_raw_fd();
        let mut command = process::Command::new(system::own_program()?);
        command.arg0("rein").args([FLAG, &descriptor.to_string()]).env_clear().current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        // SAFETY: both are plain system calls, and `theirs` is open until the spawn returns.
        unsafe {
            command.pre_exec(move || {
                setsid()?;
                Ok(fcntl_setfd(BorrowedFd::borrow_raw(descriptor), FdFlags::empty())?)
            });
        }
        let child = command.spawn().context("cannot start Rein's supervisor")?;
        drop(theirs);
        let mut running = Self { child, control };
        let line = serde_json::to_string(plan).context("a path is not UTF-8")? + "\n";
        running.control.write_all(line.as_bytes())?;
        Ok(running)
    }

    pub async fn ending(&mut self) -> Result<Ending> {
        self.control.set_nonblocking(true)?;
        let control = tokio::net::UnixStream::from_std(self.control.try_clone()?)?;
        let Some(line) = tokio::io::BufReader::new(control).lines().next_line().await? else {
            return Ok(Ending::Signalled(Signal::KILL.as_raw()));
        };
        serde_json::from_str::<Report>(&line)?.map_err(|cause| anyhow!(cause))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.control.shutdown(Shutdown::Both);
        let began = Instant::now();
        while self.child.try_wait().is_ok_and(|status| status.is_none()) {
            if began.elapsed() > STOP_TIMEOUT {
                _ = self.child.kill();
            }
            thread::sleep(Duration::from_micros(250));
        }
    }
}

/// Where Rein has re-executed itself to enter a sandbox, does that and never returns. It must be
/// the first thing that the process does.
pub fn enter_sandbox_if_asked() {
    let mut arguments = env::args_os().skip(1);
    let is_asked = arguments.next().is_some_and(|it| it == FLAG);
    let descriptor = arguments.next().and_then(|it| it.to_str()?.parse().ok());
    let Some(descriptor) = descriptor.filter(|it| is_asked && *it > 2) else { return };
    // SAFETY: the parent passed this descriptor for this process alone.
    let mut control = unsafe { UnixStream::from_raw_fd(descriptor) };
    let report: Report = supervise(&control).map_err(|error| format!("{error:#}"));
    let line = serde_json::to_string(&report).unwrap_or_default() + "\n";
    _ = control.write_all(line.as_bytes());
    process::exit(0);
}

fn supervise(control: &UnixStream) -> Result<Ending> {
    fcntl_setfd(control, FdFlags::CLOEXEC)?;
    let mut line = String::new();
    BufReader::new(control).read_line(&mut line)?;
    let plan: Plan = serde_json::from_str(&line)?;
    let running = File::create(plan.scratch.join(RUNNING))?;
    running.lock_shared()?;
    std::mem::forget(running);

    let confine = system::enter(&plan)?;
    let Some((program, arguments)) = plan.argv.split_first() else { return Ok(Ending::Exited(0)) };
    let mut command = process::Command::new(program);
    command.args(arguments).env_clear().envs(plan.env.iter().cloned());
    // Only now, or the folder would be the user's own.
    let folder = plan.folder.display();
    env::set_current_dir(&plan.folder).with_context(|| format!("cannot enter {folder}"))?;
    // SAFETY: no other thread of this process can hold a lock that `confine` needs.
    let leader = match unsafe { command.process_group(0).pre_exec(confine) }.spawn() {
        Ok(child) => Pid::from_child(&child),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Ending::NotFound),
        Err(error) => {
            eprintln!("cannot run {}: {error}", program.display());
            return Ok(Ending::Exited(126));
        }
    };
    let mut watched = control.try_clone()?;
    thread::spawn(move || {
        _ = watched.read(&mut [0]);
        _ = kill_process(leader, Signal::KILL);
    });
    let status = loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((ended, status))) if ended == leader => break status,
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    };
    _ = kill_process_group(leader, Signal::KILL);
    system::end_orphans(&plan);
    let signalled = || Ending::Signalled(status.terminating_signal().unwrap_or_default());
    Ok(status.exit_status().map_or_else(signalled, Ending::Exited))
}
