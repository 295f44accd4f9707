//! What the user has asked for so far, as the records tell it.

use super::record::Record;
use crate::run::Task;

/// A shorter message, such as "yes, do that", says nothing of what the conversation is about.
const MIN_TITLE_WORDS: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub struct Requests {
    /// The task that the present proposal is for.
    pub task: Task,
    /// The user's other words about this proposal, oldest first.
    pub follow_ups: Vec<String>,
    /// One line on what the conversation is about now.
    pub title: String,
}

impl Requests {
    pub fn new(task: Task) -> Self {
        Self { title: task.to_string(), task, follow_ups: Vec::new() }
    }

    pub fn add(&mut self, record: &Record) {
        let Some(message) = record.message() else { return };
        let has_settled = record.fate().is_some();
        let Some(task) = message.task else {
            // What is added in the middle of a turn is a detail of it.
            if !matches!(record, Record::Interjected { .. }) {
                self.follow(&message.text, false);
            }
            return self.follow_ups.push(message.text);
        };
        self.follow(&task.to_string(), matches!(task, Task::Fix { .. }));
        match std::mem::replace(&mut self.task, task) {
            // What the user allowed for one proposal does not hold for the next.
            _ if has_settled => self.follow_ups.clear(),
            earlier => self.follow_ups.extend(earlier.instruction().map(str::to_owned)),
        }
    }

    fn follow(&mut self, words: &str, is_title: bool) {
        let line = words.trim().lines().next().unwrap_or_default();
        if is_title || line.split_whitespace().count() >= MIN_TITLE_WORDS {
            line.clone_into(&mut self.title);
        }
    }
}
