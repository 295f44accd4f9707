//! Retrieval from words: keywords, fused with embeddings where there are any, then reranked by
//! which symbols use which.

mod keywords;
mod terms;
mod vectors;

use anyhow::Result;
use foldhash::HashMap;

use super::Snippet;
use super::index::{Entry, Index, is_test_path, name_key};
use super::pick::{Page, named};
use super::resolve::Resolver;
use crate::config::{Config, Ranking};
use crate::run::{Cancelled, Reporter};
pub use terms::{Document, documents, split};
pub use vectors::{Patience, fill_in_background};

/// How many of each ranking are fused.
const CANDIDATES: usize = 50;
const SHOWN: usize = 20;
/// The share of its best neighbour's score that a candidate gains.
const NEIGHBOUR_WEIGHT: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    entry: &'a Entry,
    document: &'a Document,
    score: f32,
}

pub fn matching(
    config: &Config,
    reporter: &Reporter,
    index: &Index,
    query: &str,
    budget_tokens: usize,
    patience: Patience,
) -> Result<Vec<Snippet>> {
    let ranking = config.settings.context.ranking;
    let mut rankings = Vec::new();
    if ranking != Ranking::Keywords {
        match vectors::rank(config, reporter, index, query, patience) {
            Ok(hits) => rankings.extend(hits),
            Err(error) if error.is::<Cancelled>() => return Err(error),
            Err(error) if patience == Patience::Wait => {
                return Err(
                    error.context("cannot get embeddings (`--ranking keywords` needs none)")
                );
            }
            Err(error) => reporter.notice(format!("Searching by keywords alone: {error:#}")),
        }
    }
    if ranking != Ranking::Embeddings || rankings.is_empty() {
        rankings.push(keywords::rank(index, query));
    }
    let mut hits = fuse(&rankings);
    rerank(index, query, &mut hits);
    let page = &mut Page::new(index, budget_tokens);
    add_named(index, page, query);
    add_hits(index, page, &hits[..hits.len().min(SHOWN)]);
    Ok(page.snippets())
}

fn best(mut hits: Vec<Hit>) -> Vec<Hit> {
    let place = |hit: &Hit| hit.document.first_line;
    let order = |a: &Hit, b: &Hit| {
        let by_place = || a.entry.path.cmp(&b.entry.path).then(place(a).cmp(&place(b)));
        b.score.total_cmp(&a.score).then_with(by_place)
    };
    if hits.len() > CANDIDATES {
        hits.select_nth_unstable_by(CANDIDATES, order);
        hits.truncate(CANDIDATES);
    }
    hits.sort_by(order);
    hits
}

/// Adds up each ranking's scores, scaled so that its best is 1 and its last is 0.
fn fuse<'a>(rankings: &[Vec<Hit<'a>>]) -> Vec<Hit<'a>> {
    let mut fused: HashMap<*const Document, Hit> = HashMap::default();
    for ranking in rankings {
        let Some(top) = ranking.first().map(|hit| hit.score) else { continue };
        let bottom = ranking.get(CANDIDATES - 1).map_or(0.0, |hit| hit.score);
        for hit in ranking {
            let entry = fused.entry(hit.document).or_insert(Hit { score: 0.0, ..*hit });
            entry.score += (hit.score - bottom) / (top - bottom).max(f32::EPSILON);
        }
    }
    best(fused.into_values().collect())
}

/// A symbol that uses a good match, or is used by one, is likelier to be on the subject. Tests come
/// after the code that they test, unless they are asked for.
fn rerank(index: &Index, query: &str, hits: &mut Vec<Hit>) {
    let wants_tests = split(query).any(|word| word.to_lowercase().starts_with("test"));
    // A name with many definitions says little about which one is meant.
    let is_telling =
        |hit: &Hit| index.entries().filter(|it| it.defines(hit.document.name)).nth(3).is_none();
    let telling: Vec<bool> = hits.iter().map(is_telling).collect();
    let uses =
        |from: usize, to: usize| telling[to] && hits[from].document.uses(hits[to].document.name);
    let reranked = hits.iter().enumerate().map(|(this, hit)| {
        let neighbours = (0..hits.len())
            .filter(|&other| other != this && (uses(this, other) || uses(other, this)));
        let support = neighbours.map(|other| hits[other].score).fold(0.0, f32::max);
        let is_test = hit.document.is_test || is_test_path(&hit.entry.path);
        let weight = if is_test && !wants_tests { 0.6 } else { 1.0 };
        Hit { score: weight * (hit.score + NEIGHBOUR_WEIGHT * support), ..*hit }
    });
    *hits = best(reranked.collect());
}

/// A word that is written as code names a symbol outright.
fn add_named(index: &Index, page: &mut Page, query: &str) {
    let resolver = Resolver::new(index);
    let words = query.split(|it: char| !it.is_ascii_alphanumeric() && !"_.:`".contains(it));
    let is_code = |word: &&str| word.starts_with('`') || split(word).nth(1).is_some();
    for word in words.filter(is_code).take(8) {
        let word = word.trim_matches(['`', '.', ':']);
        let key = name_key(word.rsplit(['.', ':']).next().unwrap_or(word));
        if (1..=8).contains(&index.entries().filter(|entry| entry.defines(key)).count()) {
            for def in named(&resolver, word).iter().take(2) {
                let reason = format!("defines {word}");
                if !page.add_whole(page.budget_tokens / 5, def, &reason) {
                    page.add_head(def, &reason);
                }
            }
        }
    }
}

/// The best match whole, a first line or a signature for many, and then more bodies.
fn add_hits(index: &Index, page: &mut Page, hits: &[Hit]) {
    let share = page.budget_tokens / 4;
    let mut add = |rank: usize, limit_tokens: usize| {
        let (path, document) = (&hits[rank].entry.path, hits[rank].document);
        let reason = format!("match {}", rank + 1);
        let (first, last) = (document.first_line as usize, document.last_line as usize);
        let def = document.symbol.and_then(|symbol| Some(index.file(path)?.def(symbol as usize)));
        let Some(def) = def else {
            return page.grow(limit_tokens.max(60), path, first, first..=last, &reason);
        };
        page.add_signature(&def, &reason);
        if limit_tokens > 0 && !page.add_whole(limit_tokens, &def, &reason) {
            page.grow(limit_tokens / 2, path, def.line, def.line..=last, &reason);
        }
    };
    (0..hits.len().min(10)).for_each(|rank| add(rank, if rank == 0 { share } else { 0 }));
    (1..hits.len()).for_each(|rank| add(rank, share / 2));
}
