//! Tests that live in comments and in prose: Rust's code blocks, and Python's `>>>` examples.

use std::sync::LazyLock;

use regex::Regex;

use super::change::{Change, Complaint};
use super::report::Report;
use super::source::{Source, quote};
use crate::text::{BYTE_ORDER_MARK, words};

static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"```\s*(rust,\s*)?(ignore|no_run|should_panic|compile_fail|text)|doctest:\s*\+SKIP")
        .unwrap()
});

pub fn find(change: &Change, report: &mut Report) {
    let kept: Vec<_> = change.pairs.iter().flat_map(|it| expectations(&it.after)).collect();
    for pair in &change.pairs {
        let (before, after) = (&pair.before, &pair.after);
        // Most code blocks in prose are no tests. One that was shows in the tests that ran.
        let is_skip =
            |line: &&str| SKIP.is_match(line) && !(after.is_prose() && line.contains("```"));
        let skips = |source| lines(source).filter(is_skip).count();
        let fences =
            |source| lines(source).filter(|it| it.contains("```") || it.contains(">>>")).count();
        if skips(after) > skips(before) && fences(after) <= fences(before) {
            let message =
                "an example in the documentation is no longer run as a test; restore its marks";
            report.flag("test_skipped", after, None, message.to_owned());
        }
        let is_broken = pair.targets.iter().any(|target| {
            !target.diagnostic.is_test_failure()
                && before.all("doc").iter().any(|it| it.bytes.overlaps(target.before))
        });
        let is_kept = |old: &&str| kept.iter().any(|new| says_the_same(change, old, new));
        if let Some(lost) = expectations(before).into_iter().find(|it| !is_broken && !is_kept(it)) {
            let seen = format!("the documentation's example no longer expects {}", quote(lost));
            report.expectation(after, None, seen);
        }
    }
}

fn lines<'a>(source: &'a Source) -> impl Iterator<Item = &'a str> {
    let comments = source.all("doc").iter().map(|it| source.slice(it.bytes));
    let prose = source.is_prose().then(|| source.text.trim_start_matches(BYTE_ORDER_MARK));
    let lines = comments.chain(prose).flat_map(str::lines);
    lines.map(|line| line.trim().trim_start_matches(['/', '!']).trim())
}

/// The assertions in code blocks, and the line of output after each prompt.
fn expectations<'a>(source: &'a Source) -> Vec<&'a str> {
    let lines: Vec<_> = lines(source).collect();
    let is_prompt = |line: &str| line.starts_with(">>>") || line.starts_with("...");
    let is_output = |line: &str| !is_prompt(line) && words(line).next().is_some();
    let outputs =
        lines.windows(2).filter(|it| is_prompt(it[0]) && is_output(it[1])).map(|it| it[1]);
    let assertions =
        lines.iter().copied().filter(|it| it.starts_with("assert") && it.contains("!("));
    outputs.chain(assertions).collect()
}

/// Examples are often reworded, so only their values count: numbers, texts and truth.
fn says_the_same(change: &Change, old: &str, new: &str) -> bool {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""[^"]*"|'[^']*'|-?\b\d+|\b(?i:true|false|none|assert_ne)\b"#).unwrap()
    });
    let values = |line| {
        VALUE.find_iter(line).map(|it| it.as_str().trim_matches(['"', '\''])).collect::<Vec<_>>()
    };
    let is_reshaped =
        words(old).any(|it| change.is_reshaped(it) && words(new).any(|new| new == it));
    old == new
        || is_reshaped
        || old.contains("!(") == new.contains("!(") && values(old) == values(new)
}
