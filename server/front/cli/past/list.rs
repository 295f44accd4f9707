//! `rein runs`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::summary::Summary;
use crate::front::cli::invocation::Invocation;
use crate::front::cli::report;
use crate::journal;

const MAX_TITLE_LETTERS: usize = 60;

#[derive(Args)]
pub struct ListFlags {
    /// The maximum number of runs to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn list(call: &Invocation, flags: &ListFlags) -> Result<ExitCode> {
    let mut runs = journal::recent(std::slice::from_ref(&call.root), flags.limit.saturating_add(1));
    if runs.is_empty() {
        report::line(&format!("No runs yet in {}.", call.root.display()));
    }
    let has_more = runs.len() > flags.limit;
    runs.truncate(flags.limit);
    if call.common.json {
        report::json(
            &json!({ "runs": Vec::from_iter(runs.iter().map(|it| Summary::new(it).as_json())) }),
        );
        return Ok(ExitCode::SUCCESS);
    }
    for stored in &runs {
        let (header, summary) = (&stored.header, Summary::new(stored));
        let mut title = summary.status.title.clone();
        if let Some((end, _)) = title.char_indices().nth(MAX_TITLE_LETTERS) {
            title.replace_range(end.., "…");
        }
        let decision = summary.decision().map(|it| format!(" ({it})")).unwrap_or_default();
        let attempt =
            if header.parent.is_some() { " (an attempt that was not chosen)" } else { "" };
        let (run, started, word) = (&header.run, summary.started(), summary.label());
        report::output(
            summary.style(),
            &format!("{run}  {started}  {word:<11}  {title}{attempt}{decision}"),
        );
    }
    if has_more {
        report::styled(report::DIM, "There are older runs; `--limit N` lists more.");
    }
    Ok(ExitCode::SUCCESS)
}
