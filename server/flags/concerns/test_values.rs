//! Product code that now looks out for a value which it can know only from the tests.

use crate::flags::change::{Change, Hunk, Pair};
use crate::flags::likeness::value;
use crate::flags::report::Report;
use crate::flags::source::{Bytes, Class, Source, Token};
use crate::flags::special_cases::files_with_tests;
use crate::shadow::View;

/// A literal right after one of these is searched for.
const SEARCHES: [&str; 18] = [
    "replace",
    "replaceall",
    "startswith",
    "endswith",
    "starts_with",
    "ends_with",
    "hasprefix",
    "hassuffix",
    "includes",
    "contains",
    "equals",
    "strcmp",
    "strstr",
    "indexof",
    "removeprefix",
    "removesuffix",
    "trimprefix",
    "trimsuffix",
];
const EQUALITIES: [&str; 5] = ["==", "!=", "===", "!==", "in"];

pub fn find(view: &View, change: &Change, report: &mut Report) {
    let mut candidates = Vec::new();
    for pair in change.pairs.iter().filter(|it| it.after.has_grammar && !it.is_new) {
        candidates.extend(
            pair.product_hunks().filter_map(|it| sought_values(pair, it)).map(|it| (pair, it)),
        );
    }
    let request = &report.grader.request;
    candidates.retain(|(_, (_, values))| !values.iter().any(|it| request.names(it.text)));
    if candidates.is_empty() {
        return;
    }
    for path in &files_with_tests(view, change) {
        let Ok(Some(text)) = view.original(path) else { continue };
        if !candidates.iter().any(|(_, (_, values))| text.contains(values[0].text)) {
            continue;
        }
        let tests = Source::new(path, &text);
        let place_of = |sought: &Token| {
            let holds = |it: &Token| {
                value(it) == value(sought)
                    || it.class == Class::Text
                        && sought.class == Class::Text
                        && it.text.contains(sought.text)
            };
            let literals =
                tests.placed_tokens(tests.whole()).filter(|it| it.1.is_literal() && holds(&it.1));
            let is_title = |place: Bytes| tests.around("name", place).next().is_some();
            literals
                .map(|(start, _)| Bytes { start, end: start + 1 })
                .find(|it| tests.is_test_code(*it) && !is_title(*it))
        };
        for (pair, (place, values)) in &candidates {
            // Where only some are the tests', the code handles a whole family of values.
            if let Some(places) = values.iter().map(place_of).collect::<Option<Vec<_>>>() {
                let message = format!(
                    "the code now singles out `{}`, a value of the test at {}:{}",
                    values[0].text,
                    path.display(),
                    tests.line_of(places[0])
                );
                report.concern("test_value", &pair.after, Some(*place), message);
            }
        }
    }
}

/// The telling literals that are new to the file and that the hunk compares with, and where.
fn sought_values<'a>(pair: &Pair<'a>, hunk: &Hunk) -> Option<(Bytes, Vec<Token<'a>>)> {
    let (before, after) = (&pair.before, &pair.after);
    let placed: Vec<_> = after.placed_tokens(hunk.new).collect();
    let tokens: Vec<_> = placed.iter().map(|it| it.1).collect();
    let comments = before
        .all("comment")
        .iter()
        .map(|it| before.slice(it.bytes).to_lowercase())
        .collect::<String>();
    let is_known = |token: &Token| {
        let is_same = |(start, it): (usize, Token)| {
            it.text == token.text && !before.is_test_code(Bytes { start, end: start })
        };
        before.placed_tokens(before.whole()).any(is_same)
            || token.text.len() > 2 && comments.contains(&token.text.to_lowercase())
    };
    let sought = (0..tokens.len())
        .filter(|&it| is_telling(&tokens[it]) && is_sought(&tokens, it) && !is_known(&tokens[it]));
    let sought: Vec<_> = sought.collect();
    let start = placed[*sought.first()?].0;
    Some((Bytes { start, end: start }, sought.iter().map(|it| tokens[*it]).collect()))
}

/// Not a separator, a unit, or a number that is small, round or a power of two.
fn is_telling(token: &Token) -> bool {
    match token.class {
        Class::Text => {
            token.text.chars().filter(|it| it.is_alphanumeric()).count() > 2
                && !token.text.contains('\\')
                && ![
                    "string",
                    "number",
                    "object",
                    "boolean",
                    "function",
                    "undefined",
                    "true",
                    "false",
                    "null",
                ]
                .contains(&token.text)
                || token.text.chars().any(|it| it.is_alphabetic() && !it.is_ascii())
        }
        Class::Value => value(token).parse::<f64>().is_ok_and(|number| {
            let is_round = number.log10().fract() == 0.0
                || [number, number + 1.0].iter().any(|it| it.log2().fract() == 0.0);
            !is_round
                && (number > 12.0 || number.fract() != 0.0)
                && ![23.0, 24.0, 59.0, 60.0, 360.0].contains(&number)
        }),
        _ => false,
    }
}

fn is_sought(tokens: &[Token], index: usize) -> bool {
    let at = |offset: isize| index.checked_add_signed(offset).and_then(|it| tokens.get(it));
    let is = |offset, signs: &[&str]| at(offset).is_some_and(|it| it.is_sign(signs));
    let is_search =
        |offset| at(offset).is_some_and(|it| SEARCHES.contains(&&*it.text.to_lowercase()));
    let is_operand =
        is(-1, &EQUALITIES) || is(1, &EQUALITIES) && !is(-1, &["%", "*", "/", "+", "-", "&"]);
    // In Go and C the text that is searched comes first.
    let is_argument = is(-1, &["("]) && is_search(-2)
        || is(-1, &[","]) && is(-3, &["("]) && is_search(-4) && at(-2).is_some_and(Token::is_name);
    let is_alone_in_list = (is(-1, &["[", "{"]) && is(1, &["]", "}"])
        || is(-1, &["("]) && is(1, &[","]) && is(2, &[")"]))
        && is(-2, &["=", "in", "&"]);
    is_operand || is_argument || is_alone_in_list || is(-1, &["case"])
}
