//! Finds and opens journals.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::record::{Header, Record, VERSION};
use crate::run::{Outcome, RunId};

pub struct StoredRun {
    pub header: Header,
    pub records: Vec<Record>,
}

impl StoredRun {
    /// The latest outcome, unless the run is still going or was killed.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.records.iter().rev().find_map(|record| match record {
            Record::Finished(outcome) => Some(&**outcome),
            _ => None,
        })
    }
}

/// The run with this id or, for `last`, the newest run in the project at `root`.
pub fn find(root: &Path, name: &str) -> Result<StoredRun> {
    let runs = newest_first()?;
    let run = if name == "last" {
        let mut own = runs
            .iter()
            .filter(|run| open(run).is_ok_and(|(it, _)| it.root == root && it.parent.is_none()));
        own.next().with_context(|| format!("there has been no run in {}", root.display()))?
    } else {
        let named = RunId::parse(name);
        let found = runs.iter().find(|run| Some(*run) == named.as_ref());
        found.with_context(|| format!("there is no run named `{name}`; `last` names the newest"))?
    };
    load(run)
}

/// The newest runs in any of these projects, leaving out those that do not open.
pub fn recent(roots: &[PathBuf], limit: usize) -> Vec<StoredRun> {
    let runs = newest_first().unwrap_or_default().into_iter();
    let own = runs.filter(|run| open(run).is_ok_and(|(header, _)| roots.contains(&header.root)));
    own.filter_map(|run| load(&run).ok()).take(limit).collect()
}

fn load(run: &RunId) -> Result<StoredRun> {
    let (header, rest) = open(run)?;
    let lines = rest.split(b'\n').map_while(Result::ok);
    let records = lines.filter_map(|line| serde_json::from_slice(&line).ok()).collect();
    Ok(StoredRun { header, records })
}

fn newest_first() -> Result<Vec<RunId>> {
    let paths = fs::read_dir(super::folder()?)?.flatten().map(|entry| entry.path());
    let journals = paths.filter(|path| path.extension().is_some_and(|it| it == super::EXTENSION));
    let mut runs: Vec<_> =
        journals.filter_map(|path| RunId::parse(path.file_stem()?.to_str()?)).collect();
    runs.sort_by(|a, b| b.cmp(a));
    Ok(runs)
}

fn open(run: &RunId) -> Result<(Header, BufReader<File>)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let path = super::path_of(run)?;
    let read = || {
        let mut reader = BufReader::new(File::open(&path)?);
        let mut line = String::new();
        reader.read_line(&mut line)?;
        let Versioned { version } = serde_json::from_str(&line)?;
        ensure!(version <= VERSION, "a newer Rein wrote it, in format {version}; upgrade Rein");
        Ok((serde_json::from_str(&line)?, reader))
    };
    read().with_context(|| format!("cannot open the journal {}", path.display()))
}
