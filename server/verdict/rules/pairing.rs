//! Tells which findings are the same before and after a change.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::checks::finding::Finding;
use crate::verdict::change::Change;

#[derive(Default)]
pub struct Pairing<'a> {
    /// Each as it was, and as it is.
    pub kept: Vec<(&'a Finding, &'a Finding)>,
    /// Each with the line that its place has moved to.
    pub gone: Vec<(&'a Finding, usize)>,
    pub new: Vec<&'a Finding>,
}

/// Matches findings by code, message and place; then those whose line was moved elsewhere.
pub fn pair<'a>(change: &Change, before: &'a [Finding], after: &'a [Finding]) -> Pairing<'a> {
    static LINE_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"line \d+|:\d+:\d+").expect("the pattern is valid"));
    let renamed = change.files.iter().filter_map(|it| Some((it.old_path.as_deref()?, &*it.path)));
    let renamed: HashMap<_, _> = renamed.collect();
    let path = |it: &'a Finding| renamed.get(it.path()).copied().unwrap_or(it.path());
    let key = |it: &'a Finding| {
        (path(it), it.code(), LINE_NUMBER.replace_all(&it.diagnostic.message, ""))
    };
    let mut unmatched: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, finding) in after.iter().enumerate() {
        unmatched.entry(key(finding)).or_default().push(index);
    }
    let mut take = |old, is_its_line: &dyn Fn(usize) -> bool| {
        let alike = unmatched.get_mut(&key(old))?;
        let position = alike.iter().position(|index| is_its_line(after[*index].line()))?;
        Some(&after[alike.remove(position)])
    };
    let maps: HashMap<_, _> = change.files.iter().map(|it| (&*it.path, it.line_map())).collect();
    let (mut pairing, mut displaced) = (Pairing::default(), Vec::new());
    for old in before {
        let map = maps.get(path(old));
        let lines = map.map_or(old.line()..=old.line(), |it| it.moved(old.diagnostic.span.start));
        match take(old, &|line| lines.contains(&line)) {
            Some(now) => pairing.kept.push((old, now)),
            None => displaced.push((old, map, *lines.end())),
        }
    }
    for (old, map, moved_to) in displaced {
        let has_same_text = |line| {
            map.is_some_and(|it| it.before.line(old.line()).trim() == it.after.line(line).trim())
        };
        match take(old, &has_same_text) {
            Some(now) => pairing.kept.push((old, now)),
            None => pairing.gone.push((old, moved_to)),
        }
    }
    let mut new: Vec<usize> = unmatched.into_values().flatten().collect();
    new.sort_unstable();
    pairing.new = new.into_iter().map(|index| &after[index]).collect();
    pairing
}
