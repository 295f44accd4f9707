//! `--attempts N`: several tries at once, each in a shadow of its own. The checks choose.

use std::cmp::Reverse;
use std::sync::Arc;
use std::{panic, thread};

use anyhow::{Context, Result};

use crate::agent::client::Ending;
use crate::agent::recording::recorder::Recorder;
use crate::agent::recording::setup::Setup;
use crate::agent::role::Role;
use crate::agent::run::Run;
use crate::agent::{agent_loop, checking};
use crate::journal::{Header, Record};
use crate::run::{Outcome, RunId};
use crate::shadow::Shadow;
use crate::sort::Sort;
use crate::verdict::Judgement;

/// Continues `run` with the best attempt, and stores each other one as a run of its own.
pub fn run_attempts(run: &mut Run) -> Result<Ending> {
    let mut attempts = Vec::new();
    let models = run.models()?.attempts.iter().cycle();
    for (number, model) in (1..=run.config.settings.attempts.get()).zip(models) {
        let mut attempt = run.fork(Role::Editor, Some(model));
        attempt.recorder.branch(&format!("attempt {number}"));
        // The first keeps the run's own slot, which is warm.
        if number > 1 {
            let shadow = Shadow::open(run.config.clone(), run.reporter.clone())?;
            attempt.shadow = Arc::new(shadow.knowing(run.shadow.secrets()));
        }
        attempts.push(attempt);
    }
    let results: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = attempts.iter_mut().map(|it| scope.spawn(|| work(it))).collect();
        let results = threads.into_iter().map(|it| it.join());
        results.map(|it| it.unwrap_or_else(|it| panic::resume_unwind(it))).collect()
    });

    let mut ranked: Vec<_> = attempts.into_iter().zip(results).collect();
    ranked.stable_sort_by_key(|(attempt, result)| {
        let rank = result
            .as_ref()
            .ok()
            .map(|(_, it)| (it.verdict().rank(), Reverse(it.evidence().concerns.len())));
        let proposal = attempt.view.proposal();
        (Reverse(rank), proposal.is_empty(), changed_bytes(&proposal.diff()))
    });
    let mut ranked = ranked.into_iter();
    let (best, result) = ranked.next().context("there was no attempt")?;
    for (other, result) in ranked {
        run.checks.notes.push(match result {
            Ok((_, judgement)) => store(other, &judgement)?,
            Err(error) => {
                format!("An attempt by {} stopped with an error: {error:#}", other.model()?.name())
            }
        });
    }
    (run.model, run.mode, run.conversation) = (best.model, best.mode, best.conversation);
    (run.view, run.checks.hook_refusal) = (best.view, best.checks.hook_refusal);
    run.checks.notes.extend(best.checks.notes);
    run.checks.checked.extend(best.checks.checked);
    run.checks.accepted_by_hooks.extend(best.checks.accepted_by_hooks);
    Ok(result?.0)
}

fn work(attempt: &mut Run) -> Result<(Ending, Judgement)> {
    checking::run_baseline(attempt)?;
    let ending = agent_loop::run_model(attempt)?;
    let judgement = checking::conclude(attempt, &ending)?;
    Ok((ending, judgement))
}

/// Gives the note that tells the user where to find the attempt.
fn store(mut attempt: Run, judgement: &Judgement) -> Result<String> {
    let (model, verdict) = (attempt.model()?, judgement.verdict());
    let note = format!("Another attempt, by {}, ended {verdict}.", model.name());
    if attempt.recorder.is_replay() {
        return Ok(note);
    }
    let id = RunId::generate();
    let outcome = Outcome { run: id.clone(), ..attempt.outcome(judgement) };
    let setup = Setup::describe(&attempt.config, attempt.models.as_ref())?;
    let header = Header::new(&id, &attempt.config.root, attempt.task(), setup);
    let header = Header { parent: Some(attempt.id().clone()), ..header };
    attempt.recorder = Recorder::create(header, &attempt.config, attempt.shadow.secrets())?;
    attempt.save_checkpoint()?;
    attempt.recorder.append(Record::Finished(Box::new(outcome)))?;
    Ok(format!("{note} It is run {id}."))
}

/// The added and removed lines count, and their context does not.
fn changed_bytes(diff: &str) -> usize {
    diff.lines().filter(|line| line.starts_with(['+', '-'])).map(str::len).sum()
}
