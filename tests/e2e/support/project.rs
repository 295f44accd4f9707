//! A scratch project, with settings, journals and caches of its own.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::ScriptedModel;

pub struct Project {
    /// Holds the project and Rein's XDG folders.
    pub scratch: TempDir,
    pub root: PathBuf,
    env: BTreeMap<String, String>,
    /// Kept so that each is checked for unexpected requests only after the last run.
    models: Vec<ScriptedModel>,
}

impl Project {
    /// In `fixture`, each file starts with a line `//- PATH`.
    pub fn new(fixture: &str) -> Self {
        Self::named("project", fixture)
    }

    pub fn named(folder: &str, fixture: &str) -> Self {
        let scratch = tempfile::Builder::new().prefix("rein-test-").tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap().join(folder);
        fs::create_dir_all(&root).unwrap();
        let project = Self { scratch, root, env: BTreeMap::new(), models: Vec::new() };
        let mut files: Vec<(&str, String)> = Vec::new();
        for line in fixture.trim_start().split_inclusive('\n') {
            match line.strip_prefix("//- ") {
                Some(path) => files.push((path.trim(), String::new())),
                None => files.last_mut().expect("a fixture starts with `//- PATH`").1 += line,
            }
        }
        files.into_iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A package named `demo`.
    pub fn rust(fixture: &str) -> Self {
        let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
        Self::new(&format!("//- Cargo.toml\n{manifest}{}", fixture.trim_start()))
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn with_model(mut self, model: &ScriptedModel) -> Self {
        self.models.push(model.clone());
        self.with_env("REIN_MODEL", "openai-compatible/scripted")
            .with_env("REIN_BASE_URL", &model.url)
    }

    pub fn with_user_settings(self, toml: &str) -> Self {
        self.write(self.scratch.path().join("config/rein/config.toml"), toml);
        self
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Any program, in the project, with the environment that Rein gets.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            let is_ours = text.starts_with("REIN_") || text.ends_with("_API_KEY");
            let is_cargos = text.starts_with("CARGO") && text != "CARGO_HOME";
            if is_ours || is_cargos || ["RUST_BACKTRACE", "RUST_TEST_THREADS"].contains(&&*text) {
                command.env_remove(name);
            }
        }
        for kind in ["config", "cache", "state", "data"] {
            command
                .env(format!("XDG_{}_HOME", kind.to_uppercase()), self.scratch.path().join(kind));
        }
        command.env("PATH", super::search_path());
        command.envs(&self.env).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    pub fn rein_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_rein"));
        command.args(arguments);
        command
    }

    pub fn rein(&self, arguments: &[&str]) -> Ran {
        self.rein_command(arguments).output().unwrap().into()
    }

    /// Runs a shell command in the real project, as its user would. It must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let ran = Ran::from(self.command("sh").args(["-c", script]).output().unwrap());
        ran.expect_exit(0).stdout
    }

    /// Commits every file, in a new repository if there is none.
    pub fn committed(self) -> Self {
        self.sh("git init -q -b main 2>&1 && git config user.name a && git config user.email a@example.com");
        self.sh("git add -A && git commit -q --allow-empty -m first");
        self
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old_text: &str, new_text: &str) {
        let text = self.read(path);
        assert!(text.contains(old_text), "{path} lacks {old_text:?}");
        self.write(path, text.replace(old_text, new_text));
    }

    /// Every file, folder and link in the project, with a hash of what it holds.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, String> {
        let entries = ignore::WalkBuilder::new(&self.root).standard_filters(false).build();
        let describe = |entry: ignore::DirEntry| {
            let metadata = entry.metadata().unwrap();
            let bytes = if metadata.is_file() { fs::read(entry.path()).unwrap() } else { vec![] };
            (entry.into_path(), format!("{:?} {}", metadata.permissions(), blake3::hash(&bytes)))
        };
        entries.map(|entry| describe(entry.unwrap())).collect()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn expect_exit(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        parsed.unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// The `--json` object, which must have this verdict and the exit code that goes with it.
    #[track_caller]
    pub fn expect_verdict(self, verdict: &str) -> Value {
        let json = self.json();
        assert_eq!(json["verdict"], verdict, "\n{json:#}\n{}", self.stderr);
        self.expect_exit(match verdict {
            "verified" | "clean" => 0,
            "cancelled" => 130,
            _ => 1,
        });
        json
    }
}
