//! Reads a suite: a folder with one folder for each task.
//!
//! Invariant: nothing here writes to the suite, and a copy holds only the parts that were asked for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tempfile::TempDir;

use crate::config::{folders, read_settings};
use crate::run::{Goal, Scope, Task};

const TASK_FILE: &str = "task.toml";

/// A folder of a task. Each is laid over the one before it.
#[derive(Clone, Copy)]
pub enum Part {
    Project,
    Solution,
    Hidden,
}

pub struct Exercise {
    pub name: String,
    pub task: Task,
    /// The shell command that passes once the task is solved.
    pub hidden_check: String,
    /// Of all that can change a result.
    pub fingerprint: blake3::Hash,
    folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskFile {
    instruction: Option<String>,
    check: Option<String>,
    hidden_check: String,
}

/// A scratch project, which is removed when this is dropped.
pub struct ProjectCopy {
    pub root: PathBuf,
    _scratch: TempDir,
}

/// In the order of their names. One faulty task refuses the suite, before anything is paid for.
pub fn load(suite: &Path) -> Result<Vec<Exercise>> {
    let cannot_open = || format!("cannot open the suite {}", suite.display());
    let mut folders = Vec::new();
    for entry in fs::read_dir(dunce::canonicalize(suite).with_context(cannot_open)?)
        .with_context(cannot_open)?
    {
        let path = entry?.path();
        let is_task = [TASK_FILE, "project", "hidden"].iter().any(|it| path.join(it).exists());
        folders.extend(is_task.then_some(path));
    }
    ensure!(
        !folders.is_empty(),
        "{} contains no tasks; each task is a subfolder with {TASK_FILE}, project/ and hidden/",
        suite.display()
    );
    folders.sort();
    let load =
        |it: &PathBuf| Exercise::load(it).with_context(|| format!("bad task {}", it.display()));
    folders.iter().map(load).collect()
}

impl Exercise {
    fn load(folder: &Path) -> Result<Self> {
        let text = read_settings(&folder.join(TASK_FILE))?;
        let text = text.with_context(|| format!("it has no {TASK_FILE}"))?;
        let TaskFile { instruction, check, hidden_check } = toml::from_str(&text)?;
        let texts = instruction.iter().chain(&check).chain([&hidden_check]);
        ensure!(
            texts.into_iter().all(|it| !it.trim().is_empty()),
            "a value in its {TASK_FILE} is empty"
        );
        let task = match (instruction, check) {
            (Some(_), Some(_)) => bail!("it has both `instruction` and `check`; keep one"),
            (Some(instruction), None) => Task::Do { instruction, selection: None },
            (None, check) => Task::Fix {
                scope: Scope::Package(PathBuf::new()),
                goal: check.map(|command| Goal { command, folder: PathBuf::new() }),
            },
        };
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (fingerprint, folder) = (blake3::hash(text.as_bytes()), folder.to_owned());
        let mut exercise = Self { name, task, hidden_check, fingerprint, folder };
        let mut hasher = blake3::Hasher::new();
        hasher.update(fingerprint.as_bytes());
        for part in [Part::Project, Part::Hidden] {
            let files = exercise.files(part)?;
            ensure!(!files.is_empty(), "it needs files in {}", exercise.path(part).display());
            for file in files {
                let path = exercise.path(part).join(file);
                let bytes =
                    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
                let name = path.strip_prefix(&exercise.folder)?.as_os_str().as_encoded_bytes();
                hasher
                    .update(blake3::hash(name).as_bytes())
                    .update(blake3::hash(&bytes).as_bytes());
            }
        }
        exercise.fingerprint = hasher.finalize();
        Ok(exercise)
    }

    pub fn path(&self, part: Part) -> PathBuf {
        self.folder.join(match part {
            Part::Project => "project",
            Part::Solution => "solution",
            Part::Hidden => "hidden",
        })
    }

    /// Relative to the part, and without a history or builds, in which an answer could linger.
    pub fn files(&self, part: Part) -> Result<Vec<PathBuf>> {
        let (top, mut files) = (self.path(part), Vec::new());
        if !top.is_dir() {
            return Ok(files);
        }
        let is_source = |entry: &ignore::DirEntry| {
            ![".git", "__pycache__"].iter().any(|name| entry.file_name() == *name)
                && !entry.path().join("CACHEDIR.TAG").exists()
        };
        let mut walk = ignore::WalkBuilder::new(&top);
        for entry in walk.standard_filters(false).filter_entry(is_source).build().skip(1) {
            let entry = entry?;
            match entry.file_type() {
                Some(kind) if kind.is_dir() => {}
                Some(kind) if kind.is_file() => {
                    files.push(entry.path().strip_prefix(&top)?.to_owned())
                }
                _ => bail!(
                    "{} is a link or a special file; put a plain copy there",
                    entry.path().display()
                ),
            }
        }
        files.sort();
        Ok(files)
    }

    /// Every copy has a root of its own, and so shares no shadow and no build with another.
    pub fn copy(&self, parts: &[Part]) -> Result<ProjectCopy> {
        let scratch = folders::scratch("eval")?;
        let root = dunce::canonicalize(scratch.path())?.join("project");
        for &part in parts {
            for file in self.files(part)? {
                let (from, to) = (self.path(part).join(&file), root.join(&file));
                fs::create_dir_all(to.parent().unwrap_or(&root))?;
                // What it replaces may be read-only.
                _ = fs::remove_file(&to);
                fs::copy(&from, &to).with_context(|| format!("cannot copy {}", from.display()))?;
            }
        }
        Ok(ProjectCopy { root, _scratch: scratch })
    }
}
