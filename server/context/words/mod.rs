//! Retrieval from words: keywords, fused with embeddings where there are any, then reranked by
//! which symbols use which.

mod hit;
mod keywords;
mod vectors;

use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use super::index::{Def, Document, Index, is_test_path, name_key, split};
use super::pick::{Selection, named};
use super::resolve::Resolver;
use super::snippet::Snippet;
use super::syntax::Kind;
use crate::config::{Config, Ranking};
use crate::run::{Cancelled, Reporter};
use hit::{CANDIDATES, Hit, best};
pub use vectors::{Patience, fill_in_background};

const SHOWN: usize = 20;
/// The share of its best neighbour's score that a candidate gains.
const NEIGHBOUR_WEIGHT: f32 = 0.1;

pub struct Matching {
    /// The best first.
    pub snippets: Vec<Snippet>,
    /// The ranking, whether or not the budget has room for it.
    pub matches: Vec<Match>,
}

#[derive(Serialize)]
pub struct Match {
    path: PathBuf,
    line: usize,
    /// `None` for a run of lines.
    name: Option<String>,
    #[serde(skip)]
    last_line: usize,
}

pub fn matching(
    config: &Config,
    reporter: &Reporter,
    index: &Index,
    query: &str,
    budget_tokens: usize,
    patience: Patience,
) -> Result<Matching> {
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
            Err(error) => reporter.advise(format!("Searching by keywords alone: {error:#}")),
        }
    }
    if ranking != Ranking::Embeddings || rankings.is_empty() {
        rankings.push(keywords::rank(index, query));
    }
    let mut hits = fuse(&rankings);
    rerank(index, query, &mut hits);
    let mut ranked: Vec<_> = hits.iter().take(SHOWN).map(|hit| hit.to_match(index)).collect();
    // In a sentence, a name is as often something that the wanted code uses.
    let named_rank = if query.split_whitespace().count() > 3 { ranked.len().min(2) } else { 0 };
    for def in named_in(index, query).into_iter().rev() {
        let known = ranked.iter().position(|(_, it)| it.as_ref() == Some(&def));
        if known.is_none_or(|rank| rank > named_rank) {
            known.map(|rank| ranked.remove(rank));
            ranked.insert(named_rank, (Match::of(&def), Some(def)));
        }
    }
    let snippets = lay_out(index, &ranked, budget_tokens);
    Ok(Matching { snippets, matches: ranked.into_iter().map(|(found, _)| found).collect() })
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
fn named_in(index: &Index, query: &str) -> Vec<Def> {
    let resolver = Resolver::new(index);
    let words = query.split(|it: char| !it.is_ascii_alphanumeric() && !"_.:`".contains(it));
    let is_code = |word: &&str| word.starts_with('`') || split(word).nth(1).is_some();
    let is_telling = |word: &&str| {
        let key = name_key(word.rsplit(['.', ':']).next().unwrap_or(word));
        let most = if word.contains(['.', ':']) { 50 } else { 3 };
        (1..=most).contains(&index.entries().filter(|entry| entry.defines(key)).count())
    };
    let names =
        words.filter(is_code).map(|word| word.trim_matches(['`', '.', ':'])).filter(is_telling);
    let defs = names.take(8).filter_map(|name| named(&resolver, name).into_iter().next());
    defs.filter(|def| def.kind != Kind::Field).take(3).collect()
}

/// The best match whole, a signature for each of the next, and then more bodies.
fn lay_out(index: &Index, ranked: &[(Match, Option<Def>)], budget_tokens: usize) -> Vec<Snippet> {
    let mut selection = Selection::ranked(index, budget_tokens);
    let mut add = |rank: usize, limit_tokens: usize| {
        let (Match { path, line, name, last_line }, def) = &ranked[rank];
        let reason = format!(
            "match {}{}",
            rank + 1,
            name.as_ref().map(|it| format!(", {it}")).unwrap_or_default()
        );
        let is_shown = def.as_ref().is_some_and(|def| {
            selection.add_signature(def, &reason);
            limit_tokens == 0 || selection.add_whole(limit_tokens, def, &reason)
        });
        if !is_shown {
            selection.grow(limit_tokens.max(60), path, *line, *line..=*last_line, &reason);
        }
    };
    (0..ranked.len().min(10))
        .for_each(|rank| add(rank, if rank == 0 { budget_tokens / 4 } else { 0 }));
    (1..ranked.len()).for_each(|rank| add(rank, budget_tokens / 10));
    selection.snippets()
}

impl Hit<'_> {
    fn to_match(self, index: &Index) -> (Match, Option<Def>) {
        let Self { entry, document, .. } = self;
        let def = document.symbol.and_then(|it| Some(index.file(&entry.path)?.def(it as usize)));
        let (line, last_line) = (document.first_line as usize, document.last_line as usize);
        let lines = Match { path: entry.path.clone(), line, name: None, last_line };
        (def.as_ref().map_or(lines, Match::of), def)
    }
}

impl Match {
    fn of(def: &Def) -> Self {
        let name = Some(def.qualified_name());
        Self { path: def.file.path.clone(), line: def.line, name, last_line: def.last_line }
    }
}
