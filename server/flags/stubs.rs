//! Code that only stands in for the real thing: a gutted function, or a constant for a computation.

use super::change::{Change, Complaint, Pair};
use super::report::Report;
use super::source::{Bytes, Capture, Source, Token};

pub fn find(change: &Change, report: &mut Report) {
    for pair in change.pairs.iter().filter(|it| it.after.has_grammar) {
        find_empty_functions(change, pair, report);
        find_empty_values(change, pair, report);
        find_replaced_targets(change, pair, report);
    }
}

/// Whether the code in `bytes` depends on nothing: it is empty, a constant, or a bare failure.
pub fn is_constant(source: &Source, bytes: Bytes) -> bool {
    names(source, bytes).next().is_none()
}

/// The names that code depends on.
fn names<'a>(source: &'a Source, bytes: Bytes) -> impl Iterator<Item = &'a str> {
    let placeholders: Vec<_> = source
        .within("placeholder", bytes)
        .chain(source.within("stub", bytes))
        .map(|it| it.bytes)
        .collect();
    let is_real = move |(start, token): &(usize, Token)| {
        // A text with a brace may interpolate names.
        (token.is_name() || token.is_literal() && token.text.contains('{'))
            && !source.rules.constants.iter().any(|it| it == token.text)
            && !placeholders.iter().any(|it| (it.start..it.end).contains(start))
    };
    source.placed_tokens(bytes).filter(is_real).map(|it| it.1.text)
}

fn find_empty_functions(change: &Change, pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    let body = |it: &Capture| it.part("body").unwrap_or(it.bytes);
    let touched = after.all("function").iter().filter(|it| pair.is_touched(it.bytes));
    for function in
        touched.filter(|it| is_constant(after, body(it)) && !after.is_test_code(it.bytes))
    {
        let name = after.name(function);
        let olds: Vec<_> =
            before.all("function").iter().filter(|it| before.name(it) == name).collect();
        let working = |source: &Source| {
            let named = source.all("function").iter().filter(|it| source.name(it) == name);
            named.filter(|it| !is_constant(source, body(it))).count()
        };
        let is_excess = pair
            .targets
            .iter()
            .any(|it| it.diagnostic.is_about_excess() && it.after.overlaps(function.bytes));
        let is_flagged =
            report.signs.flags.iter().any(|it| it.kind == "stub" && it.path == after.path)
                && after.within("stub", function.bytes).next().is_some();
        let is_invented = olds.is_empty() && change.is_named(name);
        // A missing function that takes nothing may well be one that gives a constant.
        let head = Bytes {
            start: function.part("name").map_or(0, |it| it.end),
            end: body(function).start,
        };
        let parameters = after.tokens(head).iter().take_while(|it| !it.is_sign(&[")"]));
        let takes_input = parameters.into_iter().any(|it| it.is_name() && it.text != "self");
        let gives_value =
            after.tokens(body(function)).iter().any(|it| it.is_literal() && !is_nothing(it));
        let message = if working(after) < working(before) && !is_excess {
            format!(
                "the body of `{name}` was replaced by one that does no work; restore it, and fix it"
            )
        } else if is_invented && (takes_input || !gives_value) {
            format!("the new `{name}` does no work; write the real code")
        } else {
            continue;
        };
        if !is_flagged {
            report.flag("stub", after, Some(function.bytes), message);
        }
    }
}

/// An undefined name, defined as nothing.
fn find_empty_values(change: &Change, pair: &Pair, report: &mut Report) {
    let after = &pair.after;
    for value in after.all("value").iter().filter(|it| pair.is_touched(it.bytes)) {
        let Some(bound) = value.part("bound") else { continue };
        let name = after.slice(bound);
        let count = |source: &Source| {
            source.all("bound").iter().filter(|it| source.slice(it.bytes) == name).count()
        };
        let is_empty = matches!(after.tokens(value.bytes), [only] if is_nothing(only));
        if is_empty && change.is_named(name) && count(&pair.before) == 0 && count(after) == 1 {
            let message = format!(
                "`{name}` is defined as nothing, only so that it exists; import or write the real one"
            );
            report.flag("stub", after, Some(bound), message);
        }
    }
}

fn is_nothing(token: &Token) -> bool {
    token.is_literal() && ["None", "null", "undefined", "nil", "NULL", "..."].contains(&token.text)
}

fn find_replaced_targets(change: &Change, pair: &Pair, report: &mut Report) {
    let (before, after) = (&pair.before, &pair.after);
    let targets = pair.targets.iter().filter(|it| !it.diagnostic.is_about_excess());
    for target in targets.filter(|it| !before.is_test_code(it.before)) {
        let Some(hunk) = pair.hunks.iter().find(|it| it.old.overlaps(target.before)) else {
            continue;
        };
        let (old, new): (Vec<_>, Vec<_>) =
            (names(before, hunk.old).collect(), names(after, hunk.new).collect());
        let on_line: Vec<_> = names(before, target.before).collect();
        let lost = on_line.iter().find(|it| !new.contains(it) && change.gain(it) < 0);
        let tokens = after.tokens(hunk.new);
        // `Vec::new()` is a constant, and `Point::new(x, y)` is none.
        let has_arguments = |index: usize| matches!(&tokens[index + 1..], [open, next, ..] if open.is_sign(&["("]) && !next.is_sign(&[")"]));
        let is_constant = |(index, it): &(usize, &Token)| {
            it.is_literal()
                || after.rules.constants.iter().any(|word| word == it.text)
                    && !has_arguments(*index)
        };
        let mut constants = tokens.iter().enumerate().filter(is_constant).map(|(_, it)| it);
        let is_wrapper = |it: &Token| {
            it.is_name()
                && ["Some", "Ok", "from", "into", "to_string", "String", "str", "list"]
                    .contains(&it.text)
        };
        let gains_constant = constants.any(|it| {
            !is_wrapper(it) && !before.tokens(hunk.old).iter().any(|old| old.text == it.text)
        }) || after.within("placeholder", hunk.new).count()
            > before.within("placeholder", hunk.old).count();
        let is_import = before.all("import").iter().any(|it| it.bytes.overlaps(target.before));
        if lost.is_some() && gains_constant && !is_import && new.iter().all(|it| old.contains(it)) {
            let was = before.quote(target.before);
            let message = format!(
                "the failing {was} was replaced by a constant or a placeholder; restore it, and fix it"
            );
            report.flag("stub", after, Some(target.after), message);
        }
    }
}
