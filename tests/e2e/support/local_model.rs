//! A real server with a real, tiny model: SmolLM2-360M-Instruct, named `smollm2`.
//!
//! The servers run in the test's own environment, not a project's, so that they find their cache.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

use super::{Ran, installed, kept_aside, skip};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/local-model");
/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(300);

/// A server takes every core, so there is one at a time.
static TURN: Mutex<()> = Mutex::new(());

/// The model's file, which the first use downloads and converts.
static WEIGHTS: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
    let ran = Ran::from(serve().arg("--prepare").output().unwrap());
    if ran.code == Some(0) { Ok(ran.stdout.trim().into()) } else { Err(ran.stderr) }
});

/// Stops its server when it is dropped.
pub struct LocalModel {
    /// Ends in `/v1`, and serves as the base URL of every provider that the server speaks for.
    pub url: String,
    server: Child,
    scratch: TempDir,
    _turn: Option<MutexGuard<'static, ()>>,
}

impl LocalModel {
    /// llama.cpp with these further options. `None`, and a skip, where it cannot be installed.
    pub fn llama_cpp(options: &[&str]) -> Option<Self> {
        weights()?;
        Some(Self::start("/health", |address, _| {
            let mut command = serve();
            // Its threads spin while they wait for each other, and crawl beside other tests.
            command.arg(address.port().to_string()).args(["--threads", "1"]).args(options);
            command
        }))
    }

    /// llama.cpp with a sentence transformer of this name, for embeddings.
    pub fn embeddings(name: &str) -> Option<Self> {
        let script = || script("embed.sh");
        let prepared = Ran::from(script().args([name, "--prepare"]).output().unwrap());
        if prepared.code != Some(0) {
            skip(&format!(
                "{name} cannot be set up: {}",
                prepared.stderr.lines().last().unwrap_or("")
            ));
            return None;
        }
        Some(Self::start("/health", |address, _| {
            let mut command = script();
            command.args([name, &address.port().to_string()]);
            command
        }))
    }

    /// Ollama, which has the model a second time as `plain`, with no template for tools.
    pub fn ollama() -> Option<Self> {
        let weights = installed(&["ollama"]).then(weights)??;
        let model = Self::start("/api/version", |address, scratch| {
            let mut command = ollama(&address.to_string(), scratch);
            command.arg("serve");
            command
        });
        let folder = model.scratch.path();
        std::os::unix::fs::symlink(&weights, folder.join(weights.file_name()?)).unwrap();
        let with_tools = fs::read_to_string(format!("{FOLDER}/Modelfile")).unwrap();
        let plain = format!("FROM {}\nTEMPLATE {{{{ .Prompt }}}}\n", weights.display());
        for (name, modelfile) in [("smollm2", with_tools), ("plain", plain)] {
            fs::write(folder.join("Modelfile"), modelfile).unwrap();
            let mut create = ollama(model.url.trim_end_matches("/v1"), &model.scratch);
            Ran::from(create.args(["create", name]).output().unwrap()).expect_exit(0);
        }
        Some(model)
    }

    /// A LiteLLM proxy that serves this model as `team-coder`, to those who have `key`.
    pub fn behind_litellm(&self, key: &str) -> Option<Self> {
        let program = kept_aside("litellm/bin/litellm")?;
        let model =
            json!({"model": "hosted_vllm/smollm2", "api_base": self.url, "api_key": "none"});
        let settings = json!({"model_list": [{"model_name": "team-coder", "litellm_params": model}], "general_settings": {"master_key": key}});
        Some(Self::spawn("/health/liveliness", None, |address, scratch| {
            fs::write(scratch.path().join("settings.yaml"), settings.to_string()).unwrap();
            let mut command = Command::new(program);
            // Without this, it would download its table of prices.
            command.current_dir(scratch).env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
            command.args([
                "--config",
                "settings.yaml",
                "--host",
                "127.0.0.1",
                "--port",
                &address.port().to_string(),
            ]);
            command
        }))
    }

    fn start(health_path: &str, command: impl FnOnce(SocketAddr, &TempDir) -> Command) -> Self {
        Self::spawn(health_path, Some(TURN.lock().unwrap_or_else(PoisonError::into_inner)), command)
    }

    fn spawn(
        health_path: &str,
        _turn: Option<MutexGuard<'static, ()>>,
        command: impl FnOnce(SocketAddr, &TempDir) -> Command,
    ) -> Self {
        let scratch = tempfile::Builder::new().prefix("rein-model-").tempdir().unwrap();
        let log = scratch.path().join("log");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = command(address, &scratch);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).unwrap());
        let server = command.spawn().unwrap();
        let mut model = Self { url: format!("http://{address}/v1"), server, scratch, _turn };
        let started = Instant::now();
        while is_healthy(address, health_path) != Some(true) {
            let is_starting = model.server.try_wait().unwrap().is_none();
            let log = fs::read_to_string(&log).unwrap_or_default();
            assert!(is_starting && started.elapsed() < PATIENCE, "no server came up:\n{log}");
            std::thread::sleep(Duration::from_millis(100));
        }
        model
    }
}

impl Drop for LocalModel {
    fn drop(&mut self) {
        // Asked and not killed, so that Ollama stops the child that runs its model.
        if let Ok(None) = self.server.try_wait() {
            _ = kill_process(Pid::from_child(&self.server), Signal::TERM);
            _ = self.server.wait();
        }
    }
}

fn weights() -> Option<PathBuf> {
    let explain = |cause: &String| {
        skip(&format!("the local model cannot be set up: {}", cause.lines().last().unwrap_or("")));
    };
    WEIGHTS.clone().inspect_err(explain).ok()
}

fn serve() -> Command {
    script("serve.sh")
}

fn script(name: &str) -> Command {
    let is_in_real = std::thread::current().name().is_some_and(|it| it.contains("::real::"));
    assert!(is_in_real, "put this test in a module named `real`, which `tests/run --quick` skips");
    Command::new(format!("{FOLDER}/{name}"))
}

fn ollama(host: &str, scratch: &TempDir) -> Command {
    let mut command = Command::new("ollama");
    command.current_dir(scratch).env("HOME", scratch.path()).env("OLLAMA_HOST", host);
    command.env("OLLAMA_MODELS", scratch.path().join("models")).env("OLLAMA_NO_CLOUD", "1");
    command
}

fn is_healthy(address: SocketAddr, path: &str) -> Option<bool> {
    let mut stream = TcpStream::connect(address).ok()?;
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n").ok()?;
    let mut status = [0; 12];
    stream.read_exact(&mut status).ok()?;
    Some(status.ends_with(b"200"))
}
