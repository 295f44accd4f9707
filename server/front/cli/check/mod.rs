//! `rein check`.

mod github;
mod markdown;
mod sarif;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::Map;

use super::invocation::Invocation;
use super::options::VerdictFlags;
use super::terminal::Terminal;
use super::{report, task};
use crate::config::Overrides;
use crate::front::results;
use crate::session::check::{self, Base, Judged, Request, Subject};
use crate::shadow::git;
use crate::text::inert;

#[derive(Args)]
pub struct CheckFlags {
    /// Check everything that changed since HEAD diverged from this branch or commit
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Check the staged changes instead of the working tree
    #[arg(long)]
    staged: bool,
    /// What the change was meant to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// This shell command must pass too
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// How to print the result [default: text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Trust the base commit's .rein.toml, and ignore changes to it; meant for CI
    #[arg(long)]
    trust_base: bool,
    /// Run the checks even if nothing has changed since they last ran
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    verdict: VerdictFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    /// For a pull request
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations and a job summary for GitHub Actions
    Github,
}

pub fn run(call: &Invocation, flags: CheckFlags) -> Result<ExitCode> {
    ensure!(!call.common.json || flags.format.is_none(), "give either --json or --format");
    let mut settings = Map::new();
    flags.verdict.add_settings(&mut settings, |it| task::allowance(call, it));
    let base = flags.base.map_or(Base::Head, Base::ForkPoint);
    let request = Request {
        subject: Subject { base, is_staged: flags.staged, ..Subject::default() },
        task: flags.task.filter(|it| !it.trim().is_empty()),
        goal: task::goal(call, flags.check)?,
        overrides: Overrides { flags: settings, ..Overrides::default() },
        trusts_base: flags.trust_base,
        skips_cache: flags.no_cache,
    };
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let judged = check::run(&call.root, &request, &reporter);
    terminal.stop_spinning();
    let (judged, prefix) = (judged?, place_in_repository(&call.root));
    match flags.format.unwrap_or(Format::Text) {
        _ if call.common.json => report::json(&results::judged_as_json(&judged)),
        Format::Text => print_text(&judged),
        Format::Markdown => report::output(Style::new(), &inert(&markdown::page(&judged))),
        Format::Sarif => report::json(&sarif::log(&judged, &prefix)),
        Format::Github => {
            report::output(Style::new(), &github::commands(&judged, &prefix));
            if let Err(error) = github::add_to_summary(&markdown::page(&judged)) {
                report::styled(
                    report::WARNING,
                    &format!("cannot write the job's summary: {error}"),
                );
            }
        }
    }
    Ok(report::exit_code_of(judged.evidence.verdict))
}

fn print_text(judged: &Judged) {
    let text = inert(&results::judged_as_text(judged));
    let (headline, rest) = text.split_once('\n').unwrap_or((&text, ""));
    report::output(report::verdict_style(judged.evidence.verdict).bold(), headline);
    rest.lines().for_each(|line| report::output(Style::new(), line));
    let source =
        if judged.is_cached { ", from the cache; `--no-cache` runs the checks again" } else { "" };
    report::styled(report::DIM, &format!("  {:.1} s{source}", judged.seconds));
}

/// CI takes paths from the top of the repository, and the project may lie below it.
fn place_in_repository(root: &Path) -> PathBuf {
    git::top(root).and_then(|it| root.strip_prefix(it).ok()).unwrap_or(Path::new("")).to_owned()
}
