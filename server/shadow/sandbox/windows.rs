//! Runs a command in a job object, which does the supervisor's work on Windows.

use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::plan::{Plan, Sandbox};
use super::portable::ONLY_LINUX;
use crate::platform::ProcessGroup;
use crate::shadow::command::Ending;

/// Dropping it ends the command and its descendants.
pub struct Running {
    pub child: Child,
    group: Option<ProcessGroup>,
    is_missing: bool,
}

impl Running {
    pub fn start(plan: &Plan, stderr: Stdio) -> Result<Self> {
        ensure!(plan.sandbox == Sandbox::None, ONLY_LINUX);
        // The system's own search finds no `.cmd` file, which is what npm installs.
        let search_path = plan.env.iter().find(|it| it.0 == "PATH").map(|it| &it.1);
        let found = which::which_in(&plan.argv[0], search_path, &plan.folder).ok();
        ensure!(
            found.is_some() || plan.argv[0] != "sh",
            "Rein runs commands in `sh`, and finds none; install Git for Windows, and put `git` on PATH"
        );
        let mut command = Command::new(found.as_deref().unwrap_or("cmd".as_ref()));
        match found {
            Some(_) => command.args(&plan.argv[1..]).env_clear().envs(plan.env.iter().cloned()),
            None => command.args(["/C", "exit"]),
        };
        command.current_dir(&plan.folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let group = ProcessGroup::new()?;
        let child = command.stderr(stderr).spawn()?;
        group.adopt(child.as_raw_handle());
        Ok(Self { child, group: Some(group), is_missing: found.is_none() })
    }

    pub async fn ending(&mut self) -> Result<Ending> {
        loop {
            match self.child.try_wait()? {
                Some(_) if self.is_missing => return Ok(Ending::NotFound),
                Some(status) => return Ok(Ending::Exited(status.code().unwrap_or(1))),
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.group.take();
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub fn enter_sandbox_if_asked() {}
