//! `--attempts N`: several tries at once, each in a shadow of its own. The checks choose.

use std::cmp::Reverse;
use std::sync::Arc;
use std::{panic, thread};

use anyhow::{Context, Result};

use crate::agent::Run;
use crate::agent::cast::Cast;
use crate::agent::dialogue::Dialogue;
use crate::agent::job::Job;
use crate::agent::past::Recorder;
use crate::agent::role::Role;
use crate::agent::steps::Ending;
use crate::model::Model;
use crate::run::{Outcome, RunId};
use crate::shadow::Shadow;
use crate::verdict::Judgement;

struct Entrant {
    job: Job,
    dialogue: Dialogue,
}

/// Leaves the best attempt in `job` and `run`, and stores each other one as a run of its own.
pub fn race(run: &mut Run, job: &mut Job, cast: &Cast) -> Result<Ending> {
    let mut entrants = Vec::new();
    for model in cast.attempts.iter().cycle().take(run.config.settings.attempts.get().into()) {
        // The first takes over the run's own slot, which is warm.
        let shadow = match entrants.is_empty() {
            true => job.shadow.clone(),
            false => super::open_shadow(run)?,
        };
        entrants.push(Entrant::new(job, shadow, model, entrants.len() + 1));
    }
    let results: Vec<_> = thread::scope(|scope| {
        let run = &*run;
        let threads: Vec<_> =
            entrants.iter_mut().map(|it| scope.spawn(move || it.compete(run))).collect();
        threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it)))
            .collect()
    });

    let mut ranked: Vec<_> = entrants.into_iter().zip(results).collect();
    ranked.sort_by_cached_key(|(entrant, result)| {
        let rank = result.as_ref().ok().map(|(_, judgement)| judgement.verdict().rank());
        let proposal = entrant.job.view.proposal();
        (Reverse(rank), proposal.is_empty(), changed_bytes(&proposal.diff()))
    });
    let mut ranked = ranked.into_iter();
    let (winner, result) = ranked.next().context("there was no attempt")?;
    for (loser, result) in ranked {
        job.notes.push(match result {
            Ok((_, judgement)) => loser.store(run, judgement)?,
            Err(error) => {
                format!("An attempt by {} broke off: {error:#}", loser.dialogue.model.name())
            }
        });
    }
    run.dialogue = Some(winner.dialogue);
    job.adopt(winner.job);
    Ok(result?.0)
}

impl Entrant {
    fn new(parent: &Job, shadow: Arc<Shadow>, model: &Arc<dyn Model>, number: usize) -> Self {
        let shared = parent.shared.branch(&format!("attempt {number}"));
        let job = Job::new(shared, shadow, parent.view.clone());
        Self { job, dialogue: Dialogue::new(Role::Editor, model) }
    }

    fn compete(&mut self, run: &Run) -> Result<(Ending, Judgement)> {
        self.job.run_baseline(&run.brief.task)?;
        let ending = self.dialogue.go_on(&mut self.job, &run.brief)?;
        let judgement = match &ending {
            Ending::Done => self.job.judgement()?,
            Ending::Stopped(why) => super::end_early(&mut self.job, &run.brief.task, why)?,
        };
        Ok((ending, judgement))
    }

    /// Gives the note that tells the user where to find it.
    fn store(&self, run: &Run, judgement: Judgement) -> Result<String> {
        let (id, model, verdict) =
            (RunId::generate(), self.dialogue.model.name(), judgement.verdict());
        if run.shared.recorder.is_replay() {
            return Ok(format!("Another attempt, by {model}, ended {verdict}."));
        }
        let outcome = Outcome {
            run: id.clone(),
            answer: self.dialogue.last_words(),
            ..self.job.outcome(&judgement)
        };
        let (ids, cast, view) = ((&id, Some(run.id())), run.shared.cast.as_ref(), &self.job.view);
        let recorder = Recorder::begin(ids, &run.config, cast, &run.brief.task, view)?;
        recorder.checkpoint(&self.dialogue.progress(run.brief.text.clone()), view)?;
        recorder.finish(&outcome)?;
        Ok(format!("Another attempt, by {model}, ended {verdict}. It is run {id}."))
    }
}

/// The added and removed lines count, and their context does not.
fn changed_bytes(diff: &str) -> usize {
    diff.lines().filter(|line| line.starts_with(['+', '-'])).map(str::len).sum()
}
