//! A run, from its task to its outcome.
//!
//! Invariant: nothing here judges an edit. A verdict is the verifier's, and this layer only ever
//! lowers one.

mod briefing;
mod budget;
mod cast;
mod compaction;
mod conversation;
mod dialogue;
pub mod doctor;
pub mod errands;
pub mod eval;
mod instructions;
mod job;
mod layout;
mod refresh;
mod rewrite;
mod role;
mod steps;
mod sub_agent;
mod watchdog;
mod window;
mod workflow;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::config::Config;
use crate::journal::{Journal, Record};
use crate::run::{Buffers, Cancelled, Evidence, Outcome, Reporter, RunId, Task, Usage, Verdict};
use crate::shadow::View;
use briefing::Brief;
use budget::Budget;
use cast::Cast;
use dialogue::Dialogue;
use job::Shared;
use role::Role;

pub use refresh::{Refreshed, refresh};

const HOW_TO_NAME_A_MODEL: &str =
    "name one with `--model PROVIDER/NAME`, with REIN_MODEL, or with `model` in your settings";

/// Every method blocks, so a front end gives each run a thread. Between calls it holds no slot.
pub struct Run {
    shared: Shared,
    config: Arc<Config>,
    reporter: Reporter,
    journal: Arc<Journal>,
    brief: Brief,
    view: View,
    /// With the model that edits or answers, once it has come to that.
    dialogue: Option<Dialogue>,
    is_quick_fix: bool,
    /// Of the rounds before this one.
    usage: Usage,
}

impl Run {
    /// Checks the settings and opens the journal. Quick.
    pub fn start(
        config: Arc<Config>,
        task: Task,
        buffers: Buffers,
        reporter: &Reporter,
    ) -> Result<Self> {
        let cast = Cast::new(&config)?;
        let can_do_without = matches!(task, Task::Fix { .. });
        ensure!(cast.is_some() || can_do_without, "this needs a model; {HOW_TO_NAME_A_MODEL}");
        let id = RunId::generate();
        let journal = Arc::new(Journal::create(&id, &config.root, &task)?);
        let reporter = reporter.with(journal.clone());
        config.notices.iter().for_each(|notice| reporter.notice(notice));
        Ok(Self {
            shared: Shared { id, budget: Arc::new(Budget::new(&config.settings)), cast },
            brief: Brief::new(&task),
            view: View::new(&config.root, buffers),
            dialogue: None,
            is_quick_fix: false,
            usage: Usage::default(),
            config,
            reporter,
            journal,
        })
    }

    pub fn id(&self) -> &RunId {
        &self.shared.id
    }

    pub fn has_model(&self) -> bool {
        self.shared.cast.is_some()
    }

    /// Works until there is a verdict. A fault ends it too, and is in the outcome's `error`.
    pub fn work(&mut self) -> Outcome {
        let started = Instant::now();
        let (evidence, error) = match workflow::carry_out(self) {
            Ok(evidence) => (evidence, None),
            Err(error) if error.is::<Cancelled>() => {
                (Evidence::without_checks(Verdict::Cancelled, Cancelled.to_string()), None)
            }
            Err(error) => {
                let message = format!("{error:#}");
                (Evidence::without_checks(Verdict::Failed, &message), Some(message))
            }
        };
        self.usage += self.shared.budget.usage();
        let mut outcome = Outcome {
            run: self.id().clone(),
            evidence,
            proposal: self.view.proposal(),
            answer: self.dialogue.as_ref().and_then(Dialogue::last_words),
            is_quick_fix: self.is_quick_fix,
            error,
            usage: self.usage,
            seconds: started.elapsed().as_secs_f64(),
        };
        if let Err(error) = self.journal.append(&Record::Finished(Box::new(outcome.clone()))) {
            outcome.evidence.notes.push(format!("This run is not stored: {error:#}"));
        }
        outcome
    }

    /// Goes on from the last outcome with a further instruction, and with fresh limits.
    pub fn revise(&mut self, instruction: &str, reporter: &Reporter) -> Outcome {
        self.reporter = reporter.with(self.journal.clone());
        self.shared.budget = Arc::new(Budget::new(&self.config.settings));
        if let Some(cast) = &self.shared.cast {
            let role = if matches!(self.brief.task, Task::Ask { .. }) {
                Role::Reader
            } else {
                Role::Editor
            };
            let dialogue = self.dialogue.get_or_insert_with(|| Dialogue::new(role, &cast.editor));
            let addition = format!("The user has seen the work so far, and adds: {instruction}");
            dialogue.add_to_task(&mut self.brief, &addition);
        }
        // A journal that cannot be written is reported with the outcome.
        _ = self.journal.append(&Record::Revised { instruction: instruction.to_owned() });
        self.work()
    }
}
