//! A private view of the project, where a run edits and builds.
//!
//! Invariant: only [`write_out`] and [`recover`] write to the user's files.

mod apply;
mod area;
mod caches;
mod capture;
mod command;
mod env_files;
mod files;
pub mod git;
mod ignores;
mod inputs;
mod isolation;
mod limits;
mod listing;
mod maven;
mod planner;
mod products;
mod readable;
mod relocate;
mod sandbox;
mod scan;
mod secrets;
mod slot;
mod spool;
mod stamps;
mod version_managers;
mod view;
mod worker;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use crate::config::{Config, env_file_answers};
use crate::run::Reporter;
use area::Area;
use planner::Planner;
use sandbox::{Mount, Plan, Running, Source};
use slot::{Holder, Slot};
use worker::Worker;

pub use apply::{recover, traces, write_out, write_run_bits};
pub use capture::MAX_KEPT_MIB;
pub use command::{Command, Ending, Limit, Network, Output, Purpose, Reach};
pub use env_files::has_env_name;
pub use files::Stamp;
pub use inputs::{Inputs, has_changed_since, machine};
pub use isolation::{Isolation, Kind};
pub use listing::{Listing, is_hidden_below};
pub use products::is_made_by_tools;
pub use relocate::Relocation;
pub use sandbox::{Sandbox, enter_sandbox_if_asked, lower_priority, release_memory};
pub use secrets::{REDACTED, Secrets};
pub use slot::venv::site_packages;
pub use spool::{Spool, Spooled};
pub use stamps::stamps;
pub use version_managers::search_path;
pub use view::{Content, FileState, MAX_FILE_BYTES, View};

/// The locked slots and the sandbox of one run. `Send + Sync`; a slot runs one command at a time.
pub struct Shadow {
    pub config: Arc<Config>,
    pub reporter: Reporter,
    pub spool: Spool,
    secrets: OnceLock<Secrets>,
    setup: OnceLock<(Area, Isolation)>,
    for_checks: Mutex<Option<Worker>>,
    for_tools: Mutex<Option<Worker>>,
    /// The fetches so far. The tools' slot repeats them, so that it has the same dependencies.
    fetches: Mutex<Vec<(View, Command)>>,
    /// The hidden `.env` files that the user lets checks read, relative to the root.
    shared_env_files: Mutex<BTreeSet<PathBuf>>,
    experiment: Mutex<Option<Experiment>>,
}

/// The terms for commands that run an altered text, which may never end.
#[derive(Clone)]
pub struct Experiment {
    pub timeout: Duration,
    /// A folder of Rein's that they may write to, at this same path.
    pub folder: Option<PathBuf>,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    /// Translates the paths on them.
    pub relocation: Relocation,
}

/// A command that runs beside the others, until this is dropped.
pub struct Process {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    /// Where it sees the project's root. Paths on its pipes are not translated.
    pub root: PathBuf,
    _running: Running,
    _worker: Worker,
}

impl Shadow {
    /// Cheap: the slot is locked and seeded by the first command.
    pub fn open(config: Arc<Config>, reporter: Reporter) -> Result<Self> {
        let answers = env_file_answers(&config.root)?.into_iter();
        Ok(Self {
            shared_env_files: Mutex::new(answers.filter(|it| it.1).map(|it| it.0).collect()),
            config,
            reporter,
            spool: Spool::default(),
            secrets: OnceLock::new(),
            setup: OnceLock::new(),
            for_checks: Mutex::default(),
            for_tools: Mutex::default(),
            fetches: Mutex::default(),
            experiment: Mutex::default(),
        })
    }

    /// Reuses secrets that were just found, which saves searching again.
    pub fn knowing(self, secrets: &Secrets) -> Self {
        Self { secrets: secrets.clone().into(), ..self }
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::find(&self.config))
    }

    /// The `.env` files that checks cannot see, each with the names that it sets.
    pub fn hidden_env_files(&self) -> Vec<(PathBuf, Vec<String>)> {
        let (root, shared) = (&self.config.root, self.shared_env_files.lock());
        let files = secrets::files_under(root).into_iter().filter(|it| !shared.contains(it));
        let files = files.filter(|path| env_files::has_env_name(path));
        files.map(|path| (path.clone(), env_files::names(&root.join(path)))).collect()
    }

    pub fn share_env_file(&self, path: PathBuf) {
        self.shared_env_files.lock().insert(path);
    }

    pub fn isolation(&self) -> Result<Isolation> {
        Ok(self.setup()?.1.clone())
    }

    /// Runs a command that sees exactly the files of `view`. Fails with `Cancelled` when the run is.
    pub fn run(&self, view: &View, command: &Command) -> Result<Output> {
        let is_background = self.config.is_background;
        ensure!(
            !is_background || command.network == Network::None,
            "a command that uses the network does not run in the background"
        );
        let is_online = command.purpose == Purpose::Tool
            && self.config.settings.sandbox.network
            && !is_background;
        let network = (is_online || command.network == Network::All)
            .then_some(if self.config.is_offline { Network::None } else { Network::All });
        let rewired = network.map(|network| Command { network, ..command.clone() });
        let command = rewired.as_ref().unwrap_or(command);
        let can_repeat = command.purpose == Purpose::Check && command.network == Network::None;
        let output = self.with_worker(command.purpose, |worker| {
            let mut output = self.run_on(worker, view, command)?;
            while can_repeat && worker.slot.was_saved_meanwhile() {
                output = self.run_on(worker, view, command)?;
            }
            Ok(output)
        })?;
        if matches!(output.ending, Ending::OverLimit(limit) if limit.is_on_disk()) {
            let worker = self.kept_for(command.purpose).lock().take();
            worker.map_or(Ok(()), |it| it.slot.discard())?;
        }
        if command.purpose == Purpose::Fetch && output.ending == Ending::Exited(0) {
            self.fetches.lock().push((view.clone(), command.clone()));
        }
        Ok(output)
    }

    /// As `run`, for a command that `talk` speaks to through its pipes. When `talk` returns, the
    /// command has its `timeout` to end by itself. Its changes come back even after a cancel.
    pub fn converse<T>(
        &self,
        view: &View,
        command: &Command,
        talk: impl FnOnce(Pipes) -> T,
    ) -> Result<(T, Output)> {
        self.with_worker(command.purpose, |worker| {
            let (running, _, secrets) = self.start(worker, view, command, Stdio::piped())?;
            let (began, relocation) = (Instant::now(), worker.slot.relocation());
            let talk = |stdin, stdout| talk(Pipes { stdin, stdout, relocation });
            let (result, captured) =
                capture::finish_after(running, talk, command.timeout, &self.reporter)?;
            Ok((result, worker.output(command.purpose, captured, &secrets, began)?))
        })
    }

    /// Holds every command that `run` starts to these terms.
    pub fn experimenting<T>(&self, terms: Experiment, run: impl FnOnce() -> T) -> T {
        *self.experiment.lock() = Some(terms);
        let result = run();
        *self.experiment.lock() = None;
        result
    }

    /// Gives the slots back. The next command takes one again.
    pub fn release(&self) {
        self.for_checks.lock().take();
        self.for_tools.lock().take();
    }

    /// Starts a long-lived command, which sees `view` as it is now. It has a slot of its own,
    /// because a layer must not change while it is mounted.
    pub fn spawn(&self, view: &View, command: &Command) -> Result<Process> {
        self.spawn_for(Holder::Run, view, command)
    }

    /// As `spawn`, for a language server that outlives the run. It gets no copy of the builds.
    pub fn spawn_server(&self, view: &View, command: &Command) -> Result<Process> {
        self.spawn_for(Holder::Server, view, command)
    }

    /// A hash of all that a check of `view` can read, unless there is too much of that.
    pub fn inputs(&self, view: &View) -> Option<Inputs> {
        let shared = self.shared_env_files.lock().clone();
        Inputs::of(&self.setup().ok()?.0, &self.config, view, &shared)
    }

    fn spawn_for(&self, holder: Holder, view: &View, command: &Command) -> Result<Process> {
        let mut worker = self.take_worker(holder)?;
        let (mut running, ..) = self.start(&mut worker, view, command, Stdio::null())?;
        let (stdin, stdout) = (running.child.stdin.take(), running.child.stdout.take());
        let root = worker.slot.relocation().path(&self.config.root);
        Ok(Process { stdin, stdout, root, _running: running, _worker: worker })
    }

    fn setup(&self) -> Result<&(Area, Isolation)> {
        if let Some(setup) = self.setup.get() {
            return Ok(setup);
        }
        let area = Area::find(&self.config.root)?;
        let isolation = Isolation::choose(&area)?;
        tracing::debug!(%isolation, "isolation chosen");
        Ok(self.setup.get_or_init(|| (area, isolation)))
    }

    fn take_worker(&self, holder: Holder) -> Result<Worker> {
        let (area, isolation) = self.setup()?;
        let cap_bytes = self.config.settings.sandbox.disk_megabytes.saturating_mul(1_000_000);
        let slot = Slot::take(area, isolation.kind, cap_bytes, holder)?;
        Ok(Worker { slot, planner: None, fetches: 0 })
    }

    fn kept_for(&self, purpose: Purpose) -> &Mutex<Option<Worker>> {
        if purpose == Purpose::Tool { &self.for_tools } else { &self.for_checks }
    }

    fn with_worker<T>(
        &self,
        purpose: Purpose,
        work: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let holder = match purpose {
            Purpose::Tool => Holder::Tools,
            _ if self.config.is_background => Holder::Background(&self.reporter),
            _ => Holder::Run,
        };
        let mut kept = self.kept_for(purpose).lock();
        let mut worker = kept.take().map_or_else(|| self.take_worker(holder), Ok)?;
        let mut missed = Vec::new();
        if purpose == Purpose::Tool {
            missed = self.fetches.lock()[worker.fetches..].to_vec();
            worker.fetches += missed.len();
        }
        let result = (missed.iter())
            .try_for_each(|(view, fetch)| self.run_on(&mut worker, view, fetch).map(drop))
            .and_then(|()| work(&mut worker));
        // After an error the slot is let go, and whoever takes it next puts it in order.
        match result {
            Ok(_) => *kept = Some(worker),
            Err(_) => worker.slot.abandon(),
        }
        result
    }

    /// Also returns its plan, and the secrets that the command was given.
    fn start(
        &self,
        worker: &mut Worker,
        view: &View,
        command: &Command,
        stderr: Stdio,
    ) -> Result<(Running, Plan, Secrets)> {
        self.reporter.ensure_running()?;
        let isolation = &self.setup()?.1;
        let has_no_sandbox = isolation.sandbox == Sandbox::None;
        ensure!(
            !has_no_sandbox || self.config.is_trusted || command.purpose == Purpose::Tool,
            "checks run the project's code, and there is no sandbox here ({}). If you trust this project, run `rein trust`",
            isolation.reason.as_deref().unwrap_or_default()
        );
        let secret_env = env_files::secret_env(&self.config.root, command)?;
        let Worker { slot, planner, .. } = worker;
        let mut shared = self.shared_env_files.lock().clone();
        shared.retain(|_| command.purpose == Purpose::Check);
        let from_top = self.config.root.strip_prefix(&slot.area.top)?;
        slot.shared_secrets = shared.iter().map(|path| from_top.join(path)).collect();
        slot::prepare(slot, view, command.purpose, &self.reporter).with_context(|| {
            format!("cannot prepare the private copy of the project in {}", slot.folder().display())
        })?;
        let planner = planner.get_or_insert_with(|| Planner::new(&self.config, slot, isolation));
        let mut plan = planner.plan(slot, command, &secret_env)?;
        let folder = self.experiment.lock().clone().and_then(|it| it.folder);
        plan.mounts.extend(
            folder.map(|path| Mount { path: path.clone(), source: Source::Writable(path) }),
        );
        let running = Running::start(&plan, stderr)?;
        let sees_secrets = has_no_sandbox || !shared.is_empty();
        let mut secrets = if sees_secrets { self.secrets().clone() } else { Secrets::default() };
        secrets.add_values(secret_env.into_iter().map(|(_, value)| value));
        let (purpose, folder, network) = (command.purpose, &command.folder, &command.network);
        tracing::info!(argv = ?self.loggable(command, &secrets), ?folder, ?purpose, ?network, "command started");
        Ok((running, plan, secrets))
    }

    /// The start of each argument. The model's arguments are left out, since they may hold a file.
    fn loggable(&self, command: &Command, own_secrets: &Secrets) -> Vec<String> {
        let shown = if command.purpose == Purpose::Tool { 1 } else { usize::MAX };
        let start = |word: &OsString| {
            let word = self.secrets().redact(&own_secrets.redact(&word.to_string_lossy()));
            word.chars().take(100).collect()
        };
        command.argv.iter().take(shown).map(start).collect()
    }

    fn run_on(&self, worker: &mut Worker, view: &View, command: &Command) -> Result<Output> {
        let (running, plan, secrets) = self.start(worker, view, command, Stdio::piped())?;
        let (began, relocation) = (Instant::now(), worker.slot.relocation());
        let stdin = str::from_utf8(&command.stdin)
            .map_or_else(|_| command.stdin.clone(), |text| relocation.inward(text).into_bytes());
        let timeout = self.experiment.lock().as_ref().map_or(command.timeout, |it| it.timeout);
        let exceeded = limits::exceeded(&self.config.settings.sandbox, &plan, running.child.id());
        let captured = capture::finish(running, stdin, timeout, exceeded, &self.reporter)?;
        worker.output(command.purpose, captured, &secrets, began)
    }
}
