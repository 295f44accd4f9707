//! Runs a command directly, on Windows.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Plan;
use crate::shadow::{Ending, Sandbox};

/// Dropping it ends the command and its descendants.
pub struct Running {
    pub child: Child,
    is_missing: bool,
}

impl Running {
    pub fn start(plan: &Plan, stderr: Stdio) -> Result<Self> {
        ensure!(plan.sandbox == Sandbox::None, "only Linux has this");
        let search_path = plan.env.iter().find(|it| it.0.eq_ignore_ascii_case("PATH"));
        let found = which::which_in(&plan.argv[0], search_path.map(|it| &it.1), &plan.folder);
        let mut command = plan.command().filter(|_| found.is_ok()).unwrap_or_else(|| {
            let mut nothing = Command::new("cmd");
            nothing.args(["/C", "exit"]);
            nothing
        });
        command.current_dir(&plan.folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        Ok(Self { child: command.stderr(stderr).spawn()?, is_missing: found.is_err() })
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
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let id = self.child.id().to_string();
            _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id]).output();
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}

pub fn enter_sandbox_if_asked() {}
