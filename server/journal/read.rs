//! Finds and opens journals.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::mask::Mask;
use super::record::{Entry, Header, Record, VERSION};
use super::store::{newest_first, path_of};
use crate::run::{Outcome, RunId};

pub struct StoredRun {
    pub header: Header,
    pub entries: Vec<Entry>,
    /// The bytes read so far, which end with a whole line.
    length: u64,
}

impl StoredRun {
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.entries.iter().map(|entry| &entry.record)
    }

    /// The latest round's outcome, unless it has yet to reach one.
    pub fn ending(&self) -> Option<&Outcome> {
        let mut round = self.records().rev().take_while(|it| !it.begins_a_round());
        round.find_map(|record| match record {
            Record::Finished(outcome) => Some(&**outcome),
            _ => None,
        })
    }

    /// Reads what has been appended since.
    pub fn catch_up(&mut self) -> Result<()> {
        let mut reader = open(&self.header.run)?.1;
        reader.seek(SeekFrom::Start(self.length))?;
        self.read_entries(reader)
    }

    /// The run as it was in memory, as far as its secrets are still the user's.
    pub fn unmasked(&self, mask: &Mask) -> Result<Self> {
        let entries = self.entries.iter().map(|it| mask.lift(it)).collect::<Result<_, _>>()?;
        Ok(Self { header: mask.lift(&self.header)?, entries, length: self.length })
    }

    pub(super) fn parse(mut reader: impl BufRead) -> Result<Self> {
        let (header, length) = read_header(&mut reader)?;
        let mut stored = Self { header, entries: Vec::new(), length };
        stored.read_entries(reader)?;
        Ok(stored)
    }

    fn read_entries(&mut self, mut reader: impl BufRead) -> Result<()> {
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.length += line.len() as u64;
            self.entries.extend(serde_json::from_slice::<Entry>(&line));
            line.clear();
        }
        Ok(())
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
        found.with_context(|| {
            format!("there is no run named `{name}`; `last` names the newest, and `rein runs` lists them")
        })?
    };
    load(run)
}

/// The newest runs in any of these projects, leaving out those that do not open.
pub fn recent(roots: &[PathBuf], limit: usize) -> Vec<StoredRun> {
    let runs = newest_first().unwrap_or_default().into_iter();
    let own = runs.filter(|run| open(run).is_ok_and(|(header, _)| roots.contains(&header.root)));
    own.filter_map(|run| load(&run).ok()).take(limit).collect()
}

pub fn load(run: &RunId) -> Result<StoredRun> {
    let mut reader = open(run)?.1;
    reader.rewind()?;
    StoredRun::parse(reader)
}

fn open(run: &RunId) -> Result<(Header, BufReader<File>)> {
    let path = path_of(run)?;
    let read = || {
        let mut reader = BufReader::new(File::open(&path)?);
        anyhow::Ok((read_header(&mut reader)?.0, reader))
    };
    read().with_context(|| format!("cannot open the journal {}", path.display()))
}

fn read_header(reader: &mut impl BufRead) -> Result<(Header, u64)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let mut line = String::new();
    let length = reader.read_line(&mut line)? as u64;
    let line = line.trim_start_matches(crate::text::BYTE_ORDER_MARK);
    let Versioned { version } =
        serde_json::from_str(line).context("its first line is not a journal header")?;
    ensure!(version <= VERSION, "a newer Rein wrote it, in format {version}; upgrade Rein");
    Ok((serde_json::from_str(line)?, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    const JOURNAL: &str = include_str!("../../tests/e2e/runs/format-1.jsonl");

    fn whole_lines(bytes: &[u8]) -> usize {
        bytes.iter().filter(|&&byte| byte == b'\n').count()
    }

    #[test]
    fn a_cut_journal_opens_with_every_whole_line() {
        let header_end = JOURNAL.find('\n').unwrap() + 1;
        crate::fuzz::for_seeds(100, |random| {
            let bytes = &JOURNAL.as_bytes()[..random.usize(header_end..=JOURNAL.len())];
            assert_eq!(StoredRun::parse(bytes).unwrap().entries.len(), whole_lines(bytes) - 1);
        });
    }

    #[test]
    fn damage_costs_only_the_lines_that_it_touches_and_the_rest_can_be_written_again() {
        let (header, records) = JOURNAL.split_at(JOURNAL.find('\n').unwrap() + 1);
        let lines: Vec<_> = records.split_inclusive('\n').map(str::as_bytes).collect();
        crate::fuzz::for_mutants(100, &[records], |bytes, _| {
            let stored = StoredRun::parse(&[header.as_bytes(), bytes].concat()[..]).unwrap();
            let intact =
                bytes.split_inclusive(|&byte| byte == b'\n').filter(|it| lines.contains(it));
            assert!(stored.entries.len() >= intact.count());
            let again = stored.unmasked(&Mask::new(&stored.header.run, &[])).unwrap();
            assert_eq!(again.entries.len(), stored.entries.len());
        });
    }
}
