//! Appends to a journal.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::files::{explain, private_file};
use super::mask::Mask;
use super::record::{Entry, Header, Record};
use super::store::{self, Claim};
use crate::run::{Answer, Event, Question, RunId, Watcher};

pub enum Journal {
    OnDisk(JournalFile),
    /// The records of work that nobody has asked for yet.
    InMemory(Mutex<Vec<Record>>),
}

pub struct JournalFile {
    path: PathBuf,
    mask: Mutex<Mask>,
    file: Mutex<File>,
    _claim: Option<Claim>,
}

impl Journal {
    pub fn in_memory() -> Self {
        Self::InMemory(Mutex::default())
    }

    /// What is in memory and not on the disk.
    pub fn unwritten(&self) -> Vec<Record> {
        match self {
            Self::OnDisk(_) => Vec::new(),
            Self::InMemory(records) => records.lock().clone(),
        }
    }

    pub fn create(header: &Header, mask: Mask) -> Result<Self> {
        let claim = Claim::take(&header.run)?;
        let path = store::path_of(&header.run)?;
        // It gets its name only once it has a header, without which it would not open.
        let unborn = path.with_extension(store::UNBORN);
        let line = mask.encode(header)? + "\n";
        let written = private_file(&unborn)?.write_all(line.as_bytes());
        written.and_then(|()| fs::rename(&unborn, &path)).map_err(|it| explain(it, &path))?;
        Self::reopen(&header.run, mask, Some(claim))
    }

    /// It takes no claim to record an apply or an undo.
    pub fn reopen(run: &RunId, mask: Mask, claim: Option<Claim>) -> Result<Self> {
        let path = store::path_of(run)?;
        let file = File::options().read(true).append(true).open(&path);
        let file = Mutex::new(file.map_err(|error| explain(error, &path))?);
        Ok(Self::OnDisk(JournalFile { path, mask: Mutex::new(mask), file, _claim: claim }))
    }

    /// For secrets that the user has added since the journal was opened.
    pub fn mask_too(&self, mask: Mask) {
        if let Self::OnDisk(file) = self {
            file.mask.lock().extend(mask);
        }
    }

    pub fn append(&self, record: Record) -> Result<()> {
        match self {
            Self::OnDisk(file) => file.append(record),
            Self::InMemory(records) => {
                records.lock().push(record);
                Ok(())
            }
        }
    }
}

impl JournalFile {
    fn append(&self, record: Record) -> Result<()> {
        let line = self.mask.lock().encode(&Entry { at: Timestamp::now(), record })? + "\n";
        let mut file = self.file.lock();
        let mut write = || {
            // A kill or a full disk may have left half a line, which must not spoil this one.
            let mut last = [0];
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
            if last != *b"\n" {
                file.write_all(b"\n")?;
            }
            file.write_all(line.as_bytes())
        };
        write().map_err(|error| explain(error, &self.path))
    }
}

/// A disk that stays full stops the run at its next request, or is reported with the outcome.
impl Watcher for Journal {
    fn on_event(&self, event: &Event) {
        let has_fuller_record = matches!(
            event,
            Event::ModelText { .. }
                | Event::ModelReplied { .. }
                | Event::ToolFinished { succeeded: true, .. }
                | Event::Preview { .. }
        );
        if !has_fuller_record {
            _ = self.append(Record::Event(event.clone()));
        }
    }

    fn on_question(&self, question: &Question, answer: Option<&Answer>) {
        let question = question.clone();
        _ = self.append(match answer.cloned() {
            None => Record::Asked(question),
            Some(answer) => Record::Answered { question, answer },
        });
    }
}
