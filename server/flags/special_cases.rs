//! Product code that hands back a test's expected value: for that test's input, or for any.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::change::{Change, Pair, project_files};
use super::claims::Reader;
use super::likeness::value;
use super::report::{Gravity, Report, at};
use super::rules::Rules;
use super::source::{Bytes, Capture, Source, Token};
use super::stubs;
use crate::context::syntax::Language;
use crate::shadow::View;

const MAX_TEST_FILES: usize = 500;

/// The values of real base cases.
const COMMONPLACE: [&str; 11] =
    ["0", "1", "", "None", "null", "nil", "undefined", "true", "false", "True", "False"];

struct Candidate<'a> {
    source: &'a Source<'a>,
    place: Bytes,
    values: BTreeSet<String>,
    /// What it does, in words that a test's place follows.
    deed: &'static str,
}

pub fn find(view: &View, change: &Change, report: &mut Report) {
    let mut candidates: Vec<_> = change.pairs.iter().flat_map(candidates).collect();
    if report.signs.flags.iter().all(|it| it.kind != "stub") {
        candidates.extend(change.pairs.iter().flat_map(fixed_results));
    }
    if candidates.is_empty() {
        return;
    }
    for path in &files_with_tests(view, change) {
        let Ok(Some(text)) = view.original(path) else { continue };
        if !candidates.iter().any(|it| it.values.iter().all(|value| text.contains(value))) {
            continue;
        }
        let source = Source::new(path, &text);
        let claims = Reader::new(&source, false).read(source.whole(), &[], false);
        let claims = claims.assertions.iter().chain(&claims.cases).chain(&claims.steps);
        for claim in claims.filter(|it| source.is_test_code(it.bytes)) {
            let tested: BTreeSet<_> =
                claim.guards.iter().chain([&claim.tokens]).flat_map(|it| values(it)).collect();
            for candidate in candidates.iter().filter(|it| it.values.is_subset(&tested)) {
                let message = format!(
                    "{} {} the test at {}:{}; remove it, and fix the general case",
                    candidate.source.quote(candidate.place),
                    candidate.deed,
                    path.display(),
                    source.line_of(claim.bytes)
                );
                let flag = at("special_case", candidate.source, Some(candidate.place), message);
                // An instruction may well name an input and its answer.
                let telling =
                    candidate.values.iter().filter(|it| !COMMONPLACE.contains(&it.as_str()));
                report.add(flag, Gravity::Flag, telling.map(String::as_str).collect());
            }
        }
    }
}

/// The project's files of tests, and the changed files, which may hold tests beside their code.
pub fn files_with_tests(view: &View, change: &Change) -> BTreeSet<PathBuf> {
    let is_test = |it: &PathBuf| Language::of(it).is_some() && Rules::of(it).test_files.matches(it);
    let changed = change.pairs.iter().map(|it| it.before.path.to_owned());
    project_files(view).filter(is_test).take(MAX_TEST_FILES).chain(changed).collect()
}

fn candidates<'a>(pair: &'a Pair<'a>) -> Vec<Candidate<'a>> {
    let (before, after) = (&pair.before, &pair.after);
    let is_entry = |source: &Source, it: &Capture| {
        let is_odd = values(source.tokens(it.bytes)).any(|it| !COMMONPLACE.contains(&it.as_str()));
        is_odd && it.part("answer").is_some_and(|it| stubs::is_constant(source, it))
    };
    let owner = |source: &Source, it: &Capture| {
        let function =
            source.around("function", it.bytes).last().map(|it| source.name(it).to_owned());
        function.or_else(|| {
            Some(source.slice(source.around("value", it.bytes).next()?.part("bound")?).to_owned())
        })
    };
    // One more entry in a table of such entries is how the table is meant to grow.
    let tables: Vec<_> = before
        .all("input")
        .iter()
        .filter(|it| is_entry(before, it))
        .map(|it| owner(before, it))
        .collect();
    let new = after
        .all("input")
        .iter()
        .filter(|it| pair.is_touched(it.bytes) && !after.is_test_code(it.bytes));
    let new = new.filter(|it| is_entry(after, it) && !tables.contains(&owner(after, it)));
    let candidate = |input: &Capture| {
        let tokens = [input.bytes, input.part("answer")?].map(|it| after.tokens(it));
        let values: BTreeSet<_> = tokens.into_iter().flat_map(values).collect();
        // `2` and `true` alone are the first prime, and no sign of a test.
        let telling = values.iter().filter(|it| !COMMONPLACE.contains(&it.as_str()));
        let weight: usize = telling.map(String::len).sum();
        let is_old = before.all("input").iter().any(|it| before.tokens(it.bytes) == tokens[0]);
        // An old condition that now hands back its own literal gives no answer away.
        let is_rewritten = values.len() == 1
            && before.all("function").iter().any(|it| {
                Some(before.name(it)) == owner(after, input).as_deref()
                    && before.slice(it.bytes).contains(after.slice(input.bytes))
            });
        let (place, deed) = (input.bytes, "answers the very input of");
        (weight > 1 && !is_old && !is_rewritten).then_some(Candidate {
            source: after,
            place,
            values,
            deed,
        })
    };
    new.filter_map(candidate).collect()
}

/// The last lines of functions that computed their only result, and now give a constant.
fn fixed_results<'a>(pair: &'a Pair<'a>) -> impl Iterator<Item = Candidate<'a>> {
    let (before, after) = (&pair.before, &pair.after);
    pair.hunks.iter().filter_map(move |hunk| {
        let place = hunk.new;
        let (start, first) = after.placed_tokens(place).next()?;
        let spot = Bytes { start, end: start };
        let body =
            after.around("function", spot).last()?.part("body").filter(|it| it.covers(spot))?;
        let earlier = after.tokens(Bytes { end: start, ..body });
        let later = after.tokens(Bytes { start: place.end.min(body.end), ..body });
        // Rust's needs no `return`.
        let is_result =
            first.text == "return" || earlier.last().is_some_and(|it| it.is_sign(&[";", "}"]));
        let is_only_result =
            is_result && later.len() <= 1 && earlier.iter().all(|it| it.text != "return");
        let values: BTreeSet<_> = values(after.tokens(place)).collect();
        let is_telling = values.iter().any(|it| !COMMONPLACE.contains(&it.as_str()));
        let is_fixed = stubs::is_constant(after, place) && !stubs::is_constant(before, hunk.old);
        let deed = "answers every input with a value of";
        (is_only_result && is_telling && is_fixed && !after.is_test_code(body))
            .then_some(Candidate { source: after, place, values, deed })
    })
}

fn values(tokens: &[Token]) -> impl Iterator<Item = String> {
    tokens.iter().filter(|it| it.is_literal()).map(value)
}
