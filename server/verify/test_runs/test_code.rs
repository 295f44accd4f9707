//! Tells test code from the code under test, so that a change's tests can run without the rest of it.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use crate::context::syntax::{Kind, Language, Outline, Symbol};
use crate::run::FileChange;
use crate::shadow::View;
use crate::text::{self, Edit};

/// A test, a class of tests, or an item that is only built for tests.
struct Item {
    byte_range: Range<usize>,
    /// The modules around it.
    home: Vec<String>,
}

pub fn is_test_file(path: &Path) -> bool {
    path.iter().map(|part| part.to_string_lossy()).any(|part| {
        ["test", "conftest.", "__tests__"].iter().any(|start| part.starts_with(start))
            || ["_test.", "_tests.", ".test.", ".spec."].iter().any(|mark| part.contains(mark))
    })
}

/// The original project with the tests of `view`. A file for which `is_all_tests` holds is taken whole.
pub fn with_tests_only(view: &View, is_all_tests: fn(&Path) -> bool) -> Result<View> {
    let mut tests_only = view.without_edits();
    for FileChange { path, before, after } in view.proposal().changes {
        let Some(after) = after else { continue };
        match before {
            Some(before) if !is_all_tests(&path) => {
                tests_only.write(&path, &transplant(&path, &before, &after))?;
            }
            None if !is_test_file(&path) && items(&path, &after).0.is_empty() => {}
            _ => tests_only.write(&path, &after)?,
        }
    }
    Ok(tests_only)
}

/// Where the test code of a file lies, in bytes.
pub fn ranges(path: &Path, text: &str) -> Vec<Range<usize>> {
    items(path, text).0.into_iter().map(|item| item.byte_range).collect()
}

/// The names of the test functions that `change` adds.
pub fn added_tests(change: &FileChange) -> Vec<String> {
    let tests = |text: &Option<std::sync::Arc<str>>| -> Vec<(Vec<String>, String)> {
        let outline = outline(&change.path, text.as_deref().unwrap_or_default());
        let tests = outline.symbols.iter().filter(|it| it.is_test);
        tests.map(|it| (home(&outline, it), it.name.clone())).collect()
    };
    let old = tests(&change.before);
    tests(&change.after).into_iter().filter(|it| !old.contains(it)).map(|it| it.1).collect()
}

/// `before`, with the test code of `after` in place of its own.
fn transplant(path: &Path, before: &str, after: &str) -> String {
    let ((old, outline), (new, _)) = (items(path, before), items(path, after));
    let old_texts = old.iter().map(|item| &before[item.byte_range.clone()]);
    if old_texts.eq(new.iter().map(|item| &after[item.byte_range.clone()])) {
        return before.to_owned();
    }
    let end_of = |place: &[String]| {
        let Some((name, outer)) = place.split_last() else { return Some(before.len()) };
        let is_it = |it: &&Symbol| it.name == *name && home(&outline, it) == outer;
        before[..outline.symbols.iter().find(is_it)?.range.end].rfind('}')
    };
    let removals =
        old.into_iter().map(|it| Edit { byte_range: it.byte_range, new_text: "".into() });
    let additions = new.into_iter().filter_map(|item| {
        let (end, new_text) = (end_of(&item.home)?, format!("\n{}\n", &after[item.byte_range]));
        Some(Edit { byte_range: end..end, new_text })
    });
    let edits: Vec<_> = removals.chain(additions).collect();
    text::apply(before, &edits).unwrap_or_else(|| before.to_owned())
}

/// The outermost ones, in order.
fn items(path: &Path, text: &str) -> (Vec<Item>, Outline) {
    let outline = outline(path, text);
    let mut items: Vec<Item> = Vec::new();
    for (index, symbol) in outline.symbols.iter().enumerate() {
        let mut heading =
            text[symbol.range.clone()].lines().take(symbol.line + 1 - symbol.first_line);
        let holds_tests =
            || outline.symbols.iter().any(|it| it.parent == Some(index) && it.is_test);
        let is_test_code = symbol.is_test
            || heading.any(|line| line.trim_start().starts_with("#[cfg(test)]"))
            || (symbol.kind == Kind::Class && holds_tests());
        if is_test_code && items.last().is_none_or(|it| it.byte_range.end <= symbol.range.start) {
            items.push(Item { byte_range: symbol.range.clone(), home: home(&outline, symbol) });
        }
    }
    (items, outline)
}

fn outline(path: &Path, text: &str) -> Outline {
    Language::of(path).map(|language| language.outline(text)).unwrap_or_default()
}

fn home(outline: &Outline, symbol: &Symbol) -> Vec<String> {
    let parent = |symbol: &Symbol| symbol.parent.map(|index| &outline.symbols[index]);
    let outward = std::iter::successors(parent(symbol), |it| parent(it));
    let mut names: Vec<_> = outward.map(|it| it.name.clone()).collect();
    names.reverse();
    names
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(path: &str, before: &str, after: &str, expected: &str) {
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(words(&super::transplant(path.as_ref(), before, after)), words(expected));
    }

    #[test]
    fn only_the_tests_are_carried_over() {
        check(
            "a.rs",
            "#[cfg(test)]\nmod t { #[test] fn a() {} }\nfn f() { 1 }\n",
            "use x::y;\n#[cfg(test)]\nmod t { #[test] fn a() {} #[test] fn b() {} }\nfn f() { 2 }\n",
            "fn f() { 1 } #[cfg(test)] mod t { #[test] fn a() {} #[test] fn b() {} }",
        );
        check(
            "a.rs",
            "mod m {\r\n fn f() { 1 }\r\n}\r\nfn g() {}",
            "mod m {\r\n fn f() { 2 }\r\n #[test]\r\n fn a() {}\r\n #[test]\r\n fn b() {}\r\n}\r\nfn g() {}",
            "mod m { fn f() { 1 } #[test] fn a() {} #[test] fn b() {} } fn g() {}",
        );
        check(
            "a.rs",
            "fn f() { 1 }",
            "fn f() { 2 }\n#[cfg(test)]\nmod t;",
            "fn f() { 1 } #[cfg(test)] mod t;",
        );
        check(
            "a.py",
            "def f():\n    return 1",
            "def f():\n    return 2\nclass TestF:\n    def test_f(self):\n        assert f() == 2\n",
            "def f(): return 1 class TestF: def test_f(self): assert f() == 2",
        );
    }
}
