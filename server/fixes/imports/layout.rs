//! Puts a name into a list, or a statement among others, in the order that they already keep.

use std::ops::Range;
use std::path::PathBuf;

use crate::fixes::place::Place;
use crate::text::{BYTE_ORDER_MARK, Edit};

pub type Order = fn(&str) -> String;

/// Where an import comes from. A file's groups stand in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Future,
    Standard,
    Dependency,
    Project,
    Relative,
}

pub struct Statement {
    /// With the comments and attributes that belong to it.
    pub range: Range<usize>,
    pub group: Group,
    /// What it is sorted by.
    pub key: String,
}

/// How many of `items` go before `new`, by the first of `orders` that they keep.
pub fn position(items: &[&str], new: &str, orders: &[Order]) -> usize {
    let is_kept = |order: &&Order| items.is_sorted_by_key(|it| order(it));
    let order = orders.iter().find(is_kept).unwrap_or(&orders[0]);
    items.iter().rposition(|it| order(it) <= order(new)).map_or(0, |index| index + 1)
}

/// `items` must not be empty.
pub fn into_list(
    place: &Place,
    items: &[Range<usize>],
    new: &str,
    orders: &[Order],
) -> Vec<(PathBuf, Edit)> {
    let texts: Vec<_> = items.iter().map(|it| &place.text[it.clone()]).collect();
    let indents: Option<Vec<_>> = items.iter().map(|it| indent_before(place, it.start)).collect();
    let index = position(&texts, new, orders);
    let last = &items[items.len() - 1];
    vec![match (items.get(index), indents) {
        (Some(next), Some(indents)) => {
            place.insertion(next.start, &format!("{new},\n{}", indents[index]))
        }
        (Some(next), None) => place.insertion(next.start, &format!("{new}, ")),
        (None, Some(indents)) if place.text[last.end..].starts_with(',') => {
            place.insertion(line_end(place, last.end), &format!("\n{}{new},", indents[0]))
        }
        (None, Some(indents)) => place.insertion(last.end, &format!(",\n{}{new}", indents[0])),
        (None, None) => place.insertion(last.end, &format!(", {new}")),
    }]
}

/// Puts `line` into its group, or starts that group. There is no edit if there are no statements.
pub fn among(
    place: &Place,
    statements: &[Statement],
    (line, group, key): (&str, Group, &str),
    orders: &[Order],
) -> Option<(PathBuf, Edit)> {
    let is_apart = |pair: &[Statement]| {
        place.text[pair[0].range.end..pair[1].range.start].matches('\n').count() > 1
    };
    let is_mixed = statements.windows(2).any(|it| it[0].group != it[1].group && !is_apart(it));
    let peers: Vec<_> = statements.iter().filter(|it| it.group == group).collect();
    let (previous, next, gap) = if peers.is_empty() {
        let previous = statements.iter().rfind(|it| it.group < group);
        (previous, statements.first()?, if is_mixed { "\n" } else { "\n\n" })
    } else {
        let keys: Vec<_> = peers.iter().map(|it| it.key.as_str()).collect();
        (position(&keys, key, orders).checked_sub(1).map(|it| peers[it]), peers[0], "\n")
    };
    let indent = indent_before(place, previous.unwrap_or(next).range.start).unwrap_or_default();
    Some(match previous {
        Some(it) => place.insertion(line_end(place, it.range.end), &format!("{gap}{indent}{line}")),
        None => place.insertion(next.range.start, &format!("{line}{gap}{indent}")),
    })
}

/// The white space before `offset`, if nothing else is before it on its line.
pub fn indent_before<'a>(place: &'a Place, offset: usize) -> Option<&'a str> {
    let line = place.text[..offset].rsplit('\n').next()?.trim_start_matches(BYTE_ORDER_MARK);
    line.trim().is_empty().then_some(line)
}

pub fn line_end(place: &Place, offset: usize) -> usize {
    place.text[offset..].find(['\r', '\n']).map_or(place.text.len(), |it| offset + it)
}

/// 0 for `snake_case`, 1 for `CamelCase` and 2 for `UPPER_CASE`.
pub fn case_of(name: &str) -> u8 {
    let name = name.split([' ', ':']).next().unwrap_or_default();
    match name.starts_with(char::is_uppercase) {
        true if name.len() > 1 && !name.contains(char::is_lowercase) => 2,
        is_capital => is_capital.into(),
    }
}
