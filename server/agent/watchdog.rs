//! Notices a model that is getting nowhere: it warns once or twice, and then stops the run.

use std::collections::HashMap;

use crate::config::Settings;
use crate::model::{ToolCall, ToolResult};
use crate::shadow::View;

const WARN_AT_REPEAT: u32 = 3;
const STOP_AT_REPEAT: u32 = 5;
const STOP_AT_LOST_REPLY: u32 = 3;
const STOP_AT_IDLE_FINISH: u32 = 3;

pub enum Alert {
    /// For the model.
    Warn(String),
    /// For the user.
    Stop(String),
    /// The model has finished on one text too often.
    Idle,
}

pub struct Watchdog {
    max_tool_failures: u32,
    failures_in_a_row: HashMap<String, u32>,
    lost_in_a_row: u32,
    state: blake3::Hash,
    visits: HashMap<blake3::Hash, u32>,
    calls: HashMap<(blake3::Hash, String, String), u32>,
    finishes: HashMap<blake3::Hash, u32>,
}

impl Watchdog {
    pub fn new(settings: &Settings, view: &View) -> Self {
        Self {
            max_tool_failures: settings.max_tool_failures.get(),
            failures_in_a_row: HashMap::new(),
            lost_in_a_row: 0,
            state: view.fingerprint(),
            visits: HashMap::from([(view.fingerprint(), 1)]),
            calls: HashMap::new(),
            finishes: HashMap::new(),
        }
    }

    pub fn after_calls(
        &mut self,
        view: &View,
        calls: &[ToolCall],
        results: &[ToolResult],
    ) -> Option<Alert> {
        self.lost_in_a_row = 0;
        let alerts = [self.cycle(view), self.repeat(calls), self.breaker(results)];
        alerts.into_iter().flatten().max_by_key(|alert| matches!(alert, Alert::Stop(_)))
    }

    /// Nothing in the reply could be used. `why` says what such replies did.
    pub fn after_lost_reply(&mut self, why: &str) -> Option<Alert> {
        self.lost_in_a_row += 1;
        (self.lost_in_a_row >= STOP_AT_LOST_REPLY).then(|| {
            Alert::Stop(format!("stopped because {STOP_AT_LOST_REPLY} replies in a row {why}"))
        })
    }

    /// The model said that it was done, and was told otherwise.
    pub fn after_objection(&mut self, view: &View) -> Option<Alert> {
        self.lost_in_a_row = 0;
        match tally(&mut self.finishes, view.fingerprint()) {
            1 => None,
            STOP_AT_IDLE_FINISH.. => Some(Alert::Idle),
            _ => Some(Alert::Warn(
                "Nothing has changed since you last finished. Change something, or the run stops."
                    .into(),
            )),
        }
    }

    pub fn has_finished_on(&self, view: &View) -> bool {
        self.finishes.contains_key(&view.fingerprint())
    }

    fn breaker(&mut self, results: &[ToolResult]) -> Option<Alert> {
        // One reply counts once for each tool, since the model had no chance to learn within it.
        let mut failed: HashMap<&str, bool> = HashMap::new();
        for result in results {
            *failed.entry(&result.name).or_insert(true) &= result.is_error;
        }
        let mut alert = None;
        for (name, has_failed) in failed {
            if !has_failed {
                self.failures_in_a_row.remove(name);
            } else if tally(&mut self.failures_in_a_row, name.to_owned()) >= self.max_tool_failures
            {
                let times = self.max_tool_failures;
                let why = format!(
                    "stopped because {name} failed {times} times in a row (`max_tool_failures`)"
                );
                alert = Some(Alert::Stop(why));
            }
        }
        alert
    }

    /// A call is a repeat only on the same files: to run the tests after each edit is none.
    fn repeat(&mut self, calls: &[ToolCall]) -> Option<Alert> {
        let distinct: std::collections::BTreeSet<_> =
            calls.iter().map(|it| (&it.name, &it.arguments)).collect();
        let counted = distinct.into_iter().map(|(name, arguments)| {
            (tally(&mut self.calls, (self.state, name.clone(), arguments.clone())), name)
        });
        match counted.max()? {
            (times @ STOP_AT_REPEAT.., name) => Some(Alert::Stop(format!(
                "stopped because the model repeated the same {name} call {times} times"
            ))),
            (times @ WARN_AT_REPEAT.., name) => Some(Alert::Warn(format!(
                "Warning: you have repeated this {name} call {times} times on the same files. Do something else, or the run stops."
            ))),
            _ => None,
        }
    }

    fn cycle(&mut self, view: &View) -> Option<Alert> {
        let previous = std::mem::replace(&mut self.state, view.fingerprint());
        if previous == self.state {
            return None;
        }
        // To take an edit back once is ordinary work.
        match tally(&mut self.visits, self.state) {
            ..=2 => None,
            3 => Some(Alert::Warn(
                "Warning: your edits are going in a cycle; the files have been like this twice before. Try another approach, or the run stops.".into(),
            )),
            _ => Some(Alert::Stop("stopped because the model kept undoing and redoing its edits".into())),
        }
    }

    /// After a compaction the model has to read again what it had read before.
    pub fn forget_calls(&mut self) {
        self.calls.values_mut().for_each(|times| *times = times.saturating_sub(1));
    }
}

fn tally<Key: std::hash::Hash + Eq>(counts: &mut HashMap<Key, u32>, key: Key) -> u32 {
    *counts.entry(key).and_modify(|count| *count += 1).or_insert(1)
}
