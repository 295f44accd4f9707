//! Appends to a journal.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde::Serialize;

use super::record::{Header, Record, VERSION};
use crate::run::{Event, RunId, Task, Watcher};

pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
}

impl Journal {
    pub fn create(run: &RunId, root: &Path, task: &Task) -> Result<Self> {
        Self::start(None, run, root, task)
    }

    /// For an attempt of `parent` that lost.
    pub fn create_beside(parent: &RunId, run: &RunId, root: &Path, task: &Task) -> Result<Self> {
        Self::start(Some(parent), run, root, task)
    }

    fn start(parent: Option<&RunId>, run: &RunId, root: &Path, task: &Task) -> Result<Self> {
        let journal = Self::open(run, File::options().create_new(true))?;
        journal.write_line(&Header {
            version: VERSION,
            run: run.clone(),
            started: jiff::Timestamp::now(),
            root: root.to_owned(),
            task: task.clone(),
            parent: parent.cloned(),
        })?;
        Ok(journal)
    }

    pub fn append(&self, record: &Record) -> Result<()> {
        self.write_line(record)
    }

    fn open(run: &RunId, options: &mut OpenOptions) -> Result<Self> {
        let path = super::path_of(run)?;
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        let file = options.append(true).open(&path);
        let file = file.with_context(|| format!("cannot open the journal {}", path.display()))?;
        Ok(Self { path, file: Mutex::new(file) })
    }

    fn write_line(&self, value: &impl Serialize) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut line = serde_json::to_vec(value)?;
            line.push(b'\n');
            self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(&line)
        };
        write().with_context(|| format!("cannot write the journal {}", self.path.display()))
    }
}

impl Watcher for Journal {
    fn on_event(&self, event: &Event) {
        // The whole reply follows its pieces. A disk that stays full is reported with the outcome.
        if !matches!(event, Event::ModelText { .. }) {
            _ = self.append(&Record::Event(event.clone()));
        }
    }
}
