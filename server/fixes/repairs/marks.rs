//! A repair of one mark or word, and the marks that a parser misses in any language.

use crate::fixes::candidate::{Candidate, Meaning, cost};
use crate::fixes::place::{Place, ancestors};

/// Puts `new` in place of `old`, which stands at `offset`.
pub fn repair(place: &Place, offset: usize, old: &str, new: &str) -> Candidate {
    let line = crate::text::Lines::new(&place.text).point(offset).line;
    let title = match (old, new.trim()) {
        ("", new) => format!("add `{new}` on line {line}"),
        (old, "") => format!("remove `{old}` on line {line}"),
        (old, new) => format!("change `{old}` to `{new}` on line {line}"),
    };
    let edit = place.edit(offset..offset + old.len(), new);
    Candidate::new(title, vec![edit], cost::REPAIR).meaning(Meaning::Repair)
}

/// A parser notices a missing mark at the token after it.
pub fn punctuation(place: &Place) -> Vec<Candidate> {
    let message = &place.finding.diagnostic.message;
    let mark = if place.is_in("python") { ":" } else { ";" };
    let is_named = ["`", "'", "‘"].iter().any(|quote| message.contains(&format!("{quote}{mark}")));
    if !is_named && !place.is_in("rust") {
        return Vec::new();
    }
    let line_start = place.text[..place.range.start].rfind('\n').map_or(0, |it| it + 1);
    let rest = &place.text[place.range.start..];
    let line_end = place.range.start + rest.find('\n').unwrap_or(rest.len());
    let mut repairs = Vec::new();
    for limit in [line_start, line_end] {
        let end = end_of_code_before(place, limit);
        if end > 0 && !place.text[..end].ends_with([';', ',', '{', '(', ':']) {
            repairs.push(repair(place, end, "", mark));
        }
    }
    repairs
}

/// Passes back over white space and comments.
pub fn end_of_code_before(place: &Place, mut offset: usize) -> usize {
    loop {
        offset = place.text[..offset].trim_end().len();
        let node = place.node(&(offset.saturating_sub(1)..offset));
        match node.and_then(|it| ancestors(it).filter(|it| it.kind().contains("comment")).last()) {
            Some(comment) if comment.start_byte() < offset => offset = comment.start_byte(),
            _ => return offset,
        }
    }
}
