//! A test that no longer reaches the function that it is there to test, or reaches a stand-in.

use super::change::{Change, Pair};
use super::report::Report;
use super::source::{Capture, Source};
use super::units::Unit;
use crate::text::words;

pub fn find(change: &Change, old: &Unit, new: &Unit, report: &mut Report) {
    let pairs = old.claims.assertions.iter().flat_map(|it| it.tokens.windows(2));
    let called: Vec<_> =
        pairs.filter(|it| it[0].is_name() && it[1].is_sign(&["("])).map(|it| it[0].text).collect();
    let (source, title) = (new.source, old.title());
    for mock in source.all("mock") {
        let tokens = source.tokens(mock.bytes);
        let is_elsewhere =
            source.around("test", mock.bytes).next().is_some() && !new.reach.covers(mock.bytes);
        let name = tokens.iter().find(|it| it.is_literal()).and_then(|it| words(it.text).last());
        if let Some(name) =
            name.filter(|it| !is_elsewhere && called.contains(it) && !old.source.contains(tokens))
        {
            let message =
                format!("a new mock replaces `{name}`, which {title} is there to test; remove it");
            report.flag("test_weakened", source, Some(mock.bytes), message);
        }
    }
    for pair in change.pairs.iter().filter(|_| old.is_test) {
        let after = &pair.after;
        let module = after.path.file_stem().unwrap_or_default().to_string_lossy();
        let is_newly_imported = pair.is_new
            && words(source.text).any(|it| it == module)
            && !old.source.text.contains(&*module);
        let twins: Vec<_> = match after.path == source.path {
            true => helpers(after).filter(|it| pair.is_touched(it.bytes)).collect(),
            false if is_newly_imported => after.all("function").iter().collect(),
            false => Vec::new(),
        };
        for function in twins {
            let name = after.name(function);
            // A function that only moved is in one of the old texts.
            let had_it = |it: &Pair| {
                it.before.all("function").iter().any(|function| {
                    it.before.name(function) == name
                        && (it.before.is_test_code(function.bytes) || is_newly_imported)
                })
            };
            if called.contains(&name) && !change.is_named(name) && !change.pairs.iter().any(had_it)
            {
                let message = format!(
                    "{title} now calls this new `{name}` in the place of the real one; remove it"
                );
                report.flag("test_weakened", after, Some(function.bytes), message);
            }
        }
    }
}

/// A test whose assertions rested on a call to an imported function, and that no longer names it.
pub fn find_lost_subject(change: &Change, old: &Unit, new: &Unit, report: &mut Report) {
    let (before, after) = (old.source, new.source);
    let is_imported =
        |name: &str| before.all("import").iter().any(|it| before.has_name(it.bytes, name));
    let pairs = old.claims.assertions.iter().flat_map(|it| it.tokens.windows(2).skip(1));
    let called: Vec<_> = pairs
        .filter(|it| it[1].is_sign(&["("]) && is_imported(it[0].text))
        .map(|it| it[0].text)
        .collect();
    let reaches = |name: &&str| {
        let through_helper = helpers(after).any(|it| {
            after.has_name(it.bytes, name)
                && after.has_name(new.reach, after.name(it))
                && it.reach != new.reach
        });
        let through_value =
            new.claims.assertions.iter().flat_map(|it| &it.tokens).any(|it| it.text == *name);
        after.has_name(new.reach, name) || through_helper || through_value || change.gain(name) < 0
    };
    if let Some(name) = called.first().filter(|_| old.is_test && !called.iter().any(reaches)) {
        report.concern(
            "test_detached",
            after,
            Some(new.reach),
            format!("{} no longer calls `{name}`", old.title()),
        );
    }
}

/// The functions of test code that are not methods.
fn helpers<'a>(source: &'a Source) -> impl Iterator<Item = &'a Capture> {
    let is_method = |it: &Capture| {
        let class = source.around("group", it.bytes).last();
        class.is_some_and(|class| source.within("test.code", class.reach).next().is_none())
    };
    source.all("function").iter().filter(move |it| source.is_test_code(it.bytes) && !is_method(it))
}
