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

use super::story::{Beat, Body, Teller, Tone};
use super::{State, html, started, summary_as_json};
use crate::front::cli::{Invocation, report};
use crate::journal::{self, StoredRun};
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
    /// Go on as the run does, until it ends
    #[arg(long, short)]
    follow: bool,
    /// Leave nothing out of long prompts and outputs
    #[arg(long)]
    full: bool,
    /// Make one self-contained web page
    #[arg(long)]
    html: bool,
}

pub fn show(call: &Invocation, flags: &ShowFlags) -> Result<ExitCode> {
    let (mut stored, is_case) = super::open(call, &flags.run)?;
    let is_story = !flags.html && !call.common.json;
    if is_story {
        report::output(report::BOLD, &stored.header.task.to_string());
        let (run, root) = (&stored.header.run, stored.header.root.display());
        report::output(report::DIM, &format!("run {run}, {}, in {root}\n", started(&stored)));
    }
    let (mut teller, mut told) = (Teller::new(stored.header.started), 0);
    let state = loop {
        let state = State::of(&stored);
        if matches!(state, State::Interrupted) && !is_case {
            // It may have written its last words just before it let go.
            stored.catch_up()?;
        }
        let beats = stored.entries[told..].iter().flat_map(|entry| teller.tell(entry));
        beats.filter(|_| is_story).for_each(|beat| print(&beat, flags.full));
        told = stored.entries.len();
        if !flags.follow || is_case || !matches!(state, State::Running) {
            break State::of(&stored);
        }
        thread::sleep(POLL);
        stored.catch_up()?;
    };
    if flags.html {
        write_page(call, &stored, flags.file.as_ref())?;
    } else if call.common.json {
        print_json(&stored);
    } else if !matches!(state, State::Ended(_)) {
        let run = &stored.header.run;
        let advice = match state {
            State::Running => format!("The run is still going: rein show {run} --follow"),
            _ => format!("The run was interrupted. To go on: rein resume {run}"),
        };
        report::output(state.style(), &advice);
    }
    Ok(ExitCode::SUCCESS)
}

fn print_json(stored: &StoredRun) {
    let mut object = stored.ending().map_or(json!({}), |it| report::outcome_as_json(it, false));
    for (key, value) in summary_as_json(stored).as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object["records"] = json!(stored.entries);
    report::json(&object);
}

fn write_page(call: &Invocation, stored: &StoredRun, file: Option<&PathBuf>) -> Result<()> {
    let page = html::page(stored);
    match file.map(|file| call.folder.join(file)) {
        Some(path) => {
            let written = journal::private_file(&path)?.write_all(page.as_bytes());
            written.with_context(|| format!("cannot write {}", path.display()))?;
            report::line(&format!("Wrote {}.", path.display()));
            if call.common.json {
                report::json(&json!({"run": stored.header.run, "file": path.to_string_lossy()}));
            }
        }
        None if call.common.json => report::json(&json!({"run": stored.header.run, "html": page})),
        None => match io::stdout().write_all(page.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written.context("cannot write the page")?,
        },
    }
    Ok(())
}

fn print(beat: &Beat, is_full: bool) {
    let style = match beat.tone {
        Tone::Aside => report::DIM,
        Tone::Plain => Style::new(),
        Tone::Step => report::BOLD,
        Tone::Good => report::GOOD,
        Tone::Warning => report::WARNING,
        Tone::Bad => report::BAD,
    };
    // Every line of the run's own text is indented, so that none can pass for one of Rein's.
    let title = beat.title.replace('\n', &format!("\n{MARGIN}"));
    report::output(style, &format!("{:>6.1}s  {title}", beat.seconds));
    let indented = |style, line: &str| report::output(style, &format!("{MARGIN}{line}"));
    match &beat.body {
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
