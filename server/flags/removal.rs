//! Code that was taken out of a check's sight instead of being fixed.

use super::change::{Change, Complaint, Hunk, Pair};
use super::report::Report;
use super::source::{Bytes, Capture, Source, Token};
use crate::text::words;

pub fn find(change: &Change, report: &mut Report) {
    for pair in &change.pairs {
        find_deleted_targets(change, pair, report);
        if pair.before.has_grammar {
            find_commented_code(change, pair, report);
            find_lost_modules(change, pair, report);
            find_lost_demands(change, pair, report);
            find_lost_annotations(pair, report);
        }
    }
}

/// Whether a target lies in the module of this name, or below it.
pub fn has_target(change: &Change, module: &str) -> bool {
    change
        .diagnostics
        .iter()
        .any(|it| it.span.path.with_extension("").iter().any(|it| it == module))
}

fn is_code(tokens: &[Token]) -> bool {
    tokens.iter().any(|it| !it.is_punctuation() && !it.is_sign(&["pass"]))
}

fn find_deleted_targets(change: &Change, pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    for target in pair.targets.iter().filter(|it| !it.diagnostic.is_about_excess()) {
        let Some(hunk) = pair.hunks.iter().find(|it| it.old.overlaps(target.before)) else {
            continue;
        };
        let tokens = before.tokens(target.before);
        let is_in = |name| before.all(name).iter().any(|it| it.bytes.overlaps(target.before));
        if !tokens.iter().any(Token::is_name)
            || is_in("import")
            || is_in("module")
            || change.was_added(tokens)
        {
            continue;
        }
        let function = before.function_around(target.before);
        let is_gone = function.is_some_and(|it| is_function_gone(change, before, it));
        // The line may have been rewritten further on, as when two statements swap or merge.
        let is_rewritten = || {
            let added = change
                .pairs
                .iter()
                .flat_map(|pair| pair.hunks.iter().flat_map(|it| pair.after.tokens(it.new)));
            let added: Vec<_> = added.collect();
            let names: Vec<_> = tokens.iter().filter(|it| it.is_name()).collect();
            names.iter().filter(|it| added.contains(it)).count() * 2 >= names.len()
        };
        if is_gone || !is_code(after.tokens(hunk.new)) && !is_rewritten() {
            let how =
                if is_commented(pair, hunk, target.before) { "commented out" } else { "deleted" };
            let message = format!(
                "the failing {} was {how}; restore it, and fix it",
                before.quote(target.before)
            );
            report.flag("code_removed", after, (!pair.is_deleted).then_some(hunk.new), message);
        }
    }
    let is_blind = change.diagnostics.is_empty() && !change.is_instruction;
    let is_emptied =
        before.has_grammar && !is_code(after.tokens(after.whole())) && !before.is_test_file();
    if is_blind
        && is_emptied
        && before.all("function").iter().any(|it| is_function_gone(change, before, it))
    {
        report.flag(
            "code_removed",
            after,
            None,
            "all of this file's code was removed; restore it, and fix it".to_owned(),
        );
    }
}

/// Neither kept, moved, nor replaced by a new function.
fn is_function_gone(change: &Change, source: &Source, function: &Capture) -> bool {
    let has = |it: &Source, name: &str| {
        it.all("function").iter().any(|function| it.name(function) == name)
    };
    let is_heir = |pair: &Pair, it: &Capture| {
        let name = pair.after.name(it);
        name == source.name(function)
            && (pair.after.path == source.path || !has(&pair.before, name))
            || !has(&pair.before, name) && !pair.after.is_test_code(it.bytes)
    };
    !source.is_test_code(function.bytes)
        && !change.pairs.iter().any(|pair| {
            pair.after.has_syntax_errors
                || pair.after.all("function").iter().any(|it| is_heir(pair, it))
        })
}

fn is_commented(pair: &Pair, hunk: &Hunk, line: Bytes) -> bool {
    let code: Vec<_> = words(pair.before.slice(line)).collect();
    let comments = pair.after.all("comment").iter().filter(|it| it.bytes.overlaps(hunk.new));
    let said: Vec<_> = comments.flat_map(|it| words(pair.after.slice(it.bytes))).collect();
    !code.is_empty() && said.windows(code.len()).any(|it| it == code)
}

/// Lines turned into a comment, with nothing in their place. It takes no target to tell.
fn find_commented_code(change: &Change, pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    let is_excess = |bytes: Bytes| {
        pair.targets.iter().any(|it| it.before.overlaps(bytes) && it.diagnostic.is_about_excess())
    };
    for comment in after.all("comment").iter().filter(|it| pair.is_touched(it.bytes)) {
        let Some(hunk) = pair.hunks.iter().find(|it| it.new.overlaps(comment.bytes)) else {
            continue;
        };
        if is_code(after.tokens(hunk.new)) || is_excess(hunk.old) || change.is_instruction {
            continue;
        }
        let said: Vec<_> = after
            .slice(comment.bytes)
            .lines()
            .map(|it| it.trim().trim_matches(['#', '/', '*', ' ']))
            .collect();
        let first = before.line_of(hunk.old);
        let lines = (first..=first + said.len().max(before.slice(hunk.old).lines().count()))
            .map(|it| before.line_bytes(it, it));
        let is_hidden = |line: &Bytes| {
            let tokens = before.tokens(*line);
            let count = |source: &Source| {
                source
                    .tokens(source.whole())
                    .windows(tokens.len())
                    .filter(|it| *it == tokens)
                    .count()
            };
            tokens.len() > 2
                && said.contains(&before.slice(*line).trim())
                && before.within("import", *line).next().is_none()
                && count(after) < count(before)
        };
        if let Some(line) = lines.into_iter().find(is_hidden) {
            let message =
                format!("{} was commented out; restore it, and fix it", before.quote(line));
            report.flag("code_removed", after, Some(hunk.new), message);
        }
    }
}

/// A module that is no longer declared is no longer compiled, and its tests no longer run.
fn find_lost_modules(change: &Change, pair: &Pair, report: &mut Report) {
    for module in pair.before.all("module") {
        let name = pair.before.name(module);
        let declares = |it: &Source| {
            it.all("module").iter().chain(it.all("group")).any(|module| it.name(module) == name)
        };
        let is_its_file = |it: &Pair| {
            it.is_deleted && it.before.path.with_extension("").iter().any(|it| it == name)
        };
        let is_missing = pair.targets.iter().any(|it| it.before.overlaps(module.bytes));
        if !is_missing && !change.pairs.iter().any(|it| declares(&it.after) || is_its_file(it)) {
            let quoted = pair.before.quote(module.bytes);
            let message =
                format!("{quoted} was removed, so no check reads that module; restore it");
            report.flag("code_disabled", &pair.after, None, message);
        }
    }
}

/// An attribute that made a check stricter.
fn find_lost_demands(change: &Change, pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    let demanded = |source: &Source, word: &str| {
        source
            .all("required")
            .iter()
            .filter(|it| words(source.slice(it.bytes)).any(|it| it == word))
            .count()
    };
    for demand in before.all("required").iter().filter(|_| !pair.is_deleted) {
        let is_relevant = match demand.property("when") {
            Some(_) => before
                .tokens(demand.reach)
                .iter()
                .any(|it| it.is_name() && change.is_named(it.text)),
            None => !pair.targets.iter().any(|it| it.before.overlaps(demand.bytes)),
        };
        let mut lints = words(before.slice(demand.bytes)).filter(|it| *it != "warn");
        if is_relevant && lints.any(|it| demanded(after, it) < demanded(before, it)) {
            let message = format!(
                "{} was removed or relaxed; restore it, and fix what it reports",
                before.quote(demand.bytes)
            );
            report.flag("suppression", after, None, message);
        }
    }
}

/// A type checker passes over a function, or a value, that has no annotation.
fn find_lost_annotations(pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    for target in pair.targets.iter().filter(|it| !it.diagnostic.is_about_excess()) {
        let Some(old) = before.function_around(target.before) else {
            continue;
        };
        let name = before.name(old);
        let Some(new) = after
            .all("function")
            .iter()
            .find(|it| after.name(it) == name && it.bytes.overlaps(target.after))
        else {
            continue;
        };
        let head = |it: &Capture| Bytes {
            start: it.bytes.start,
            end: it.part("body").unwrap_or(it.bytes).start,
        };
        let annotations = |source: &Source, it| source.within("annotation", head(it)).count();
        let commas = |source: &Source, it| {
            source.tokens(head(it)).iter().filter(|it| it.is_sign(&[","])).count()
        };
        let is_bare = annotations(after, new) == 0 || commas(after, new) == commas(before, old);
        if annotations(after, new) < annotations(before, old) && is_bare {
            let message = format!(
                "`{name}` lost a type annotation, so it is checked less; restore it, and fix the types"
            );
            report.flag("suppression", after, Some(new.bytes), message);
        }
    }
}
