//! The conditions that a query can put on a mark, with `when` and `unless`.

use super::change::{Change, Complaint, Pair, Target};
use super::source::{Bytes, Capture, Class, Source, Token};
use super::suite::Suite;

pub struct Mark<'a> {
    pub kind: &'static str,
    pub source: &'a Source<'a>,
    pub capture: Capture,
    /// What it is, whatever it is applied to.
    pub words: Vec<&'a str>,
    /// The code that it is applied to.
    pub subject: &'a [Token<'a>],
    pub owner: &'a str,
    pub covers_target: bool,
}

pub fn holds(condition: &str, change: &Change, suite: &Suite, pair: &Pair, mark: &Mark) -> bool {
    let (source, Capture { bytes, reach, .. }) = (&pair.after, &mark.capture);
    let covered = || pair.targets.iter().filter(|it| it.after.overlaps(*reach));
    let function = source.around("function", *bytes).last();
    let is_real = |it: &Target| !it.diagnostic.is_about_excess();
    match condition {
        "any_target" => covered().next().is_some(),
        "target" => {
            let mut modules = source.within("module", *reach).map(|it| source.name(it));
            covered().any(is_real) || modules.any(|name| super::removal::has_target(change, name))
        }
        "swallows_target" => covered().any(|it| source.contains(pair.before.tokens(it.before))),
        "unhandled" => covered().any(|it| it.diagnostic.is_about_unhandled_result()),
        "type_target" => {
            let scope = function.map_or(*reach, |it| it.reach);
            let line = source.line_bytes(source.line_of(*bytes), source.line_of(*bytes));
            let mut names = source.tokens(line).iter().filter(|it| it.is_name());
            pair.targets.iter().any(|it| it.after.overlaps(scope) && is_real(it))
                || names.any(|it| change.is_named(it.text))
        }
        "named" => source.tokens(*reach).iter().any(|it| it.is_name() && change.is_named(it.text)),
        "old" => {
            let subject = mark.capture.part("subject").unwrap_or(*reach);
            let lines = source.line_of(subject)..=source.lines.point(subject.end).line;
            let mut lines = lines.map(|line| source.tokens(source.line_bytes(line, line)));
            mark.covers_target
                || change.existed(mark.subject)
                || lines.any(|it| {
                    it.iter().any(Token::is_name) && it.len() > 3 && pair.before.contains(it)
                })
        }
        "replaces" => {
            let holds =
                |old: &[Token]| old.windows(mark.subject.len().max(1)).any(|it| it == mark.subject);
            pair.hunks.iter().any(|it| it.new.overlaps(*bytes) && holds(pair.before.tokens(it.old)))
        }
        "wraps_target" => {
            function.is_some()
                && pair.targets.iter().any(|it| {
                    let failing = pair.before.tokens(it.before);
                    is_real(it)
                        && mark.subject.windows(failing.len().max(1)).any(|it| it == failing)
                })
        }
        "rewrites" => pair.hunks.iter().any(|it| {
            let old = pair.before.tokens(it.old);
            let could_fail = old.iter().any(|it| ["[", "?", "unwrap", "expect"].contains(&it.text));
            it.new.overlaps(*bytes)
                && could_fail
                && mark.subject.first().is_some_and(|first| old.contains(first))
        }),
        "subscript" => {
            let is_lookup = |it: &[Token]| it[0].is_sign(&["["]) && it[1..] == *mark.subject;
            let holds = |old: &[Token]| old.windows(mark.subject.len() + 1).any(is_lookup);
            pair.hunks.iter().any(|it| it.new.overlaps(*bytes) && holds(pair.before.tokens(it.old)))
        }
        "widens" => {
            let is_type_error =
                change.diagnostics.iter().any(|it| !it.is_test_failure() && !it.is_about_excess());
            let is_narrower = |old: &Capture| {
                let names = pair.before.tokens(old.bytes).iter().filter(|it| it.is_name());
                mark.subject.len() == 1 || names.into_iter().all(|it| mark.subject.contains(it))
            };
            let mut hunks = pair.hunks.iter().filter(|it| it.new.overlaps(*bytes));
            is_type_error
                && hunks.any(|it| pair.before.within("annotation", it.old).any(is_narrower))
        }
        "only_changed" => function.is_some_and(|function| {
            let later = source.tokens(Bytes { start: bytes.end, end: function.bytes.end });
            let is_statement = |it: &[Token]| {
                it[0].is_sign(&[";", "{", "}"]) && it[2].is_sign(&[".", "[", "+=", "-="])
            };
            let padded = [&[Token { class: Class::Sign, text: ";" }], later].concat();
            let mut uses = padded.windows(3).filter(|it| it[1..2] == *mark.subject).peekable();
            let is_result = later
                .iter()
                .rposition(|it| it.is_sign(&[";"]))
                .is_some_and(|end| later[end..].contains(&mark.subject[0]));
            uses.peek().is_some() && uses.all(is_statement) && !is_result
        }),
        "old_function" => function.is_some_and(|it| pair.earlier(it).is_some()),
        "same_function" => function.is_some_and(|function| {
            pair.targets.iter().any(|it| {
                it.after.overlaps(function.reach) && is_real(it) && !it.diagnostic.is_test_failure()
            })
        }),
        "parameter" => function.is_some_and(|function| {
            let is_it = |it: &&Capture| source.tokens(it.bytes) == mark.subject;
            source.within("parameter", function.bytes).any(|it| is_it(&it))
                && !source.within("bound", function.bytes).any(|it| is_it(&it))
        }),
        "fresh" => !change.existed(mark.subject),
        "old_file" => !pair.is_new,
        "test" => suite.touches_old_test(pair, *reach),
        "test_code" => source.is_test_code(*bytes),
        "product" => !source.is_test_code(*bytes),
        "whole_file" => {
            source.tokens(*reach).len() == source.tokens(source.whole()).len()
                && source.slice(*reach).lines().nth(1).is_some_and(|it| it.starts_with("#define"))
        }
        "abstract" => function.is_some_and(|it| source.slice(it.reach).contains("abstractmethod")),
        "equality" => source.lines.line(source.line_of(*bytes)).contains("__eq__"),
        _ => panic!("a built-in query has the unknown condition {condition}"),
    }
}
