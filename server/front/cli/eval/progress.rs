//! A line on stderr for each finished task and, in a terminal, what the present one is doing.

use std::time::Duration;

use anstyle::Style;
use indicatif::{ProgressBar, ProgressStyle};

use crate::front::cli::report::{self, WARNING};
use crate::run::{Answer, Event, Question, Reporter, Watcher};
use crate::text::printable;

pub struct Progress {
    bar: ProgressBar,
}

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{spinner:.cyan} {pos}/{len} {prefix} {wide_msg:.dim}");
        Self {
            bar: ProgressBar::new(0).with_style(style.unwrap_or(ProgressStyle::default_spinner())),
        }
    }

    pub fn expect(&self, total: usize, done: usize) {
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
        self.bar.enable_steady_tick(Duration::from_millis(100));
    }

    pub fn begin(&self, title: String) {
        self.bar.set_prefix(printable(&title));
        self.bar.set_message("");
    }

    pub fn end(&self, style: Style, result: &str) {
        self.bar.inc(1);
        let (done, total) = (self.bar.position(), self.bar.length().unwrap_or_default());
        let line = format!("[{done}/{total}] {}: {result}", self.bar.prefix());
        self.bar.suspend(|| report::styled(style, &line));
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Watcher for Progress {
    fn on_event(&self, event: &Event) {
        match (event, event.headline()) {
            (Event::Retrying { .. }, Some(text)) => {
                self.bar.suspend(|| report::styled(WARNING, &text))
            }
            (_, Some(text)) => self.bar.set_message(printable(&text)),
            (_, None) => {}
        }
    }

    /// Every model gets the same answers: its plan is approved, and nothing else.
    fn ask(&self, _reporter: &Reporter, question: &Question) -> Option<Answer> {
        matches!(question, Question::Plan { .. }).then_some(Answer::Yes)
    }
}
