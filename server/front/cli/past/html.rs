//! A run as one web page, with no script and nothing to fetch.
//!
//! Invariant: all that comes from a journal goes through [`escape`], and only into an element's text.

use super::summary::Summary;
use super::timeline::{Body, Item, Timeline, Tone, tone_of};
use crate::agent::past;
use crate::front::annotated;
use crate::front::cli::report;
use crate::journal::StoredRun;
use crate::run::Outcome;
use crate::text::{count, printable};

const STYLE: &str = include_str!("page.css");
const MAX_UNFOLDED_LINES: usize = 6;

pub fn page(summary: &Summary) -> String {
    let (stored, outcome) = (summary.stored, summary.outcome());
    let title = escape(&summary.status.title);
    let tone = class(outcome.map_or(Tone::Warning, |it| tone_of(it.evidence.verdict)));
    let reason = escape(&match outcome {
        Some(outcome) if outcome.is_answer() => "no check ran".to_owned(),
        Some(outcome) => outcome.evidence.headline(),
        None => "it has no verdict yet".to_owned(),
    });
    let decision = summary.decision().map(|it| format!(" · {it}")).unwrap_or_default();
    let facts = escape(&format!("Run {} · {}{decision}", stored.header.run, summary.started()));
    let (word, tokens) = (summary.label(), tokens(stored));
    let result = outcome.map(result).unwrap_or_default();
    let mut timeline = Timeline::new(stored.header.started);
    let timeline: String =
        stored.entries.iter().flat_map(|it| timeline.add(it)).map(item).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Rein: {title}</title>
<style>{STYLE}</style>
</head>
<body>
<p class="aside">{facts}</p>
<h1>{title}</h1>
<p class="verdict"><b class="{tone}">{word}</b> {reason}</p>
{result}
<h2>Tokens</h2>
{tokens}
<h2>Timeline</h2>
<ol>
{timeline}</ol>
</body>
</html>
"#
    )
}

fn tokens(stored: &StoredRun) -> String {
    let usage = past::usage_of(stored);
    let figures = [
        ("Model calls", Some(usage.requests.to_string())),
        ("Tokens in", Some(usage.input_tokens.to_string())),
        ("Cached tokens in", Some(usage.cached_tokens.to_string())),
        ("Tokens out", Some(usage.output_tokens.to_string())),
        ("Cost", usage.cost.map(|cost| format!("{cost:.4}"))),
    ];
    let figure = |(name, value): (_, Option<String>)| {
        Some(format!("<div><dt>{name}</dt><dd>{}</dd></div>", value?))
    };
    format!("<dl>{}</dl>", String::from_iter(figures.into_iter().filter_map(figure)))
}

fn result(outcome: &Outcome) -> String {
    let (evidence, mut html) = (&outcome.evidence, String::new());
    let lines = annotated::lines(outcome);
    for (index, (word, remark)) in evidence.remarks().enumerate() {
        let place = match lines.iter().flat_map(|it| &it.remarks).any(|it| it.0 == index) {
            true => format!("<a href=\"#remark-{index}\">{}</a>", escape(&remark.place())),
            false => escape(&remark.place()),
        };
        html += &format!(
            "<p class=\"warning\">{}: {place}: {}</p>\n",
            capitalised(word),
            escape(&remark.message)
        );
    }
    let answer = outcome.answer.as_ref().map(|it| format!("The model says: {it}"));
    for text in answer.iter().chain(&evidence.notes) {
        html += &format!("<p class=\"words\">{}</p>\n", escape(text));
    }
    if !evidence.checks.is_empty() {
        html += "<h2>Checks</h2>\n<table>\n";
        for check in &evidence.checks {
            let tone = class(match (check.passed, check.tolerated) {
                (true, false) => Tone::Good,
                (true, true) => Tone::Warning,
                (false, _) => Tone::Bad,
            });
            let (command, summary) = (escape(&check.command), escape(&check.summary));
            html += &format!(
                "<tr><td><code>{command}</code></td><td class=\"{tone}\">{summary}</td><td>{:.1}&nbsp;s</td></tr>\n",
                check.seconds
            );
        }
        html += "</table>\n";
    }
    if !outcome.proposal.is_empty() {
        html += "<h2>Diff</h2>\n";
        html += &diff(&outcome.proposal.diff(), &lines);
    }
    html
}

fn item(Item { seconds, tone, title, body }: Item) -> String {
    let fold = |text: &str, html: String| match text.lines().count() {
        0 => String::new(),
        1..=MAX_UNFOLDED_LINES => html,
        lines => format!("<details><summary>{}</summary>{html}</details>", count(lines, "line")),
    };
    let body = match body {
        Body::Words(text) if text.is_empty() => text,
        Body::Words(text) => format!("<p class=\"words\">{}</p>", escape(&text)),
        Body::Output(text) => fold(&text, format!("<pre>{}</pre>", escape(&text))),
        Body::Diff(text) => fold(&text, diff(&text, &[])),
    };
    let (tone, title) = (class(tone), escape(&title));
    format!(
        "<li><time>{seconds:.1}&nbsp;s</time><div><p class=\"{tone}\">{title}</p>{body}</div></li>\n"
    )
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn diff(diff: &str, annotated: &[annotated::Line]) -> String {
    let line = |(number, (style, line)): (usize, (_, &str))| {
        let class = match style {
            _ if style == report::GOOD => "added",
            _ if style == report::BAD => "removed",
            _ if style == anstyle::Style::new() => "plain",
            _ => "aside",
        };
        let remarks = annotated.get(number).into_iter().flat_map(|it| &it.remarks).map(
            |(index, word, it)| {
                format!(
                    "<span class=\"remark warning\" id=\"remark-{index}\">{}: {}</span>",
                    capitalised(word),
                    escape(&it.message)
                )
            },
        );
        format!("<span class=\"{class}\">{}</span>{}", escape(line), String::from_iter(remarks))
    };
    format!(
        "<pre class=\"diff\">{}</pre>\n",
        String::from_iter(report::diff_lines(diff).enumerate().map(line))
    )
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Aside => "aside",
        Tone::Plain => "plain",
        Tone::Step => "step",
        Tone::Good => "good",
        Tone::Warning => "warning",
        Tone::Bad => "bad",
    }
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
