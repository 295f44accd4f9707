//! A private view of the project, where a run edits and builds.
//!
//! Invariant: only [`write_out`], [`write_back`] and [`recover`] write to the user's files.

mod apply;
mod area;
mod caches;
mod capture;
mod command;
mod env_files;
mod files;
mod git;
mod ignores;
mod isolation;
mod listing;
mod planner;
mod products;
mod reach;
mod relocate;
mod sandbox;
mod scan;
mod secrets;
mod slot;
mod view;

use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::config::Config;
use crate::run::Reporter;
use area::Area;
use capture::Captured;
use planner::Planner;
use sandbox::Running;
use slot::Slot;

pub use apply::{recover, traces, write_back, write_out};
pub use capture::{MAX_KEPT_MIB, MAX_PRINTED_GIB};
pub use command::{Command, Ending, Network, Output, Purpose};
pub use files::Stamp;
pub use isolation::{Isolation, Kind, Sandbox};
pub use listing::{Listing, is_hidden_below};
pub use sandbox::{enter_sandbox_if_asked, release_memory};
pub use secrets::{REDACTED, Secrets};
pub use view::{Content, MAX_FILE_BYTES, View};

/// A locked slot and a sandbox, for one run. `Send + Sync`; commands run one at a time.
pub struct Shadow {
    pub config: Arc<Config>,
    pub reporter: Reporter,
    secrets: OnceLock<Secrets>,
    setting: OnceLock<(Area, Isolation)>,
    bench: Mutex<Option<Bench>>,
}

/// Where one command at a time runs.
struct Bench {
    slot: Slot,
    planner: Option<Planner>,
}

/// A command that runs beside the others, until this is dropped.
pub struct Process {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    /// Where it sees the project's root. Paths on its pipes are not translated.
    pub root: PathBuf,
    _running: Running,
    _bench: Bench,
}

impl Shadow {
    /// Cheap: the slot is locked and seeded by the first command.
    pub fn open(config: Arc<Config>, reporter: Reporter) -> Result<Self> {
        Ok(Self {
            config,
            reporter,
            secrets: OnceLock::new(),
            setting: OnceLock::new(),
            bench: Mutex::default(),
        })
    }

    /// Saves the search for secrets that have just been found.
    pub fn knowing(self, secrets: &Secrets) -> Self {
        Self { secrets: secrets.clone().into(), ..self }
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::find(&self.config))
    }

    pub fn isolation(&self) -> Result<Isolation> {
        Ok(self.setting()?.1.clone())
    }

    /// Runs a command that sees exactly the files of `view`. Fails with `Cancelled` when the run is.
    pub fn run(&self, view: &View, command: &Command) -> Result<Output> {
        let is_online = command.purpose == Purpose::Tool && self.config.settings.sandbox.network;
        let network = (is_online || command.network == Network::All)
            .then_some(if self.config.is_offline { Network::None } else { Network::All });
        let rewired = network.map(|network| Command { network, ..command.clone() });
        let command = rewired.as_ref().unwrap_or(command);
        let mut guard = self.bench.lock().unwrap_or_else(PoisonError::into_inner);
        // After an error the slot is let go, and whoever takes it next puts it in order.
        let mut bench = guard.take().map_or_else(|| self.take_bench(), Ok)?;
        let mut output = self.run_on(&mut bench, view, command);
        let can_repeat = command.purpose == Purpose::Check && command.network == Network::None;
        while can_repeat && output.is_ok() && bench.slot.was_disturbed() {
            output = self.run_on(&mut bench, view, command);
        }
        match output {
            Ok(_) => *guard = Some(bench),
            Err(_) => bench.slot.abandon(),
        }
        output
    }

    /// Starts a long-lived command, which sees `view` as it is now. It has a slot of its own,
    /// because a layer must not change while it is mounted.
    pub fn spawn(&self, view: &View, command: &Command) -> Result<Process> {
        let mut bench = self.take_bench()?;
        let (mut running, _) = self.start(&mut bench, view, command, Stdio::null())?;
        let (stdin, stdout) = (running.child.stdin.take(), running.child.stdout.take());
        let root = bench.slot.relocation().path(&self.config.root);
        Ok(Process { stdin, stdout, root, _running: running, _bench: bench })
    }

    fn setting(&self) -> Result<&(Area, Isolation)> {
        if let Some(setting) = self.setting.get() {
            return Ok(setting);
        }
        let area = Area::find(&self.config.root)?;
        let isolation = Isolation::choose(&area)?;
        Ok(self.setting.get_or_init(|| (area, isolation)))
    }

    fn take_bench(&self) -> Result<Bench> {
        let (area, isolation) = self.setting()?;
        let cap_bytes = self.config.settings.sandbox.disk_megabytes.saturating_mul(1_000_000);
        Ok(Bench { slot: Slot::take(area, isolation.kind, cap_bytes)?, planner: None })
    }

    /// Also returns the secrets that the command was given.
    fn start(
        &self,
        bench: &mut Bench,
        view: &View,
        command: &Command,
        stderr: Stdio,
    ) -> Result<(Running, Secrets)> {
        self.reporter.ensure_running()?;
        let isolation = &self.setting()?.1;
        let has_no_sandbox = isolation.sandbox == Sandbox::None;
        ensure!(
            !has_no_sandbox || self.config.is_trusted || command.purpose == Purpose::Tool,
            "checks run the project's code, and there is no sandbox here ({}). If you trust this project, run `rein trust`",
            isolation.reason.as_deref().unwrap_or_default()
        );
        let secret_env = env_files::secret_env(&self.config.root, command)?;
        let Bench { slot, planner } = bench;
        slot.prepare(view, command.purpose, &self.reporter)
            .with_context(|| format!("cannot prepare the shadow in {}", slot.folder().display()))?;
        let planner = planner.get_or_insert_with(|| Planner::new(&self.config, slot, isolation));
        let running = Running::start(&planner.plan(slot, command, &secret_env)?, stderr)?;
        let mut secrets = if has_no_sandbox { self.secrets().clone() } else { Secrets::default() };
        secrets.add_values(secret_env.into_iter().map(|(_, value)| value));
        Ok((running, secrets))
    }

    fn run_on(&self, bench: &mut Bench, view: &View, command: &Command) -> Result<Output> {
        let (running, secrets) = self.start(bench, view, command, Stdio::piped())?;
        let (began, relocation) = (Instant::now(), bench.slot.relocation());
        let stdin = str::from_utf8(&command.stdin)
            .map_or_else(|_| command.stdin.clone(), |text| relocation.inward(text).into_bytes());
        let Captured { ending, stdout, mut stderr, is_cut } =
            capture::finish(running, stdin, command.timeout, &self.reporter)?;
        let duration = began.elapsed();
        let mut changed = bench.slot.settle(command.purpose)?;
        for text in changed.iter_mut().filter_map(|(_, content)| content.as_mut()) {
            *text = relocation.outward(text.to_string()).into();
        }
        let dropped = std::mem::take(&mut bench.slot.dropped);
        if command.purpose == Purpose::Tool {
            stderr += &tell_of(&dropped, &stdout);
        }
        let [stdout, stderr] =
            [stdout, stderr].map(|text| secrets.redact(&relocation.outward(text)));
        let oversized = std::mem::take(&mut bench.slot.oversized);
        Ok(Output { ending, stdout, stderr, is_cut, duration, changed, oversized })
    }
}

/// Lines to follow a tool's `output`, since its next command will not see these changes.
fn tell_of(dropped: &[(PathBuf, &str)], output: &str) -> String {
    const MAX_NAMED: usize = 10;
    let named = dropped.iter().take(MAX_NAMED);
    let mut lines: String = named
        .map(|(path, why)| format!("[A change to {} was dropped: {why}]\n", path.display()))
        .collect();
    if dropped.len() > MAX_NAMED {
        lines += &format!("[And {} more]\n", dropped.len() - MAX_NAMED);
    }
    if !lines.is_empty() && !output.is_empty() && !output.ends_with('\n') {
        lines.insert(0, '\n');
    }
    lines
}
