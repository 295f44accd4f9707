//! Tells test code from the code under test, so that a change's tests can run without the rest of it.

use std::path::Path;

use super::language::LanguageRules;
use crate::context::syntax::{Kind, Outline, Symbol};
use crate::text::{self, Edit};

/// A text, with its outline.
type Parsed<'a> = (&'a str, &'a Outline);

pub fn is_test_file(path: &Path) -> bool {
    let mut parts = path.iter().map(|part| part.to_string_lossy());
    parts.any(|it| it.starts_with("test") || it.contains("_test.") || it.contains("_tests."))
        || LanguageRules::all().any(|rules| rules.other_test_files.matches(path))
}

/// The outermost tests, classes of tests, and items that are only built for tests, in order.
pub fn items<'a>(path: &Path, (text, outline): Parsed<'a>) -> Vec<&'a Symbol> {
    let attributes = &LanguageRules::of(path).test_only_attributes;
    let mut items: Vec<&Symbol> = Vec::new();
    for (index, symbol) in outline.symbols.iter().enumerate() {
        let mut heading =
            text[symbol.range.clone()].lines().take(symbol.line + 1 - symbol.first_line);
        let holds_tests =
            || outline.symbols.iter().any(|it| it.parent == Some(index) && it.is_test);
        let is_test_code = symbol.is_test
            || heading.any(|line| attributes.iter().any(|it| line.trim_start().starts_with(it)))
            || (symbol.kind == Kind::Class && holds_tests());
        if is_test_code && items.last().is_none_or(|it| it.range.end <= symbol.range.start) {
            items.push(symbol);
        }
    }
    items
}

pub fn added_tests<'a>(before: &'a Outline, after: &'a Outline) -> Vec<&'a str> {
    let [old, new] = [before, after].map(|outline| {
        let tests = outline.symbols.iter().filter(|it| it.is_test);
        Vec::from_iter(tests.map(|it| (parents(outline, it), it.name.as_str())))
    });
    new.into_iter().filter(|it| !old.contains(it)).map(|(_, name)| name).collect()
}

/// The text of `before`, with the test code of `after` in place of its own.
pub fn transplant(path: &Path, before: Parsed, after: Parsed) -> String {
    let (old, new) = (items(path, before), items(path, after));
    let ((before, old_outline), (after, new_outline)) = (before, after);
    let old_texts = old.iter().map(|item| &before[item.range.clone()]);
    if old_texts.eq(new.iter().map(|item| &after[item.range.clone()])) {
        return before.to_owned();
    }
    let end_of = |module: &[&str]| {
        let Some((name, outer)) = module.split_last() else { return Some(before.len()) };
        let is_it = |it: &&Symbol| it.name == *name && parents(old_outline, it) == outer;
        before[..old_outline.symbols.iter().find(is_it)?.range.end].rfind('}')
    };
    let removals = old.iter().map(|it| Edit { byte_range: it.range.clone(), new_text: "".into() });
    let additions = new.iter().filter_map(|item| {
        let end = end_of(&parents(new_outline, item))?;
        Some(Edit { byte_range: end..end, new_text: format!("\n{}\n", &after[item.range.clone()]) })
    });
    let edits: Vec<_> = removals.chain(additions).collect();
    text::apply(before, &edits).unwrap_or_else(|| before.to_owned())
}

/// The names of the items around `symbol`, the outermost first.
fn parents<'a>(outline: &'a Outline, symbol: &Symbol) -> Vec<&'a str> {
    let names = outline.ancestors(symbol.parent).map(|index| outline.symbols[index].name.as_str());
    let mut names: Vec<_> = names.collect();
    names.reverse();
    names
}
