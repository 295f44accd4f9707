//! BM25 over the index's documents.

use super::hit::{Hit, best};
use crate::context::index::{Index, split, term};
use crate::context::resolve::unique;

const SATURATION: f32 = 2.0;
const LENGTH_WEIGHT: f32 = 0.75;
const MAX_TERMS: usize = 48;

/// Rare in code, and so they would count as telling.
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "given",
    "how", "i", "if", "in", "is", "it", "its", "of", "on", "or", "should", "that", "the", "this",
    "to", "we", "what", "when", "where", "which", "why", "will", "with",
];

pub fn rank<'a>(index: &'a Index, query: &str) -> Vec<Hit<'a>> {
    let words = split(query).filter(|word| !STOP_WORDS.contains(&word.to_lowercase().as_str()));
    let mut terms = unique(words.take(8 * MAX_TERMS).map(term));
    terms.truncate(MAX_TERMS);

    let (mut total, mut total_length) = (0.0, 0.0);
    let mut frequencies = vec![0.0_f32; terms.len()];
    let (mut hits, mut mentions) = (Vec::new(), Vec::new());
    for entry in index.entries() {
        for document in &entry.documents {
            total += 1.0;
            total_length += f64::from(document.length);
            let before = mentions.len();
            for (position, count) in terms.iter().map(|&it| document.count(it)).enumerate() {
                if count > 0 {
                    frequencies[position] += 1.0;
                    mentions.push((hits.len(), position, count as f32));
                }
            }
            hits.extend((mentions.len() > before).then_some(Hit { entry, document, score: 0.0 }));
        }
    }
    let mean_length = total_length as f32 / total;
    let rarity: Vec<_> =
        frequencies.iter().map(|it| ((total - it + 0.5) / (it + 0.5)).ln_1p()).collect();
    for (hit, term, count) in mentions {
        let length = hits[hit].document.length as f32 / mean_length;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length);
        hits[hit].score += rarity[term] * count / (count + damping);
    }
    best(hits)
}
