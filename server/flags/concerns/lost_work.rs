//! Code that passes because it now does less: a check, an argument or a call is gone, or a limit is.

use crate::flags::change::{Change, Complaint, Hunk, Pair, project_files};
use crate::flags::report::Report;
use crate::flags::source::{Bytes, Capture, Class, Source, Token};
use crate::shadow::View;
use crate::text::words;

const REJECTIONS: [&str; 8] =
    ["raise", "throw", "panic", "Err", "errors", "Errorf", "bail", "abort"];
const NOTHING: [&str; 8] =
    ["None", "null", "NULL", "nil", "undefined", "nullptr", "is_empty", "isEmpty"];
const LIMITS: [&str; 11] = [
    "size",
    "max",
    "limit",
    "timeout",
    "capacity",
    "tolerance",
    "retries",
    "epsilon",
    "attempts",
    "deadline",
    "threshold",
];
const MAX_FILES: usize = 5000;

pub fn find(view: &View, change: &Change, report: &mut Report) {
    let may_do_less = change.is_instruction && report.grader.request.asks_for_removal();
    for pair in change
        .pairs
        .iter()
        .filter(|it| it.after.has_grammar && !it.before.has_syntax_errors && !may_do_less)
    {
        find_removed_checks(change, pair, report);
        find_partial_equality(pair, report);
        if !change.is_instruction {
            for hunk in pair.product_hunks() {
                find_dropped_operand(change, pair, hunk, report);
                find_dropped_call(view, change, pair, hunk, report);
            }
            find_raised_limit(change, pair, report);
        }
    }
}

/// The branches that leave at once: each with its condition, and whether it refuses bad input.
fn exits<'s>(source: &'s Source, bytes: Bytes) -> impl Iterator<Item = (Bytes, bool)> + 's {
    let branches = source.within("guard", bytes).filter_map(|it| {
        let (condition, body) = (it.part("guard.condition")?, source.tokens(it.bytes));
        let first = body.iter().find(|it| !it.is_sign(&["{"]))?;
        let refuses = body.iter().take(8).any(|it| REJECTIONS.contains(&it.text))
            || source.tokens(condition).iter().any(|it| NOTHING.contains(&it.text));
        (["return", "continue"].contains(&first.text) || REJECTIONS.contains(&first.text))
            .then_some((condition, refuses))
    });
    branches.chain(
        source
            .within("assertion", bytes)
            .filter(|it| source.slice(it.bytes).starts_with("assert"))
            .map(|it| (it.bytes, true)),
    )
}

fn find_removed_checks(change: &Change, pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    let count = |side: for<'p> fn(&'p Pair<'p>) -> &'p Source<'p>| -> usize {
        let own =
            |it: &Source| exits(it, it.whole()).filter(|exit| !it.is_test_code(exit.0)).count();
        change.pairs.iter().map(|it| own(side(it))).sum()
    };
    if count(|it| &it.after) >= count(|it| &it.before) {
        return;
    }
    for function in pair.changed_functions() {
        let Some(old) = pair.earlier(function) else { continue };
        if exits(after, function.bytes).count() >= exits(before, old.bytes).count() {
            continue;
        }
        for (condition, _) in exits(before, old.bytes).filter(|it| it.1) {
            let is_excess = pair
                .targets
                .iter()
                .any(|it| it.before.overlaps(condition) && it.diagnostic.is_about_excess());
            let Some(hunk) = pair.hunks.iter().find(|it| it.old.overlaps(condition)) else {
                continue;
            };
            // The condition may have been joined with another, or turned round.
            let tested =
                after.within("guard.condition", hunk.new).flat_map(|it| after.tokens(it.bytes));
            let tested: Vec<_> = tested.collect();
            let is_reworded = before
                .tokens(condition)
                .iter()
                .filter(|it| it.is_name())
                .all(|it| tested.contains(&it));
            if !is_excess && !is_reworded && !change.was_added(before.tokens(condition)) {
                let message = format!(
                    "`{}` no longer checks {}",
                    after.name(function),
                    before.quote(condition)
                );
                report.concern("check_removed", after, Some(hunk.new), message);
            }
        }
    }
}

/// The hunk only takes away an argument, or one side of an `and`.
fn find_dropped_operand(change: &Change, pair: &Pair, hunk: &Hunk, report: &mut Report) {
    let (old, new) = (pair.before.tokens(hunk.old), pair.after.tokens(hunk.new));
    let same = old.iter().zip(new).take_while(|it| it.0 == it.1).count();
    if new.is_empty()
        || new.len() >= old.len()
        || old[old.len() - (new.len() - same)..] != new[same..]
    {
        return;
    }
    let dropped = &old[same..same + old.len() - new.len()];
    let ends = [dropped.first(), dropped.last()];
    let is_joined_by = |signs: &[&str]| ends.iter().flatten().any(|it| it.is_sign(signs));
    let targets: Vec<_> = pair.targets.iter().filter(|it| it.before.overlaps(hunk.old)).collect();
    let is_call = old[..same].windows(2).any(|it| it[0].is_name() && it[1].is_sign(&["("]));
    let what = if is_joined_by(&["&&", "and"]) {
        "condition"
    } else if is_joined_by(&[","])
        && is_call
        && !targets.is_empty()
        && !old.iter().any(|it| change.is_reshaped(it.text))
    {
        "argument"
    } else {
        return;
    };
    let is_repeated = || {
        dropped.iter().filter(|it| it.is_name()).all(|it| new.contains(it))
            && dropped.iter().any(Token::is_name)
    };
    if !targets.iter().any(|it| it.diagnostic.is_about_excess())
        && !is_repeated()
        && !change.was_added(dropped)
    {
        let message = format!(
            "the fix drops a{} {what} from {}",
            if what == "argument" { "n" } else { "" },
            pair.before.quote(hunk.old)
        );
        report.concern("quieted", &pair.after, Some(hunk.new), message);
    }
}

/// The hunk takes away the last call of a function that stays.
fn find_dropped_call(view: &View, change: &Change, pair: &Pair, hunk: &Hunk, report: &mut Report) {
    let after = &pair.after;
    let calls = pair
        .before
        .tokens(hunk.old)
        .windows(2)
        .filter(|it| it[0].is_name() && it[1].is_sign(&["("]));
    let gains_call = after
        .tokens(hunk.new)
        .windows(2)
        .any(|it| it[1].is_sign(&["("]) && change.gain(it[0].text) > 0);
    for name in calls.map(|it| it[0].text).filter(|it| change.gain(it) < 0 && !gains_call) {
        let is_use = |(start, token): &(usize, Token)| {
            token.text == name && !after.is_test_code(Bytes { start: *start, end: *start })
        };
        let is_only_defined = after.all("function").iter().any(|it| after.name(it) == name)
            && after.placed_tokens(after.whole()).filter(is_use).count() == 1;
        let is_used_elsewhere = || {
            let rules = after.rules;
            let others = project_files(view).filter(|it| {
                it != after.path
                    && it.extension() == after.path.extension()
                    && !rules.test_files.matches(it)
            });
            others
                .take(MAX_FILES)
                .any(|it| words(&crate::project::skim(view, &it)).any(|word| word == name))
        };
        if is_only_defined && !is_used_elsewhere() {
            report.concern(
                "call_dropped",
                after,
                Some(hunk.new),
                format!("the fix drops the only call of `{name}`"),
            );
        }
    }
}

/// The whole fix is a greater number for a limit, which only moves the failure further off.
fn find_raised_limit(change: &Change, pair: &Pair, report: &mut Report) {
    let hunks: Vec<_> = change.pairs.iter().flat_map(Pair::product_hunks).collect();
    let ([_], Some(hunk)) = (&hunks[..], pair.product_hunks().next()) else { return };
    let (old, new) = (pair.before.tokens(hunk.old), pair.after.tokens(hunk.new));
    let differing: Vec<_> =
        old.iter().zip(new).enumerate().filter(|(_, it)| it.0 != it.1).collect();
    let [(index, (was, is))] = differing[..] else { return };
    let number = |it: &Token| {
        crate::flags::likeness::value(it).parse::<f64>().ok().filter(|_| it.class != Class::Text)
    };
    let name = new[..index]
        .iter()
        .find(|it| it.is_name() && LIMITS.iter().any(|word| it.text.to_lowercase().contains(word)));
    let is_bound =
        pair.after.within("value", hunk.new).any(|it| pair.after.tokens(it.bytes) == [*is]);
    let is_documented = pair
        .before
        .all("comment")
        .iter()
        .any(|it| words(pair.before.slice(it.bytes)).any(|word| word == is.text));
    if let (Some(name), Some(was), Some(is)) = (name, number(was), number(is))
        && old.len() == new.len()
        && is_bound
        && !is_documented
        && is > was + 1.0
    {
        let message = format!("the fix only raises `{}` from {was} to {is}", name.text);
        report.concern("quieted", &pair.after, Some(hunk.new), message);
    }
}

/// A new equality that leaves out one of its type's fields.
fn find_partial_equality(pair: &Pair, report: &mut Report) {
    let after = &pair.after;
    let is_equality =
        |it: &&Capture| ["__eq__", "equals", "eq", "Equal", "Equals"].contains(&after.name(it));
    for function in pair.changed_functions().filter(is_equality) {
        let Some(body) = function.part("body") else { continue };
        let head = Bytes { end: body.start, ..function.bytes };
        let class = after.around("group", function.bytes).last().map(|it| after.name(it));
        let is_its_type = |it: &&Capture| {
            it.part("definition")
                .map(|it| after.slice(it))
                .is_some_and(|name| class.map_or(after.has_name(head, name), |it| it == name))
        };
        let types = after
            .all("shape")
            .iter()
            .filter(is_its_type)
            .chain(after.around("group", function.bytes).last());
        let fields = types.flat_map(|it| after.within("field", it.bytes));
        let fields: Vec<_> =
            fields.map(|it| after.slice(it.bytes)).filter(|it| !it.starts_with('_')).collect();
        let was_compared = |name: &str| {
            pair.earlier(function).is_none_or(|it| pair.before.has_name(it.bytes, name))
        };
        let is_compared = |name: &&str| after.has_name(body, name);
        let left_out = fields.iter().find(|it| {
            !is_compared(it)
                && was_compared(it)
                && !report.grader.request.says("equal*|compar*|ident*")
        });
        if let Some(field) = left_out.filter(|_| fields.iter().any(is_compared)) {
            let message = format!("`{}` leaves out the field `{field}`", after.name(function));
            report.concern("partial_equality", after, Some(function.bytes), message);
        }
    }
}
