//! A document with its score in one ranking.

use crate::context::index::{Document, Entry};
use crate::sort::Sort;

/// How many of each ranking are fused.
pub const CANDIDATES: usize = 50;

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub entry: &'a Entry,
    pub document: &'a Document,
    pub score: f32,
}

/// The best hits, in order.
pub fn best(mut hits: Vec<Hit>) -> Vec<Hit> {
    let place = |hit: &Hit| hit.document.first_line;
    let order = |a: &Hit, b: &Hit| {
        let by_place = || a.entry.path.cmp(&b.entry.path).then(place(a).cmp(&place(b)));
        b.score.total_cmp(&a.score).then_with(by_place)
    };
    if hits.len() > CANDIDATES {
        hits.select_nth_unstable_by(CANDIDATES, order);
        hits.truncate(CANDIDATES);
    }
    hits.stable_sort_by(order);
    hits
}
