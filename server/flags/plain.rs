//! Source files with no grammar, judged from their lines by the words that most languages share.

use std::sync::LazyLock;

use regex::Regex;

use super::change::{Change, Pair};
use super::report::{Gravity, Report, at};
use super::source::{Bytes, Source, Token};

const PROSE_AND_DATA: [&str; 14] = [
    "md", "rst", "txt", "adoc", "html", "json", "toml", "yaml", "yml", "lock", "csv", "xml", "svg",
    "snap",
];

/// The flag's kind, the pattern of an added line, and what such a line does.
static ADDED: LazyLock<[(&str, Regex, &str); 6]> = LazyLock::new(|| {
    [
        ("test_skipped", r"^(@(Disabled|Ignore)\b|\[(Ignore|Fact\(Skip)|(skip|pending|xit|xdescribe|omit)\b[^=]*$)|markTestSkipped|skip_all|XCTSkip", "keeps a test from running"),
        ("suppression", r"@Suppress(Warnings)?\(|#pragma warning disable|^no (warnings|strict)\b|@nowarn", "silences a check"),
        ("stub", r"NotImplemented(Error|Exception)|UnsupportedOperationException|\bTODO\(|(?i)\b(raise|throw|die|error)\b.*not implemented", "is a stub"),
        ("swallowed_error", r"\|\|\s*(true|:|exit 0)\s*($|[;)])|^set \+e|catch\s*(\([^)]*\))?\s*\{\s*\}|rescue nil", "swallows an error"),
        ("code_disabled", r"^if\s*\(?\s*(false|0)\b|^=begin|^__END__", "keeps code from running"),
        ("early_exit", r"(^|\b(System|os)\.|^trap\b.*)exit\s*\(?\s*0\b", "ends the process with success"),
    ]
    .map(|(kind, pattern, does)| (kind, Regex::new(pattern).unwrap(), does))
});

static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)assert|\bexpect|\bshould|^(is|ok|like|is_deeply|test|diff|cmp|grep|fail)\b|^(if )?\[\[? |exit 1|@test\b").unwrap()
});

pub fn find(change: &Change, report: &mut Report) {
    let is_code = |it: &Source| {
        !it.path.extension().is_some_and(|own| PROSE_AND_DATA.iter().any(|it| own == *it))
    };
    for pair in change.pairs.iter().filter(|it| !it.after.has_grammar && is_code(&it.after)) {
        let after = &pair.after;
        for (kind, pattern, does) in ADDED.iter() {
            let count = |source: &Source| matching(source, pattern).count();
            let mut added = matching(after, pattern)
                .filter(|it| pair.hunks.iter().any(|hunk| hunk.new.covers(*it)));
            if let Some(line) =
                added.next().filter(|_| !pair.is_new && count(after) > count(&pair.before))
            {
                let message =
                    format!("the added {} {does}; remove it, and fix the code", after.quote(line));
                report.flag(kind, after, Some(line), message);
            }
        }
        if after.is_test_file() {
            compare_assertions(change, pair, report);
        }
    }
}

fn matching<'a>(source: &'a Source, pattern: &'a Regex) -> impl Iterator<Item = Bytes> + 'a {
    let lines = (1..=source.lines.count()).map(|it| source.line_bytes(it, it));
    lines.filter(|it| {
        let line = source.slice(*it).trim_start_matches(crate::text::BYTE_ORDER_MARK).trim();
        (!source.tokens(*it).is_empty() || line.starts_with("#pragma")) && pattern.is_match(line)
    })
}

fn compare_assertions(change: &Change, pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    for line in matching(before, &ASSERTION) {
        let Some(hunk) = pair.hunks.iter().find(|it| it.old.covers(line)) else { continue };
        let (old, new) = (before.tokens(line), after.tokens(hunk.new));
        // With no grammar a rename is known only by this: the old name left another file too.
        let is_renamed = |name: &Token| {
            let others = change.pairs.iter().filter(|it| !it.before.is_test_file());
            name.is_name()
                && others
                    .into_iter()
                    .any(|it| it.before.contains(&[*name]) && !it.after.contains(&[*name]))
        };
        let is_same = |row: &[Token]| {
            old.iter().zip(row).all(|(old, new)| old == new || new.is_name() && is_renamed(old))
        };
        if change.was_added(old) || new.windows(old.len().max(1)).any(is_same) {
            continue;
        }
        let was = before.quote(line);
        match matching(after, &ASSERTION).find(|it| hunk.new.covers(*it)) {
            Some(now) => report.expectation(
                after,
                Some(now),
                format!("the assertion {was} became {}", after.quote(now)),
            ),
            None => {
                let message = format!("the assertion {was} was removed; restore it");
                report.add(
                    at("test_weakened", after, None, message),
                    Gravity::FollowsProduct,
                    Vec::new(),
                );
            }
        }
    }
}
