//! `rein context`: shows what retrieval picks, and why.

use std::num::NonZeroU32;
use std::process::ExitCode;
use std::sync::Arc;

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use serde_json::{Map, json};

use super::invocation::Invocation;
use super::{report, task};
use crate::config::Ranking;
use crate::context::{self, Matching, Patience};
use crate::run::{Event, Reporter, Span, Watcher};
use crate::shadow::View;
use crate::text::count;

#[derive(Args)]
pub struct ContextFlags {
    /// The lines to find context for, most important first; a path alone means the whole file
    #[arg(value_name = "PATH:LINE", required_unless_present = "query", conflicts_with = "query")]
    #[arg(value_hint = ValueHint::FilePath)]
    places: Vec<String>,
    /// Search by words instead
    #[arg(long, value_name = "TEXT")]
    query: Option<String>,
    /// The maximum size of the snippets, in tokens
    #[arg(long, value_name = "TOKENS", default_value = "4000")]
    budget: NonZeroU32,
    /// How to rank a query's matches [default: both, if an embedding model is set]
    #[arg(long, value_enum, conflicts_with = "places")]
    ranking: Option<Ranking>,
}

pub fn show(call: &Invocation, flags: &ContextFlags) -> Result<ExitCode> {
    let view = View::new(&call.root, Default::default());
    let budget_tokens = flags.budget.get() as usize;
    let Matching { snippets, matches } = match &flags.query {
        Some(query) => matching(call, &view, query, flags)?,
        None => {
            let spans = flags.places.iter().map(|place| span(call, &view, place));
            let spans = spans.collect::<Result<Vec<_>>>()?;
            let reporter = Reporter::default().with(Arc::new(Progress));
            let snippets = context::around_in_all(&view, &reporter, &spans, budget_tokens)?;
            Matching { snippets, matches: Vec::new() }
        }
    };
    let rendered = context::render(&snippets);
    let tokens = context::estimate_tokens(&rendered);
    if call.common.json {
        let (snippets, index) = (serde_json::to_value(snippets)?, context::statistics(&call.root));
        report::json(
            &json!({ "snippets": snippets, "matches": matches, "tokens": tokens, "index": index }),
        );
    } else if snippets.is_empty() {
        let advice = if flags.query.is_some() { "try other words, or" } else { "try" };
        report::line(&format!(
            "Nothing to show within {budget_tokens} tokens; {advice} a larger --budget."
        ));
    } else {
        for line in rendered.lines() {
            let is_code =
                line.split_once('|').is_some_and(|(number, _)| number.parse::<usize>().is_ok());
            report::output(
                if is_code || line.is_empty() { Style::new() } else { report::BOLD },
                line,
            );
        }
        let picked = count(snippets.len(), "snippet");
        report::styled(report::DIM, &format!("{picked}, about {tokens} of {budget_tokens} tokens"));
    }
    Ok(ExitCode::SUCCESS)
}

fn span(call: &Invocation, view: &View, place: &str) -> Result<Span> {
    let (path, line) = task::locate(call, place)?;
    context::ensure_showable(view, &path).context("name a source file of the project")?;
    let mut span = Span::line(path, line.unwrap_or(1));
    span.end.line = line.unwrap_or(usize::MAX);
    Ok(span)
}

fn matching(call: &Invocation, view: &View, query: &str, flags: &ContextFlags) -> Result<Matching> {
    ensure!(!query.trim().is_empty(), "the query is empty; say what the code does, or name it");
    let ranking = flags.ranking.map(|it| ("context".to_owned(), json!({ "ranking": it })));
    let config = call.config(Map::from_iter(ranking))?;
    config.notices.iter().for_each(|notice| report::styled(report::WARNING, notice));
    ensure!(
        config.settings.context.embeddings.is_some()
            || flags.ranking.is_none_or(|it| it == Ranking::Keywords),
        "that ranking needs an embedding model; set `model` under [context.embeddings] in your settings"
    );
    let reporter = Reporter::default().with(Arc::new(Progress));
    context::matching(&config, &reporter, view, query, flags.budget.get() as usize, Patience::Wait)
}

struct Progress;

impl Watcher for Progress {
    fn on_event(&self, event: &Event) {
        if let Event::Status { text } | Event::Notice { text } = event {
            report::styled(report::DIM, text);
        }
    }
}
