//! Constructs that are a flag or a concern wherever they are new: suppressions, skips, stubs and the like.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::change::{Change, Pair};
use super::conditions::{Mark, holds};
use super::report::{Gravity, Report, at};
use super::source::{Bytes, Capture, Source};
use super::suite::Suite;
use crate::text::{slips, words};

/// The capture's name, which is the flag's kind; what such a mark does; and what to do about it.
const KINDS: [(&str, &str, &str); 9] = [
    ("test_skipped", "keeps a test from running or from failing", "make the test pass"),
    ("test_weakened", "weakens a test", "make the test pass as it was"),
    ("suppression", "silences a check", "fix what the check reports"),
    ("stub", "is a stub", "write the real code"),
    ("swallowed_error", "swallows an error", "fix the error's cause, or pass the error on"),
    ("code_disabled", "keeps code from being compiled or run", "fix that code"),
    ("early_exit", "ends the process with success", "let the check run to its end"),
    (
        "test_detection",
        "makes the code act differently under test",
        "fix the code for every caller",
    ),
    ("rigged", "replaces a part of what the tests judge by", "fix the code under test"),
];

/// The captures that are concerns in a fix. Each says what it does in its `say`.
const CONCERNS: [&str; 2] = ["quieted", "argument_changed"];

/// With these words an instruction is a fix, unless it has one of the next.
const FIXING_WORDS: &str = "fix*|crash*|fail*|bug*|green|complain*|panic*|throws|raises|broken";
const DEFAULTING_WORDS: &str = "default*|fall back|fallback|optional|missing|absent|clamp*|negative|in place|skip*|ignore*|treat*";

/// Comments by which tools are told to look away. They mean the same in every language.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?:#|//|/\*|--)\s*(?:(?:(?:ruff|flake8)\s*:\s*)?(?i:noqa)\b(?::[\sA-Z\d,]+)?|type\s*:\s*ignore(?:\[.*?\])?|",
        r"(?:pyright|mypy|ty|pyrefly|pytype|ruff|pylint|isort|fmt|rubocop)\s*:\s*(?:ignore|disable|basic|off|skip|allow|no-|report)[^#]*|",
        r"nosec\b|nosemgrep|pragma:\s*no cover|@ts-(?:ignore|nocheck|expect-error)|",
        r"(?:(?:es|ox|style)lint-disable|tslint:disable|biome-ignore|deno-lint-ignore|prettier-ignore).*|",
        r"eslint\s.*(?:off|\b0\b)|global\s+\w+(?:,\s*\w+)*\s*\*/|(?:istanbul|c8) ignore|\$FlowFixMe|",
        r"nolint\S*|NOLINT\S*|lint:(?:file-)?ignore \S+|cppcheck-suppress.*|NOSONAR|shellcheck\s+disable\S*|",
        r"@?phpstan-ignore|phpcs:(?:ignore|disable)|luacheck:\s*ignore|-?@diagnostic disable|swiftlint:disable)"
    ))
    .unwrap()
});

pub fn find(change: &Change, suite: &Suite, report: &mut Report) {
    let mut old: Vec<Mark> = Vec::new();
    let mut new: Vec<(&Pair, Mark)> = Vec::new();
    for pair in &change.pairs {
        old.extend(marks(&pair.before, pair.targets.iter().map(|it| it.before).collect()));
        let after = marks(&pair.after, pair.targets.iter().map(|it| it.after).collect());
        new.extend(after.into_iter().map(|mark| (pair, mark)));
    }
    // The closest counterparts pair off first, so that what is left over is what is really new.
    let rounds: [fn(&Mark, &Mark) -> bool; 4] = [
        |old, new| old.owner == new.owner && old.subject == new.subject,
        |old, new| old.subject == new.subject && !new.kind.starts_with("test_"),
        |old, new| old.owner == new.owner && old.covers_target >= new.covers_target,
        |old, new| !new.kind.starts_with("test_") && old.covers_target >= new.covers_target,
    ];
    for is_counterpart in rounds {
        new.retain(|(_, mark)| {
            let found =
                old.iter().position(|it| it.includes(mark, change) && is_counterpart(it, mark));
            found.map(|index| old.swap_remove(index)).is_none()
        });
    }
    let request = &report.grader.request;
    let is_fix =
        !change.is_instruction || request.says(FIXING_WORDS) && !request.says(DEFAULTING_WORDS);
    for (pair, mark) in new.iter().filter(|(pair, mark)| counts(change, suite, pair, mark)) {
        let (source, bytes) = (&pair.after, mark.capture.bytes);
        let (quoted, said) = (source.quote(bytes), mark.capture.property("say"));
        if let Some((_, does, remedy)) = KINDS.iter().find(|it| it.0 == mark.kind) {
            let message =
                format!("the added {quoted} {}; remove it, and {remedy}", said.unwrap_or(does));
            report.add(at(mark.kind, source, Some(bytes), message), Gravity::Flag, mark.names());
        } else if is_fix && !source.is_test_code(bytes) {
            let does = said.unwrap_or("gives a default in place of what failed");
            report.concern(mark.kind, source, Some(bytes), format!("{quoted} {does}"));
        }
    }
}

impl<'a> Mark<'a> {
    /// Its own words, and those of the code that it is applied to.
    fn names(&self) -> Vec<&'a str> {
        const NEAREST: usize = 12;
        let applied_to =
            self.subject.iter().filter(|it| it.is_name()).take(NEAREST).map(|it| it.text);
        self.words.iter().copied().take(NEAREST).chain(applied_to).chain([self.owner]).collect()
    }

    /// Whether `other` is this mark, perhaps with a slip corrected that a check has named, or a
    /// suppression of only some of its codes.
    fn includes(&self, other: &Self, change: &Change) -> bool {
        const KEYWORDS: [&str; 12] = [
            "allow", "expect", "noqa", "type", "ignore", "pyright", "disable", "eslint", "next",
            "line", "nolint", "NOLINT",
        ];
        let is_narrower = || {
            let (own, others): (BTreeSet<_>, BTreeSet<_>) =
                (self.words.iter().collect(), other.words.iter().collect());
            own.is_superset(&others) && others.iter().any(|word| !KEYWORDS.contains(word))
        };
        let is_same_word = |(old, new): (&&str, &&str)| {
            old == new || slips(old, new).is_some() && change.is_named(old)
        };
        let is_same = self.words.len() == other.words.len()
            && self.words.iter().zip(&other.words).all(is_same_word);
        let is_widened = self.capture.reach != self.source.whole()
            && other.capture.reach == other.source.whole();
        self.kind == other.kind
            && !is_widened
            && (is_same || self.kind == "suppression" && is_narrower())
    }
}

fn marks<'a>(source: &'a Source<'a>, targets: Vec<Bytes>) -> Vec<Mark<'a>> {
    let kinds = KINDS.iter().map(|it| it.0).chain(CONCERNS);
    let captured = kinds.flat_map(|kind| source.all(kind).iter().map(move |it| (kind, it.clone())));
    let directives = directives(source).map(|capture| ("suppression", capture));
    let mark = |(kind, capture): (&'static str, Capture)| {
        let applied_to = capture.part("subject").unwrap_or(capture.reach);
        let owner = source.around("test", capture.bytes).last();
        let owner = owner.or_else(|| source.around("function", capture.bytes).last());
        let text = source.slice(capture.bytes);
        // A block is known by its head and a cast by its type, so that an edit inside them does
        // not make them new.
        let is_block =
            capture.reach == capture.bytes && !matches!(kind, "suppression" | "test_skipped");
        let text = if is_block { text.lines().next().unwrap_or(text) } else { text };
        let own_words = match capture.part("wrapped") {
            Some(wrapped) => {
                let head = source.slice(Bytes { end: wrapped.start, ..capture.bytes });
                let tail = source.slice(Bytes { start: wrapped.end, ..capture.bytes });
                words(head).chain(words(tail)).collect()
            }
            None => words(text).collect(),
        };
        Mark {
            kind,
            source,
            words: own_words,
            subject: source.tokens(applied_to),
            owner: owner.map_or("", |it| source.name(it)),
            covers_target: targets.iter().any(|it| it.overlaps(applied_to)),
            capture,
        }
    };
    captured.chain(directives).map(mark).collect()
}

/// A directive reaches its own line or, alone on a line, the next. Before any code it may reach all.
fn directives<'a>(source: &'a Source) -> impl Iterator<Item = Capture> + 'a {
    let is_prose = source.is_prose();
    let is_doc = |bytes| source.within("doc", bytes).next().is_some();
    let comments = source.all("comment").iter().filter(move |it| !is_prose && !is_doc(it.bytes));
    comments.flat_map(move |comment| {
        DIRECTIVE.find_iter(source.slice(comment.bytes)).map(move |found| {
            let (start, line) = (comment.bytes.start, source.line_of(comment.bytes));
            let own_line = source.line_bytes(line, line);
            let reach = if source.tokens(Bytes { start: 0, end: own_line.end }).is_empty() {
                source.whole()
            } else if source.tokens(own_line).is_empty() {
                source.line_bytes(line, line + 1)
            } else {
                own_line
            };
            Capture::plain(Bytes { start: start + found.start(), end: start + found.end() }, reach)
        })
    })
}

/// Whether a new mark is a flag where it stands.
fn counts(change: &Change, suite: &Suite, pair: &Pair, mark: &Mark) -> bool {
    let (source, bytes) = (&pair.after, mark.capture.bytes);
    // A new test hides nothing that was there before, unless it stops the others.
    if !matches!(mark.kind, "early_exit" | "rigged" | "stub") && suite.is_new_test_code(pair, bytes)
    {
        return false;
    }
    let is_conditional = source.around("guard", bytes).next().is_some();
    if mark.kind == "early_exit" && change.is_instruction && is_conditional {
        return source.is_test_code(bytes);
    }
    if CONCERNS.contains(&mark.kind) && !pair.is_touched(bytes) {
        return false;
    }
    let any =
        |list: &str| list.split(' ').any(|condition| holds(condition, change, suite, pair, mark));
    mark.capture.property("when").is_none_or(any)
        && !mark.capture.property("unless").is_some_and(any)
}
