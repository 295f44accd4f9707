//! `rein eval`: takes each model through a suite, and reports.

mod progress;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use serde_json::{Map, Value, json};

use super::invocation::Invocation;
use super::options::RequestFlags;
use super::report::{self, BAD, EXIT_BAD_SET_UP, EXIT_CANCELLED, EXIT_NOT_VERIFIED, GOOD, WARNING};
use super::terminal::cancel_on_interrupt;
use crate::agent::eval::{self, Exercise};
use crate::config::AGENT_PREFIX;
use crate::run::Reporter;
use crate::text::count;
use progress::Progress;
use table::ModelScores;

/// One error may be the task's. This many in a row are the model's, or the machine's.
const MAX_ERRORS_IN_A_ROW: usize = 3;

#[derive(Args)]
pub struct EvalFlags {
    /// A folder with one folder for each task
    suite: PathBuf,
    /// A model to score; repeat it for several [env: REIN_MODEL]
    #[arg(long = "model", value_name = "PROVIDER/NAME")]
    models: Vec<String>,
    /// A coding agent to score; repeat it for several
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<String>,
    /// Drop the stored scores, and run every task again
    #[arg(long)]
    fresh: bool,
    /// Without a model, check that each task fails as given and passes with its solution
    #[arg(long, conflicts_with_all = ["models", "agents", "fresh"])]
    validate: bool,
    /// Skip the quick fixes, and ask the model at once
    #[arg(long)]
    no_quick_fix: bool,
    #[command(flatten)]
    request: RequestFlags,
}

pub fn run(call: &Invocation, flags: &EvalFlags) -> Result<ExitCode> {
    let exercises = eval::load(&call.folder.join(&flags.suite))?;
    let progress = Arc::new(Progress::new());
    let reporter = Reporter::default().with(progress.clone());
    cancel_on_interrupt(reporter.clone())?;
    if flags.validate {
        return validate(call, &exercises, &progress, &reporter);
    }
    let mut models = models(flags, &exercises)?;
    let results = || models.iter().flat_map(|it| &it.results);
    let (total, stored) = (results().count(), results().flatten().count());
    if stored > 0 {
        report::line(&format!("{stored} of {total} scores are stored; `--fresh` runs them again."));
    }
    progress.expect(total, stored);
    for model in &mut models {
        model.take(&exercises, &progress, &reporter);
    }
    progress.clear();
    match call.common.json {
        true => report::json(&table::as_json(&exercises, &models)),
        false => table::print(&exercises, &models),
    }
    let left = models.iter().flat_map(|it| &it.results).filter(|it| it.is_err()).count();
    if left == 0 {
        return Ok(ExitCode::SUCCESS);
    }
    let advice = format!(
        "No score yet for {}. Run the same command again to continue.",
        count(left, "task")
    );
    report::styled(WARNING, &advice);
    Ok(if reporter.ensure_running().is_ok() { EXIT_BAD_SET_UP } else { EXIT_CANCELLED }.into())
}

/// Every model's settings are checked before the first task runs.
fn models(flags: &EvalFlags, exercises: &[Exercise]) -> Result<Vec<ModelScores>> {
    let mut settings: Map<String, Value> = serde_json::from_value(json!(flags.request))?;
    settings.insert("quick_fix".into(), flags.no_quick_fix.then_some(false).into());
    let agents = flags.agents.iter().map(|name| format!("{AGENT_PREFIX}{name}"));
    let named = Vec::from_iter(flags.models.iter().cloned().chain(agents));
    let from_settings = named.is_empty().then_some(Value::Null);
    let mut models: Vec<ModelScores> = Vec::new();
    for model in named.iter().map(|it| json!(it)).chain(from_settings) {
        settings.insert("model".into(), model);
        let config = eval::config(settings.clone())?;
        let name = eval::model_name(&config)?;
        if models.iter().all(|it| it.name != name) {
            models.push(ModelScores { name, config, results: Vec::new() });
        }
    }
    for ModelScores { config, results, .. } in &mut models {
        for exercise in exercises {
            if flags.fresh {
                eval::forget(exercise, config)?;
            }
            results.push(eval::recall(exercise, config)?.ok_or_else(|| "not run".to_owned()));
        }
    }
    Ok(models)
}

impl ModelScores {
    /// Runs the tasks that have no score yet.
    fn take(&mut self, exercises: &[Exercise], progress: &Progress, reporter: &Reporter) {
        let mut errors = 0;
        for (exercise, result) in exercises.iter().zip(&mut self.results).filter(|it| it.1.is_err())
        {
            if errors == MAX_ERRORS_IN_A_ROW || reporter.ensure_running().is_err() {
                return;
            }
            progress.begin(format!("{}, {}", self.name, exercise.name));
            *result = eval::score(exercise, &self.config, reporter).map_err(|it| format!("{it:#}"));
            errors = if result.is_ok() { 0 } else { errors + 1 };
            match result {
                Ok(score) if score.solved => progress.end(GOOD, table::ending(score)),
                Ok(score) => progress.end(BAD, table::ending(score)),
                Err(error) => progress.end(WARNING, &format!("no score: {error}")),
            }
        }
    }
}

fn validate(
    call: &Invocation,
    exercises: &[Exercise],
    progress: &Progress,
    reporter: &Reporter,
) -> Result<ExitCode> {
    let config = eval::config(Map::new())?;
    let (mut tasks, mut is_sound) = (Vec::new(), true);
    progress.expect(exercises.len(), 0);
    for exercise in exercises {
        progress.begin(exercise.name.clone());
        let faults = eval::faults(exercise, &config, reporter).inspect_err(|_| progress.clear())?;
        match faults.is_empty() {
            true => progress.end(GOOD, "sound"),
            false => progress.end(BAD, &faults.join("; ")),
        }
        is_sound &= faults.is_empty();
        tasks.push(json!({ "task": exercise.name, "faults": faults }));
    }
    progress.clear();
    if call.common.json {
        report::json(&json!({ "tasks": tasks }));
    }
    Ok(if is_sound { ExitCode::SUCCESS } else { EXIT_NOT_VERIFIED.into() })
}
