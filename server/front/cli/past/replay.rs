//! `rein replay`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;

use crate::agent::past::{self, Difference, Replayed};
use crate::config::{Config, Overrides};
use crate::front::cli::invocation::Invocation;
use crate::front::cli::report::{self, EXIT_NOT_VERIFIED};
use crate::front::cli::terminal::Terminal;
use crate::front::results;
use crate::journal::{self, StoredRun};
use crate::text::clip;

const MAX_EXCERPT_BYTES: usize = 1200;

#[derive(Args)]
pub struct ReplayFlags {
    /// A run's id, `last`, or an exported case
    run: String,
    /// Fail on any step that differs, even if the diff and the verdict are the same
    #[arg(long)]
    strict: bool,
    /// Instead of replaying, save the run to a file that replays in any checkout of the project
    #[arg(long, value_name = "FILE", conflicts_with = "strict")]
    export: Option<PathBuf>,
}

pub fn replay(call: &Invocation, flags: &ReplayFlags) -> Result<ExitCode> {
    let (stored, is_case) = call.find_run(&flags.run)?;
    if let Some(file) = &flags.export {
        return export(call, &stored, &call.folder.join(file));
    }
    let root = &stored.header.root;
    ensure!(
        root.is_dir(),
        "the run's project is no longer at {}; `--export FILE` makes a case that replays in another checkout",
        root.display()
    );
    let config = Arc::new(Config::load(root, &Overrides::default())?);
    let (terminal, reporter) = Terminal::open(&call.common)?;
    let replayed = past::replay(config, &stored, is_case, &reporter);
    terminal.stop_spinning();
    let Replayed { outcome, was_cut, ends_alike, difference } = replayed?;
    let is_same = ends_alike && (difference.is_none() || !flags.strict && !was_cut);
    if call.common.json {
        let mut object = results::outcome_as_json(&outcome, false);
        (object["same"], object["difference"]) = (json!(is_same), json!(difference));
        report::json(&object);
    } else {
        report::diff(&outcome.proposal.diff());
        if !was_cut {
            report::evidence(&outcome);
        }
        difference.iter().for_each(describe);
        let (style, conclusion) = match (is_same, was_cut) {
            (true, true) => {
                (report::GOOD, "The replay matches the run, up to where the run stopped.")
            }
            (true, false) => (report::GOOD, "The replay reaches the same diff and verdict."),
            (false, _) => (report::BAD, "The replay differs from the run."),
        };
        report::styled(style, conclusion);
    }
    Ok(ExitCode::from(if is_same { 0 } else { EXIT_NOT_VERIFIED }))
}

fn describe(Difference { step, what, recorded, replayed }: &Difference) {
    let place = if *step == 0 { "before any step".to_owned() } else { format!("at step {step}") };
    report::styled(report::WARNING, &format!("The first difference is {place}: {what}."));
    for (name, text) in [("recorded", recorded), ("replayed", replayed)] {
        let text = if text.is_empty() { "(nothing)" } else { text.trim_end() };
        let text = clip(text, MAX_EXCERPT_BYTES).replace('\n', "\n            ");
        report::line(&format!("  {name}: {text}"));
    }
}

fn export(call: &Invocation, stored: &StoredRun, file: &Path) -> Result<ExitCode> {
    let name = file.display();
    ensure!(call.common.yes || !file.exists(), "{name} exists; `--yes` replaces it");
    fs::write(file, journal::case::export(stored)?)
        .with_context(|| format!("cannot write {name}"))?;
    report::line(&format!(
        "Wrote {name}. It contains the run's prompts and the files that it read."
    ));
    if call.common.json {
        report::json(&json!({"run": stored.header.run, "file": name.to_string()}));
    }
    Ok(ExitCode::SUCCESS)
}
