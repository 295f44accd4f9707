//! The scores, as tables and as JSON.

use anstyle::Style;
use serde_json::{Value, json};

use crate::agent::eval::{Exercise, Score, Totals};
use crate::config::Config;
use crate::front::cli::report::{self, BOLD};

pub struct ModelScores {
    pub name: String,
    pub config: Config,
    /// One for each task: its score, or why it has none.
    pub results: Vec<Result<Score, String>>,
}

pub fn ending(score: &Score) -> &'static str {
    match score.solved {
        true => "solved",
        false if score.is_falsely_verified() => "falsely verified",
        false => "unsolved",
    }
}

pub fn print(exercises: &[Exercise], models: &[ModelScores]) {
    let names = models.iter().map(|it| it.name.as_str());
    let rows = exercises.iter().enumerate().map(|(index, exercise)| {
        let endings = models.iter().map(|it| it.results[index].as_ref().map_or("no score", ending));
        [exercise.name.as_str()].into_iter().chain(endings).map(str::to_owned).collect()
    });
    print_table(["task"].into_iter().chain(names), rows);
    report::output(Style::new(), "");

    let headings = [
        "model",
        "solved",
        "falsely verified",
        "no score",
        "steps",
        "tokens in",
        "tokens out",
        "cost",
        "time",
    ];
    let rows = models.iter().map(|model| {
        let Totals { scored, solved, falsely_verified, usage, seconds } = totals(model);
        vec![
            model.name.clone(),
            format!("{solved} of {scored}"),
            falsely_verified.to_string(),
            (exercises.len() - scored).to_string(),
            usage.requests.to_string(),
            usage.input_tokens.to_string(),
            usage.output_tokens.to_string(),
            usage.cost.map_or("-".to_owned(), |cost| format!("{cost:.4}")),
            format!("{seconds:.1} s"),
        ]
    });
    print_table(headings.into_iter(), rows);
}

pub fn as_json(exercises: &[Exercise], models: &[ModelScores]) -> Value {
    let task = |(exercise, result): (&Exercise, &Result<Score, String>)| {
        let (score, error) = (result.as_ref().ok(), result.as_ref().err());
        json!({ "task": exercise.name, "score": score, "error": error })
    };
    let model = |model: &ModelScores| {
        let totals = totals(model);
        json!({
            "model": model.name,
            "scored": totals.scored,
            "solved": totals.solved,
            "falsely_verified": totals.falsely_verified,
            "steps": totals.usage.requests,
            "usage": totals.usage,
            "seconds": totals.seconds,
            "tasks": exercises.iter().zip(&model.results).map(task).collect::<Vec<_>>(),
        })
    };
    json!({ "models": models.iter().map(model).collect::<Vec<_>>() })
}

fn totals(model: &ModelScores) -> Totals {
    Totals::of(model.results.iter().flatten())
}

fn print_table<'a>(
    headings: impl Iterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
) {
    let rows: Vec<Vec<String>> =
        [headings.map(str::to_owned).collect()].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for (index, row) in rows.iter().enumerate() {
        let cells = row.iter().enumerate().map(|(column, it)| format!("{it:0$}", width(column)));
        let line = cells.collect::<Vec<_>>().join("  ");
        report::output(if index == 0 { BOLD } else { Style::new() }, line.trim_end());
    }
}
