//! `runs`, `show` and `replay`: the commands that read a journal and change nothing.

mod html;
mod list;
mod replay;
mod show;
mod story;

use anstyle::Style;
use anyhow::Result;
use serde_json::{Value, json};

use super::{Invocation, report};
use crate::agent::past;
use crate::journal::{self, StoredRun};
use crate::run::{RunId, Verdict};

pub use list::{ListFlags, list};
pub use replay::{ReplayFlags, replay};
pub use show::{ShowFlags, show};

/// A run, and whether it comes from an exported case.
fn open(call: &Invocation, name: &str) -> Result<(StoredRun, bool)> {
    let file = call.folder.join(name);
    let found = || journal::find(&call.root, name);
    match RunId::parse(name).map(|_| found()) {
        Some(found) if found.is_ok() || !file.is_file() => Ok((found?, false)),
        _ => Ok((journal::case::import(&file, &call.root)?, true)),
    }
}

#[derive(Clone, Copy)]
enum State {
    Running,
    /// Its process is gone, and left no outcome.
    Interrupted,
    Ended(Verdict),
}

impl State {
    fn of(stored: &StoredRun) -> Self {
        match stored.ending() {
            Some(outcome) => Self::Ended(outcome.evidence.verdict),
            None if journal::is_live(&stored.header.run) => Self::Running,
            None => Self::Interrupted,
        }
    }

    fn word(self) -> String {
        match self {
            Self::Running => "running".to_owned(),
            Self::Interrupted => "interrupted".to_owned(),
            Self::Ended(verdict) => verdict.to_string(),
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Running => report::BOLD,
            Self::Interrupted => report::WARNING,
            Self::Ended(verdict) => report::verdict_style(verdict),
        }
    }
}

fn started(stored: &StoredRun) -> String {
    let local = stored.header.started.to_zoned_datetime(jiff::tz::TimeZone::system());
    local.strftime("%Y-%m-%d %H:%M").to_string()
}

fn summary_as_json(stored: &StoredRun) -> Value {
    let (header, evidence) = (&stored.header, stored.ending().map(|it| &it.evidence));
    json!({
        "run": header.run,
        "started": header.started,
        "task": header.task.to_string(),
        "parent": header.parent,
        "state": State::of(stored).word(),
        "verdict": evidence.map(|it| it.verdict),
        "reason": evidence.map(|it| &it.reason),
        "applied": stored.applied().is_some(),
        "usage": past::usage_of(stored),
    })
}
