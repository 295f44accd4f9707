//! Scores a model on tasks whose tests it cannot see.
//!
//! Invariant: a run gets a copy of a task's project and nothing else, and only a run that came to a
//! verdict gets a score.

mod grade;
mod score;
mod suite;

use anyhow::{Context, Result, anyhow};
use serde_json::{Map, Value};

use super::models::{Models, needs_a_model};
use super::run::Run;
use crate::config::{Config, Overrides, RoleSettings, WebSettings, folders};
use crate::run::{Buffers, Reporter, RunId};
use grade::Grader;
use suite::Part;

pub use score::{Score, Totals};
pub use suite::{Exercise, load};

/// The user's settings under `flags`, without other models and without ways out of the sandbox.
pub fn config(flags: Map<String, Value>) -> Result<Config> {
    let overrides = Overrides { flags, ..Overrides::default() };
    let mut config = Config::load(&folders::cache("eval")?, &overrides)?;
    let settings = &mut config.settings;
    (settings.roles, settings.web) = (RoleSettings::default(), WebSettings::default());
    settings.mcp.clear();
    settings.sandbox.network = false;
    Ok(config)
}

/// Checks the model's settings, and contacts nothing.
pub fn model_name(config: &Config) -> Result<String> {
    let models = Models::new(config)?.with_context(needs_a_model)?;
    Ok(models.editor.name().to_owned())
}

/// The score that an earlier call of [`score`] gave.
pub fn recall(exercise: &Exercise, config: &Config) -> Result<Option<Score>> {
    Ok(Score::load(&Score::path(exercise, config)?))
}

pub fn forget(exercise: &Exercise, config: &Config) -> Result<()> {
    let path = Score::path(exercise, config)?;
    if path.exists() {
        std::fs::remove_file(path)?;
    }
    Ok(())
}

/// Runs the task and then its hidden tests. An outage is an error, and leaves no score.
pub fn score(exercise: &Exercise, config: &Config, reporter: &Reporter) -> Result<Score> {
    let (grader, project) =
        (Grader { exercise, config, reporter }, exercise.copy(&[Part::Project])?);
    grader.ensure_hidden(&project)?;
    let (id, task) = (RunId::generate(), exercise.task.clone());
    let mut outcome = Run::start(
        &id,
        grader.config_in(&project),
        task,
        Default::default(),
        Buffers::new(),
        reporter,
    )?
    .work();
    reporter.ensure_running()?;
    if let Some(error) = outcome.error.take() {
        return Err(anyhow!(error));
    }
    reporter.status("Running the hidden tests");
    let solved = grader.is_solved_by(&outcome.proposal)?;
    let score = Score::new(outcome, solved);
    score.save(&Score::path(exercise, config)?)?;
    Ok(score)
}

/// What is wrong with the task itself. No model is asked.
pub fn faults(
    exercise: &Exercise,
    config: &Config,
    reporter: &Reporter,
) -> Result<Vec<&'static str>> {
    Grader { exercise, config, reporter }.faults()
}
