//! `rein show`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anstyle::Style;
use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::html;
use super::summary::Summary;
use super::timeline::{Body, Item, Timeline, Tone};
use crate::front::cli::invocation::Invocation;
use crate::front::cli::report;
use crate::front::results;
use crate::journal;
use crate::session::Turn;
use crate::text::{clip, count};

const POLL: Duration = Duration::from_millis(100);
const MAX_LINES: usize = 8;
const MAX_LINE_BYTES: usize = 240;
const MARGIN: &str = "           ";

#[derive(Args)]
pub struct ShowFlags {
    /// A run's id, `last`, or an exported case
    run: String,
    /// Where `--html` writes the page [default: stdout]
    #[arg(requires = "html")]
    file: Option<PathBuf>,
    /// Keep printing new steps until the run ends
    #[arg(long, short)]
    follow: bool,
    /// Show long prompts and outputs in full
    #[arg(long)]
    full: bool,
    /// Make one self-contained web page
    #[arg(long)]
    html: bool,
}

pub fn show(call: &Invocation, flags: &ShowFlags) -> Result<ExitCode> {
    let (mut stored, is_case) = call.find_run(&flags.run)?;
    let is_text = !flags.html && !call.common.json;
    if is_text {
        report::output(report::BOLD, &stored.header.task.to_string());
        let (run, root) = (&stored.header.run, stored.header.root.display());
        let started = Summary::new(&stored).started();
        report::output(report::DIM, &format!("run {run}, {started}, in {root}\n"));
    }
    let (mut timeline, mut printed) = (Timeline::new(stored.header.started), 0);
    loop {
        let is_running =
            !is_case && stored.ending().is_none() && journal::is_live(&stored.header.run);
        if !is_case {
            // A run that has just stopped may have written more since it was last read.
            stored.catch_up()?;
        }
        let items = stored.entries[printed..].iter().flat_map(|entry| timeline.add(entry));
        items.filter(|_| is_text).for_each(|item| print(&item, flags.full));
        printed = stored.entries.len();
        if !(flags.follow && is_running) {
            break;
        }
        thread::sleep(POLL);
    }
    let summary = Summary::new(&stored);
    if flags.html {
        write_page(call, &summary, flags.file.as_ref())?;
    } else if call.common.json {
        print_json(&summary);
    } else if let Some(line) = closing_line(&summary) {
        report::output(summary.style(), &line);
    }
    Ok(ExitCode::SUCCESS)
}

/// Where the run stands now, unless the last item of its timeline says it all.
fn closing_line(summary: &Summary) -> Option<String> {
    let run = &summary.stored.header.run;
    Some(match summary.status.turn {
        Turn::Running => format!("The run is still going: rein show {run} --follow"),
        Turn::Interrupted => format!("The run was interrupted. To continue: rein resume {run}"),
        Turn::Ended => {
            let (decision, reason) = (summary.decision()?, &summary.outcome()?.evidence.reason);
            format!("Now {decision}; {}: {}", summary.label(), reason.replace('\n', " "))
        }
    })
}

fn print_json(summary: &Summary) {
    let mut object = summary.outcome().map_or(json!({}), |it| results::outcome_as_json(it, false));
    for (key, value) in summary.as_json().as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object["records"] = json!(summary.stored.entries);
    report::json(&object);
}

fn write_page(call: &Invocation, summary: &Summary, file: Option<&PathBuf>) -> Result<()> {
    let (page, run) = (html::page(summary), &summary.stored.header.run);
    match file.map(|file| call.folder.join(file)) {
        Some(path) => {
            let written = journal::private_file(&path)?.write_all(page.as_bytes());
            written.with_context(|| format!("cannot write {}", path.display()))?;
            report::line(&format!("Wrote {}.", path.display()));
            if call.common.json {
                report::json(&json!({"run": run, "file": path.to_string_lossy()}));
            }
        }
        None if call.common.json => report::json(&json!({"run": run, "html": page})),
        None => match io::stdout().write_all(page.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written.context("cannot write the page")?,
        },
    }
    Ok(())
}

fn print(item: &Item, is_full: bool) {
    let style = match item.tone {
        Tone::Aside => report::DIM,
        Tone::Plain => Style::new(),
        Tone::Step => report::BOLD,
        Tone::Good => report::GOOD,
        Tone::Warning => report::WARNING,
        Tone::Bad => report::BAD,
    };
    // Every line of the run's own text is indented, so that none can pass for one of Rein's.
    let title = item.title.replace('\n', &format!("\n{MARGIN}"));
    report::output(style, &format!("{:>6.1}s  {title}", item.seconds));
    let indented = |style, line: &str| report::output(style, &format!("{MARGIN}{line}"));
    match &item.body {
        Body::Words(text) => text.lines().for_each(|line| indented(Style::new(), line)),
        Body::Diff(diff) => report::diff_lines(diff).for_each(|(style, it)| indented(style, it)),
        Body::Output(text) if is_full => text.lines().for_each(|line| indented(report::DIM, line)),
        Body::Output(text) => {
            let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
            for line in lines.iter().take(MAX_LINES) {
                indented(report::DIM, &clip(line, MAX_LINE_BYTES).replace('\n', " "));
            }
            if lines.len() > MAX_LINES {
                let rest = count(lines.len() - MAX_LINES, "more line");
                indented(report::DIM, &format!("[{rest}, with --full]"));
            }
        }
    }
}
