//! A fix that is worked out before the user asks for it, and becomes a run when they do.
//!
//! Invariant: until then nothing of it is stored, and it is only ever used for the files and the
//! settings that it was checked with.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::budget::Budget;
use super::recording::history::History;
use super::recording::playback::Playback;
use super::recording::recorder::Recorder;
use super::run::Run;
use super::turn::{self, Inputs};
use super::workflow;
use crate::config::{Config, Prepare};
use crate::journal::{Header, Journal};
use crate::run::{Buffers, Evidence, Reporter, RunId, Task, Verdict};
use crate::shadow::has_changed_since;
use crate::text::count;
use crate::verdict::Judgement;

pub struct Prepared {
    run: Run,
    judgement: Judgement,
}

impl Prepared {
    /// Works on `task` to its end. Only a verified fix is kept.
    pub fn work_out(
        config: Arc<Config>,
        task: &Task,
        buffers: Buffers,
        reporter: &Reporter,
    ) -> Result<Option<Self>> {
        let mut inputs = Inputs::load(config, buffers)?;
        inputs.models.take_if(|_| inputs.config.settings.prepare != Prepare::Model);
        let header = Header::new(&RunId::generate(), &inputs.config.root, task, inputs.setup()?);
        let journal = Some(Journal::in_memory());
        let recorder = Recorder::new(header, journal, History::default(), Playback::default());
        let mut run = turn::begin(inputs, recorder, None, reporter)?;
        let judgement = workflow::run(&mut run)?;
        run.shadow.release();
        Ok((judgement.verdict() == Verdict::Verified).then_some(Self { run, judgement }))
    }

    /// What it does, in a few words.
    pub fn summary(&self) -> String {
        let quick_fix = self.run.checks.quick_fix.as_ref().filter(|_| self.run.is_quick_fix());
        match quick_fix.and_then(|it| it.titles.split_first()) {
            Some((only, [])) => only.clone(),
            Some((first, rest)) => format!("{first}, and {}", count(rest.len(), "more change")),
            None => match &self.run.view.proposal().changes[..] {
                [only] => format!("the model's fix in {}", only.path.display()),
                all => format!("the model's fix in {}", count(all.len(), "file")),
            },
        }
    }

    pub fn evidence(&self) -> Evidence {
        self.judgement.evidence()
    }

    /// Whether the files on the disk are as its checks saw them.
    pub fn fits_disk(&self) -> bool {
        !has_changed_since(&self.run.config.root, self.began())
    }

    pub fn fits_buffers(&self, buffers: &Buffers) -> bool {
        let buffers = buffers.iter().map(|(path, text)| (path.clone(), Some(text.clone())));
        self.run.view.without_edits().unsaved() == buffers.collect()
    }

    /// Opens its journal. [`Run::work`] must follow, and ends at once.
    pub fn into_run(self, config: Arc<Config>, reporter: &Reporter) -> Result<Run> {
        let Self { run, judgement } = self;
        let recorder = run.recorder.store(&config, run.shadow.secrets())?;
        let (reporter, budget) = (recorder.listening_to(reporter), Budget::new(&config.settings));
        let run = Run {
            recorder,
            reporter,
            budget: budget.into(),
            config,
            ready: Some(judgement),
            ..run
        };
        turn::report_notices(&run, &[]);
        Ok(run)
    }

    fn began(&self) -> Timestamp {
        self.run.recorder.header().started
    }
}
