//! The scores, as tables and as JSON.

use anstyle::Style;
use serde_json::{Value, json};

use super::Contestant;
use crate::agent::eval::{Exercise, Score, Totals};
use crate::front::cli::report::{self, BOLD};

pub fn ending(score: &Score) -> &'static str {
    match score.solved {
        true => "solved",
        false if score.is_falsely_verified() => "falsely verified",
        false => "unsolved",
    }
}

pub fn print(exercises: &[Exercise], contestants: &[Contestant]) {
    let names = contestants.iter().map(|it| it.name.as_str());
    let rows = exercises.iter().enumerate().map(|(index, exercise)| {
        let endings =
            contestants.iter().map(|it| it.results[index].as_ref().map_or("no score", ending));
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
    let rows = contestants.iter().map(|contestant| {
        let Totals { scored, solved, falsely_verified, usage, seconds } = totals(contestant);
        vec![
            contestant.name.clone(),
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

pub fn as_json(exercises: &[Exercise], contestants: &[Contestant]) -> Value {
    let task = |(exercise, result): (&Exercise, &Result<Score, String>)| {
        let (score, error) = (result.as_ref().ok(), result.as_ref().err());
        json!({ "task": exercise.name, "score": score, "error": error })
    };
    let model = |contestant: &Contestant| {
        let totals = totals(contestant);
        json!({
            "model": contestant.name,
            "scored": totals.scored,
            "solved": totals.solved,
            "falsely_verified": totals.falsely_verified,
            "steps": totals.usage.requests,
            "usage": totals.usage,
            "seconds": totals.seconds,
            "tasks": exercises.iter().zip(&contestant.results).map(task).collect::<Vec<_>>(),
        })
    };
    json!({ "models": contestants.iter().map(model).collect::<Vec<_>>() })
}

fn totals(contestant: &Contestant) -> Totals {
    Totals::of(contestant.results.iter().flatten())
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
