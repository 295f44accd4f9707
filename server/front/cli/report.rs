//! Prints results. The diff, an answer and JSON go to stdout, and all else to stderr.
//!
//! Invariant: no control code from a file, a tool or a model reaches a terminal, and no line of
//! stderr or of JSON is a command to a CI runner. A reader that has gone away is no error.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::Sender;

use anstyle::{AnsiColor, Style};
use parking_lot::Mutex;
use serde_json::Value;

use crate::front::annotated;
use crate::run::{Outcome, Usage, Verdict};
use crate::text::{count, inert, printable};

pub const EXIT_NOT_VERIFIED: u8 = 1;
pub const EXIT_BAD_SET_UP: u8 = 2;
pub const EXIT_CANCELLED: u8 = 130;

pub const DIM: Style = Style::new().dimmed();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const BOLD: Style = Style::new().bold();

static ABOVE_PROMPT: Mutex<Option<Sender<String>>> = Mutex::new(None);

/// While a prompt is open, each line must go to whatever prints above that prompt.
pub fn redirect(printer: Option<Sender<String>>) {
    *ABOVE_PROMPT.lock() = printer;
}

fn write_line(mut stream: impl Write, line: String) {
    match &*ABOVE_PROMPT.lock() {
        Some(printer)
            if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never =>
        {
            _ = printer.send(format!("{}\n", anstream::adapter::strip_str(&line)));
        }
        Some(printer) => _ = printer.send(line + "\n"),
        None => _ = writeln!(stream, "{line}"),
    }
}

pub fn line(text: &str) {
    styled(Style::new(), text);
}

pub fn styled(style: Style, text: &str) {
    write_line(anstream::stderr(), format!("{style}{}{style:#}", inert(&printable(text))));
}

pub fn prompt(text: &str) {
    _ = write!(anstream::stderr(), "{BOLD}{}{BOLD:#} ", printable(text));
}

pub fn error(message: &str) {
    labelled(BAD, "error", message);
}

/// A line of the result itself.
pub fn output(style: Style, text: &str) {
    write_line(anstream::stdout(), format!("{style}{}{style:#}", printable(text)));
}

pub fn json(value: &Value) {
    // JSON itself escapes only the first 32 control codes.
    let mut text = String::new();
    for letter in value.to_string().chars() {
        match crate::text::steers(letter) {
            true => text += &format!("\\u{:04x}", u32::from(letter)),
            false => text.push(letter),
        }
    }
    let text = text.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b");
    _ = writeln!(io::stdout(), "{text}");
}

pub fn diff(diff: &str) {
    annotated_diff(diff, &[]);
}

/// The lines of one hunk, with no header.
pub fn hunk(lines: &str) {
    diff_lines(&format!("@@\n{lines}")).skip(1).for_each(|(style, text)| output(style, text));
}

/// In a terminal, each flag and concern stands under its line.
pub fn proposal(outcome: &Outcome) {
    annotated_diff(&outcome.proposal.diff(), &annotated::lines(outcome));
}

fn annotated_diff(diff: &str, lines: &[annotated::Line]) {
    if !io::stdout().is_terminal() {
        // Byte for byte, since `git apply` may be reading.
        _ = io::stdout().write_all(diff.as_bytes());
        return;
    }
    for (number, (style, text)) in diff_lines(diff).enumerate() {
        output(style, text);
        lines
            .get(number)
            .into_iter()
            .flat_map(|it| &it.remarks)
            .for_each(|(_, word, it)| output(WARNING, &format!("  ▲ {word}: {}", it.message)));
    }
}

pub fn diff_lines(diff: &str) -> impl Iterator<Item = (Style, &str)> {
    let mut is_in_hunk = false;
    diff.lines().map(move |line| {
        is_in_hunk = line.starts_with("@@") || is_in_hunk && !line.starts_with("diff ");
        let style = match line.chars().next() {
            _ if !is_in_hunk => BOLD,
            Some('+') => GOOD,
            Some('-') => BAD,
            Some('@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        (style, line)
    })
}

pub fn evidence(outcome: &Outcome) {
    let evidence = &outcome.evidence;
    match &outcome.error {
        Some(message) => error(message),
        None if outcome.is_answer() => styled(DIM, &evidence.reason),
        None => labelled(verdict_style(evidence.verdict), &evidence.word(), &evidence.headline()),
    }
    evidence.remarks().for_each(|(word, it)| styled(WARNING, &format!("  {word}: {it}")));
    evidence.notes.iter().for_each(|note| line(&format!("  {note}")));
    let spent = spending(outcome.usage);
    styled(DIM, &format!("  run {}, {:.1} s, {spent}", outcome.run, outcome.seconds));
}

pub fn spending(usage: Usage) -> String {
    let spent = match usage.requests {
        0 => "no model call".to_owned(),
        requests => format!(
            "{}, {} tokens in ({} cached), {} out",
            count(requests as usize, "model call"),
            usage.input_tokens,
            usage.cached_tokens,
            usage.output_tokens
        ),
    };
    let cost = usage.cost.map(|cost| format!(", cost {cost:.4}")).unwrap_or_default();
    spent + &cost
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Verified | Verdict::Clean => GOOD,
        Verdict::Unverified | Verdict::Cancelled => WARNING,
        Verdict::Failed => BAD,
    }
}

pub fn exit_code(outcome: &Outcome) -> ExitCode {
    match outcome.error {
        Some(_) => ExitCode::from(EXIT_BAD_SET_UP),
        None => exit_code_of(outcome.evidence.verdict),
    }
}

pub fn exit_code_of(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Verified | Verdict::Clean => 0,
        Verdict::Unverified | Verdict::Failed => EXIT_NOT_VERIFIED,
        Verdict::Cancelled => EXIT_CANCELLED,
    })
}

fn labelled(style: Style, label: &str, text: &str) {
    let style = style.bold();
    write_line(anstream::stderr(), format!("{style}{label}:{style:#} {}", inert(&printable(text))));
}
