//! Runs Rein in each kind of shadow and sandbox, as root and as an ordinary user.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use crate::support::{Project, Ran, ScriptedModel, Step, call};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    Overlay,
    Copy,
    Landlock,
    Unconfined,
}

pub const MODES: [Mode; 4] = [Mode::Overlay, Mode::Copy, Mode::Landlock, Mode::Unconfined];
pub const KINDS: [Mode; 2] = [Mode::Overlay, Mode::Copy];

/// The id that tests take when they run as root. It needs no account.
pub const ORDINARY: u32 = 4242;

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// `None` is whoever runs the tests.
pub fn users() -> Vec<Option<u32>> {
    [None].into_iter().chain(is_root().then_some(Some(ORDINARY))).collect()
}

pub struct Rig {
    pub project: Project,
    mode: Mode,
    /// With a link to the binary that this user can reach.
    user: Option<(u32, TempDir)>,
}

impl Rig {
    pub fn new(project: Project, mode: Mode) -> Self {
        eprintln!("in {mode:?}");
        Self { project, mode, user: None }
    }

    /// Gives the project a home folder of its own, the system's programs, and to `user`.
    pub fn isolated(project: Project, mode: Mode, user: Option<u32>) -> Self {
        let home = project.root.with_file_name("home");
        fs::create_dir_all(&home).unwrap();
        let search_path = format!("{}/.local/bin:/usr/bin:/bin", home.display());
        let project =
            project.with_env("HOME", home.to_str().unwrap()).with_env("PATH", &search_path);
        let mut rig = Self::new(project, mode);
        if let Some(id) = user {
            eprintln!("as user {id}");
            rig.project.sh(&format!("chown -hR {id}:{id} .."));
            let folder = TempDir::new().unwrap();
            fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
            let (built, linked) = (env!("CARGO_BIN_EXE_rein"), folder.path().join("rein"));
            fs::hard_link(built, &linked).or_else(|_| fs::copy(built, &linked).map(drop)).unwrap();
            rig.user = Some((id, folder));
        }
        rig
    }

    /// A path in the folder that holds the project.
    pub fn beside(&self, path: &str) -> PathBuf {
        self.project.root.with_file_name(path)
    }

    pub fn slots(&self) -> Vec<PathBuf> {
        let slots = fs::read_dir(self.project.scratch.path().join("cache/rein/slots")).unwrap();
        slots.map(|entry| entry.unwrap().path()).collect()
    }

    pub fn command(&self, arguments: &[&str], model: &ScriptedModel) -> Command {
        let mut command = self.project.rein_command(&[]);
        if let Some((id, folder)) = &self.user {
            command = self.project.command(folder.path().join("rein"));
            command.uid(*id).gid(*id);
        }
        command.args(arguments).env_remove("PYTHONDONTWRITEBYTECODE");
        command.env("REIN_MODEL", "openai-compatible/scripted").env("REIN_BASE_URL", &model.url);
        command.envs(match self.mode {
            Mode::Overlay => None,
            Mode::Copy => Some(("REIN_SHADOW", "copy")),
            Mode::Landlock => Some(("REIN_SANDBOX", "landlock")),
            Mode::Unconfined => Some(("REIN_SANDBOX", "none")),
        });
        command
    }

    pub fn rein(&self, arguments: &[&str], steps: Vec<Step>) -> (Ran, ScriptedModel) {
        let model = ScriptedModel::start(steps);
        (self.command(arguments, &model).output().unwrap().into(), model)
    }

    pub fn trusted(self) -> Self {
        self.rein(&["trust"], vec![]).0.expect_exit(0);
        self
    }

    /// Plays `steps`, and returns what the model was told after each. No check runs afterwards.
    pub fn play(&self, steps: Vec<Step>) -> Vec<String> {
        let count = steps.len();
        let refusal = Step::http(401, &[], "{}");
        let arguments = ["do", "Work.", "--yes", "--timeout", "240", "--max-steps", "99"];
        let (ran, model) = self.rein(&arguments, steps.into_iter().chain([refusal]).collect());
        assert!(model.received().len() > count, "the run ended early: {}", ran.stderr);
        (1..=count).map(|index| model.told(index)).collect()
    }

    /// What one command of the model's prints.
    pub fn sh(&self, script: &str) -> String {
        self.play(vec![run(script)]).remove(0)
    }

    /// `rein fix --check GOAL`, with a model that plays `steps`.
    pub fn fix(&self, goal: &str, steps: Vec<Step>) -> Ran {
        let arguments = ["fix", "--check", goal, "--json", "--yes", "--timeout", "240"];
        self.rein(&arguments, steps).0
    }
}

pub fn run(script: &str) -> Step {
    call("run_command", json!({ "command": script }))
}

pub fn write(path: &str, content: &str) -> Step {
    call("write_file", json!({ "path": path, "content": content }))
}

/// For what the system announces to nobody, such as the end of another's process.
#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A `sleep` that can be told from all others, and that ends by itself if a guard fails.
pub struct Sleeper(String);

impl Sleeper {
    pub fn new() -> Self {
        Self(format!("100.{}", fastrand::u64(..)))
    }

    pub fn command(&self) -> String {
        format!("sleep {}", self.0)
    }

    pub fn count(&self) -> usize {
        let wanted = format!("sleep\0{}\0", self.0);
        let lines =
            fs::read_dir("/proc").unwrap().flatten().map(|it| fs::read(it.path().join("cmdline")));
        lines.flatten().filter(|line| line == wanted.as_bytes()).count()
    }
}
