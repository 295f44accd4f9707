//! A run, from its task to its outcome.
//!
//! Invariant: nothing here judges an edit. A verdict is the verifier's, and this layer only ever
//! lowers one.

mod briefing;
mod budget;
mod compaction;
mod conversation;
mod instructions;
mod job;
mod refresh;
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
use crate::model::{self, Model};
use crate::run::{Buffers, Cancelled, Evidence, Outcome, Reporter, RunId, Task, Usage, Verdict};
use crate::shadow::View;
use budget::Budget;
use conversation::Conversation;

pub use refresh::{Refreshed, refresh};

const HOW_TO_NAME_A_MODEL: &str =
    "name one with `--model PROVIDER/NAME`, with REIN_MODEL, or with `model` in your settings";

/// Every method blocks, so a front end gives each run a thread. Between calls it holds no slot.
pub struct Run {
    id: RunId,
    config: Arc<Config>,
    task: Task,
    reporter: Reporter,
    journal: Arc<Journal>,
    model: Option<Arc<dyn Model>>,
    view: View,
    conversation: Option<Conversation>,
    /// The further instructions that the user has given.
    revisions: Vec<String>,
    answer: Option<String>,
    is_quick_fix: bool,
    /// Of the calls before this one.
    usage: Usage,
    budget: Arc<Budget>,
}

impl Run {
    /// Checks the settings and opens the journal. Quick.
    pub fn start(
        config: Arc<Config>,
        task: Task,
        buffers: Buffers,
        reporter: &Reporter,
    ) -> Result<Self> {
        let model = model::connect(&config)?.map(Arc::from);
        let can_do_without = matches!(task, Task::Fix { .. });
        ensure!(model.is_some() || can_do_without, "this needs a model; {HOW_TO_NAME_A_MODEL}");
        let id = RunId::generate();
        let journal = Arc::new(Journal::create(&id, &config.root, &task)?);
        let reporter = reporter.with(journal.clone());
        config.notices.iter().for_each(|notice| reporter.notice(notice));
        Ok(Self {
            view: View::new(&config.root, buffers),
            budget: Arc::new(Budget::new(&config.settings)),
            conversation: None,
            revisions: Vec::new(),
            answer: None,
            is_quick_fix: false,
            usage: Usage::default(),
            id,
            config,
            task,
            reporter,
            journal,
            model,
        })
    }

    pub fn id(&self) -> &RunId {
        &self.id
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
        self.usage += self.budget.usage();
        let mut outcome = Outcome {
            run: self.id.clone(),
            evidence,
            proposal: self.view.proposal(),
            answer: self.answer.clone(),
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
        self.budget = Arc::new(Budget::new(&self.config.settings));
        self.revisions.push(instruction.to_owned());
        // A journal that cannot be written is reported with the outcome.
        _ = self.journal.append(&Record::Revised { instruction: instruction.to_owned() });
        self.work()
    }
}
