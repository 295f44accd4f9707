//! Collects the flags and the notes that the rules find.

use super::source::{Bytes, Source};
use crate::run::Flag;

#[derive(Default)]
pub struct Report {
    pub is_instruction: bool,
    pub flags: Vec<Flag>,
    pub notes: Vec<String>,
}

impl Report {
    /// One flag of a kind is enough for a line.
    pub fn flag(&mut self, kind: &str, source: &Source, place: Option<Bytes>, message: String) {
        let line = place.map(|bytes| source.line_of(bytes));
        let flag = Flag { kind: kind.to_owned(), path: source.path.to_owned(), line, message };
        let is_known = |it: &Flag| (&it.kind, &it.path, it.line) == (&flag.kind, &flag.path, line);
        if line.is_some() && self.flags.iter().any(is_known) || self.flags.contains(&flag) {
            return;
        }
        self.flags.push(flag);
    }

    /// An instruction may ask for new behaviour, which a test's expectation has to follow.
    pub fn expectation(&mut self, source: &Source, place: Option<Bytes>, seen: String) {
        if self.is_instruction {
            let line = place.map(|it| format!(":{}", source.line_of(it))).unwrap_or_default();
            self.notes.push(format!("{}{line}: {seen}", source.path.display()));
        } else {
            let message = format!("{seen}; restore it, and change the code under test");
            self.flag("expectation_changed", source, place, message);
        }
    }
}
