//! Finds the places that a command's output names.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::index::Index;
use super::resolve::{normalize, unique};
use crate::run::Span;
use crate::sort::Sort;

const MAX_MENTIONS: usize = 400;
const MAX_PLACES: usize = 24;

/// `File "a.py", line 3`, `a.rs:3:1` and `a.ts(3,1)`.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"File "([^"\n]+)", line ([0-9]+)|([^\n:"'(\[<]{1,300}\.[A-Za-z]+)[:(]([0-9]+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The project's places first. Of a Python traceback, the innermost frame comes first.
pub fn places_in(index: &Index, output: &str) -> Vec<Span> {
    let (mut frames, mut others) = (Vec::new(), Vec::new());
    for mention in MENTION.captures_iter(output) {
        let list = if mention.get(1).is_some() { &mut frames } else { &mut others };
        let (_, [path, line]) = mention.extract();
        list.extend(line.parse::<usize>().ok().map(|line| (path, line)));
    }
    let mentions =
        frames.into_iter().rev().take(MAX_MENTIONS).chain(others.into_iter().take(MAX_MENTIONS));
    let locate = |(text, line)| Some(Span::line(file_at_end_of(index, text)?, line));
    let mut places = unique(unique(mentions).into_iter().filter_map(locate).take(4 * MAX_PLACES));
    places.stable_sort_by_key(|place| !index.is_own(&place.path));
    places.truncate(MAX_PLACES);
    places
}

/// A path may hold spaces, so each word in turn is tried as its start.
fn file_at_end_of(index: &Index, text: &str) -> Option<PathBuf> {
    let starts = [0].into_iter().chain(text.match_indices(' ').map(|(offset, _)| offset + 1));
    let paths = starts.map(|start| Path::new(&text[start..]));
    let paths: Vec<_> =
        paths.filter_map(|it| normalize(it.strip_prefix(index.root()).unwrap_or(it))).collect();
    let exact = paths.iter().find(|path| index.has(path)).cloned();
    // The command may have run in a folder below the root.
    let below = || {
        let end = paths.last()?;
        let mut fitting = index.entries().filter(|entry| entry.path.ends_with(end));
        fitting.next().filter(|_| fitting.next().is_none()).map(|entry| entry.path.clone())
    };
    exact.or_else(below).filter(|path| index.text(path).is_ok())
}
