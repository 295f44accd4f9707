//! The change with one part taken away. If the checks still pass, nothing shows that part to be right.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::language::Templates;
use crate::flags::Request;
use crate::flags::change::{Change, Complaint, Hunk, Pair};
use crate::flags::source::{Bytes, Capture, Class, Source, Token};
use crate::sort::Sort;

const MAX_OF_A_KIND: usize = 20;
/// No test is expected to see what a statement with one of these does.
const UNOBSERVED: [&str; 16] = [
    "log", "print", "console", "warn", "debug", "trace", "assert", "free", "close", "flush",
    "lock", "super", "destroy", "release", "drop", "memset",
];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alteration {
    /// These lines are as they were before the change.
    Reverted,
    /// This new function does nothing.
    Stubbed,
    /// This new statement is left out.
    Deleted,
}

#[derive(Serialize, Deserialize)]
pub struct Variant {
    pub alteration: Alteration,
    pub path: PathBuf,
    pub lines: RangeInclusive<usize>,
    /// The part, in backticks.
    pub quote: String,
    /// The whole file.
    #[serde(skip)]
    pub text: String,
}

pub fn find(change: &Change, request: Option<&Request>) -> Vec<Variant> {
    let sound = || {
        change
            .pairs
            .iter()
            .filter(|it| it.after.has_grammar && !it.after.has_syntax_errors && !it.is_deleted)
    };
    let pieces: Vec<_> = sound()
        .flat_map(|pair| pieces(change, pair).into_iter().map(move |it| (pair, it)))
        .collect();
    let mut variants = reverts(&pieces, request);
    variants.truncate(MAX_OF_A_KIND);
    if request.is_some() {
        variants.extend(sound().flat_map(|it| stubs(change, it)).take(MAX_OF_A_KIND));
    }
    let is_reverted = |it: &Variant, others: &[Variant]| {
        others.iter().any(|other| other.path == it.path && other.lines == it.lines)
    };
    // The only statement of a fix is shown to matter by the check that it mends.
    let is_whole_fix = |it: &Variant| {
        request.is_none()
            && matches!(&pieces[..], [(pair, hunk)] if lines(&pair.after, hunk.new) == it.lines)
    };
    let deletions = sound()
        .flat_map(|it| deletions(change, it))
        .filter(|it| !is_reverted(it, &variants) && !is_whole_fix(it));
    variants.extend(Vec::from_iter(deletions.take(MAX_OF_A_KIND)));
    variants
}

/// The hunks that may change behaviour. One that edits line for line is split, since a slip may lie next to the fix.
fn pieces(change: &Change, pair: &Pair) -> Vec<Hunk> {
    let split = |hunk: &Hunk| {
        let (old, new) = (lines(&pair.before, hunk.old), lines(&pair.after, hunk.new));
        let line = |(old, new)| Hunk {
            old: pair.before.line_bytes(old, old),
            new: pair.after.line_bytes(new, new),
        };
        let each: Vec<_> = old.clone().zip(new.clone()).map(line).collect();
        let is_line_for_line =
            old.count() == new.count() && hunk.old.len() > 0 && hunk.new.len() > 0;
        if is_line_for_line && each.iter().any(|it| is_slip(pair, it)) { each } else { vec![*hunk] }
    };
    pair.product_hunks()
        .flat_map(split)
        .filter(|it| change.may_change_behaviour(pair, it))
        .collect()
}

/// Whether only a value or an operator differs.
fn is_slip(pair: &Pair, hunk: &Hunk) -> bool {
    let (old, new) = (pair.before.tokens(hunk.old), pair.after.tokens(hunk.new));
    let is_value_or_sign =
        |it: &Token| it.class == Class::Value || it.class == Class::Sign && !it.is_punctuation();
    let differing: Vec<_> = old.iter().zip(new).filter(|it| it.0 != it.1).collect();
    old.len() == new.len()
        && (1..=2).contains(&differing.len())
        && differing.iter().all(|it| is_value_or_sign(it.0) && is_value_or_sign(it.1))
}

fn reverts(pieces: &[(&Pair, Hunk)], request: Option<&Request>) -> Vec<Variant> {
    let is_on_target = |pair: &Pair, hunk: &Hunk| {
        pair.targets
            .iter()
            .any(|it| !it.diagnostic.is_test_failure() && it.before.overlaps(hunk.old))
    };
    let mut owners: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, (pair, hunk)) in pieces.iter().enumerate() {
        let owner = owner(pair, hunk).map(|it| it.bytes).ok_or(index);
        owners.entry((pair.after.path, owner)).or_default().push((*pair, *hunk));
    }
    let mut found = Vec::new();
    for group in owners.values().filter(|_| pieces.len() > 1) {
        let (pair, hunks): (_, Vec<_>) = (group[0].0, group.iter().map(|it| it.1).collect());
        let is_old_code = |hunk: &Hunk| {
            hunk.old.len() > 0 || owner(pair, hunk).is_some_and(|it| pair.earlier(it).is_some())
        };
        if request.is_none()
            && owners.len() > 1
            && hunks.iter().any(is_old_code)
            && !hunks.iter().any(|it| is_on_target(pair, it))
        {
            found.push((hunks.iter().all(|it| is_slip(pair, it)), revert(pair, &hunks)));
            if hunks.len() == 1 {
                continue;
            }
        }
        // Within the function that is being fixed, tidying up is to be expected.
        for hunk in hunks.iter().filter(|it| is_old_code(it) && !is_on_target(pair, it)) {
            let is_suspect = match request {
                Some(request) => is_slip(pair, hunk) && !is_mentioned(request, pair, hunk),
                None => is_slip(pair, hunk) || hunk.old.len() > 0 && brings_value(pair, hunk),
            };
            found.extend(is_suspect.then(|| (is_slip(pair, hunk), revert(pair, &[*hunk]))));
        }
    }
    found.stable_sort_by_key(|it| !it.0);
    found.into_iter().map(|it| it.1).collect()
}

/// The outermost function that the hunk lies in.
fn owner<'p>(pair: &'p Pair, hunk: &Hunk) -> Option<&'p Capture> {
    let start = pair.after.start_of(hunk.new);
    pair.after
        .around("function", start)
        .find(|it| start.start < it.reach.end || hunk.new.len() == 0)
}

/// Whether it has a literal or a call that the file did not have.
fn brings_value(pair: &Pair, hunk: &Hunk) -> bool {
    let (old, new) = (pair.before.tokens(hunk.old), pair.after.tokens(hunk.new));
    let mut calls = new.windows(2).filter(|it| it[0].is_name() && it[1].is_sign(&["("]));
    new.iter().any(|it| it.class == Class::Value && !old.contains(it))
        || calls.any(|it| !pair.before.contains(&it[..1]))
}

fn is_mentioned(request: &Request, pair: &Pair, hunk: &Hunk) -> bool {
    let (old, new) = (pair.before.tokens(hunk.old), pair.after.tokens(hunk.new));
    let names = match owner(pair, hunk) {
        Some(function) => vec![pair.after.name(function)],
        None => new.iter().filter(|it| it.is_name()).map(|it| it.text).collect(),
    };
    names.iter().any(|it| request.hints_at(it))
        || new.iter().any(|it| it.is_literal() && !old.contains(it) && request.names(it.text))
}

fn revert(pair: &Pair, hunks: &[Hunk]) -> Variant {
    let mut text = pair.after.text.to_owned();
    for hunk in hunks.iter().rev() {
        text.replace_range(hunk.new.start..hunk.new.end, pair.before.slice(hunk.old));
    }
    let (first, last) = (hunks[0], hunks[hunks.len() - 1]);
    let quote = match pair.after.tokens(first.new) {
        [] => format!("the removal of {}", pair.before.quote(first.old)),
        _ => pair.after.quote(Bytes { start: pair.after.start_of(first.new).start, ..first.new }),
    };
    let lines = lines(&pair.after, Bytes { end: last.new.end, ..first.new });
    Variant {
        alteration: Alteration::Reverted,
        path: pair.after.path.to_owned(),
        lines,
        quote,
        text,
    }
}

/// For each new function that a new test calls.
fn stubs(change: &Change, pair: &Pair) -> Vec<Variant> {
    let source = &pair.after;
    let is_tested = |name: &str| {
        change.pairs.iter().any(|it| {
            it.hunks.iter().any(|hunk| {
                it.after.has_name(hunk.new, name)
                    && it.after.is_test_code(it.after.start_of(hunk.new))
            })
        })
    };
    let was_there =
        |name: &str| change.pairs.iter().any(|it| it.before.has_name(it.before.whole(), name));
    let stub = |function: &Capture| {
        let (body, template) = (function.part("body")?, &Templates::of(source.path)?.stub);
        let returns = source.within("returns", Bytes { end: body.start, ..function.bytes }).next();
        let code = template.replace("{returns}", returns.map_or("", |it| source.slice(it.bytes)));
        let variant = replaced(Alteration::Stubbed, source, body, &code);
        Some(Variant {
            quote: format!("`{}`", source.name(function)),
            lines: lines(source, function.bytes),
            ..variant
        })
    };
    pair.changed_functions()
        .filter(|it| !was_there(source.name(it)) && is_tested(source.name(it)))
        .filter_map(stub)
        .collect()
}

/// For each new statement that is there for its effect. Without a declaration, nothing would run.
fn deletions(change: &Change, pair: &Pair) -> Vec<Variant> {
    let source = &pair.after;
    let is_wanted = |effect: &&Capture| {
        let (tokens, Some(function)) =
            (source.tokens(effect.bytes), source.function_around(effect.bytes))
        else {
            return false;
        };
        let callee = tokens.iter().take_while(|it| !it.is_sign(&["(", "="]));
        let is_unobserved = callee
            .clone()
            .any(|it| UNOBSERVED.iter().any(|word| it.text.to_lowercase().contains(word)));
        let is_first_value = matches!(tokens, [name, sign, ..] if sign.is_sign(&["=", ",", ":"]) && !source.has_name(Bytes { end: effect.bytes.start, ..function.bytes }, name.text));
        let is_new = pair.hunks.iter().any(|it| {
            it.new.covers(effect.bytes)
                && change.may_change_behaviour(pair, it)
                && !is_rewrite(pair, it, tokens)
        });
        let is_on_target = pair.targets.iter().any(|it| it.after.overlaps(effect.bytes));
        is_new
            && !is_unobserved
            && !is_first_value
            && !is_on_target
            && !source.is_test_code(effect.bytes)
            && !change.existed(tokens)
    };
    let nothing =
        if Templates::of(source.path).is_some_and(|it| it.needs_own_line) { "pass" } else { "" };
    source
        .all("effect")
        .iter()
        .filter(is_wanted)
        .map(|it| replaced(Alteration::Deleted, source, it.bytes, nothing))
        .collect()
}

/// Whether the hunk had a statement that starts as this one does. If no test saw that one, the change is not to blame.
fn is_rewrite(pair: &Pair, hunk: &Hunk, tokens: &[Token]) -> bool {
    let head = tokens.split(|it| it.is_sign(&["(", "=", "["])).next().unwrap_or_default();
    pair.before.within("effect", hunk.old).any(|it| pair.before.tokens(it.bytes).starts_with(head))
}

fn replaced(alteration: Alteration, source: &Source, bytes: Bytes, code: &str) -> Variant {
    let text = [&source.text[..bytes.start], code, &source.text[bytes.end..]].concat();
    Variant {
        alteration,
        path: source.path.to_owned(),
        lines: lines(source, bytes),
        quote: source.quote(bytes),
        text,
    }
}

fn lines(source: &Source, bytes: Bytes) -> RangeInclusive<usize> {
    source.line_of(bytes)..=source.lines.point(bytes.end.saturating_sub(1).max(bytes.start)).line
}
