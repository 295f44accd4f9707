//! Cuts a file into documents, and a document into terms.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};

use crate::context::syntax::{Kind, Outline, Symbol};

/// How many mentions in the body one in the name, or in the holder's name or the path, is worth.
const NAME_WEIGHT: u32 = 8;
const PLACE_WEIGHT: u32 = 2;
const PLAIN_LINES: usize = 40;
const COUNT_MASK: u32 = 0xff;

/// A symbol or, in a file with no grammar, a run of lines.
#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    pub symbol: Option<u32>,
    pub first_line: u32,
    pub last_line: u32,
    /// Of its name and its text, wherever they lie.
    pub digest: u64,
    pub is_test: bool,
    /// The key of its name.
    pub name: u32,
    /// The sorted keys of the names that it calls.
    calls: Box<[u32]>,
    pub length: u32,
    /// Sorted. Each is a [`term`], with its count in the lowest byte.
    terms: Box<[u32]>,
}

impl Document {
    pub fn count(&self, term: u32) -> u32 {
        let found = self.terms.binary_search_by_key(&term, |it| it & !COUNT_MASK);
        found.map_or(0, |position| self.terms[position] & COUNT_MASK)
    }

    pub fn uses(&self, name: u32) -> bool {
        self.calls.binary_search(&name).is_ok()
    }

    fn new(lines: (usize, usize), place: &str, texts: &[(&str, u32)]) -> Self {
        let mut hasher = blake3::Hasher::new();
        texts.iter().for_each(|(text, _)| _ = hasher.update(text.as_bytes()));
        let digest =
            hasher.finalize().as_bytes().first_chunk().map_or(0, |it| u64::from_le_bytes(*it));
        let mut counts: HashMap<u32, u32> = HashMap::default();
        for (text, weight) in texts.iter().chain([&(place, 1)]) {
            split(text).for_each(|word| *counts.entry(term(word)).or_default() += weight);
        }
        let mut terms: Box<[u32]> =
            counts.iter().map(|(term, count)| term | *count.min(&COUNT_MASK)).collect();
        terms.sort_unstable();
        let (first_line, last_line, length) =
            (lines.0 as u32, lines.1 as u32, counts.values().sum());
        Self {
            digest,
            symbol: None,
            first_line,
            last_line,
            is_test: false,
            name: 0,
            calls: Box::default(),
            length,
            terms,
        }
    }
}

pub fn documents(path: &Path, text: &str, outline: Option<&Outline>) -> Vec<Document> {
    let place = path.with_extension("");
    let place = place.to_string_lossy();
    let is_document = |outline: &Outline, symbol: &Symbol| {
        let is_local =
            outline.ancestors(symbol.parent).any(|it| outline.symbols[it].kind.is_callable());
        !is_local && !matches!(symbol.kind, Kind::Field | Kind::Variant | Kind::Impl | Kind::Module)
    };
    let Some(outline) =
        outline.filter(|it| it.symbols.iter().any(|symbol| is_document(it, symbol)))
    else {
        let lines: Vec<_> = text.lines().collect();
        let document = |(number, lines): (usize, &[&str])| {
            let first = number * PLAIN_LINES + 1;
            Document::new((first, first + lines.len() - 1), &place, &[(&lines.join("\n"), 1)])
        };
        return lines.chunks(PLAIN_LINES).enumerate().map(document).collect();
    };
    let document = |(index, symbol): (usize, &Symbol)| {
        let holders = outline.qualified_name(symbol);
        let mut texts =
            vec![(symbol.name.as_str(), NAME_WEIGHT - PLACE_WEIGHT), (&holders, PLACE_WEIGHT)];
        let ranges = own_ranges(outline, index);
        texts.extend(ranges.iter().filter_map(|range| Some((text.get(range.clone())?, 1))));
        let mut calls: Vec<_> = ranges
            .iter()
            .flat_map(|range| outline.uses_in(range.clone()))
            .filter(|it| it.is_call)
            .map(|it| name_key(outline.name(it.name)))
            .collect();
        calls.sort_unstable();
        calls.dedup();
        Document {
            symbol: Some(index as u32),
            is_test: symbol.is_test,
            name: name_key(&symbol.name),
            calls: calls.into(),
            ..Document::new((symbol.first_line, symbol.last_line), &place, &texts)
        }
    };
    outline
        .symbols
        .iter()
        .enumerate()
        .filter(|(_, it)| is_document(outline, it))
        .map(document)
        .collect()
}

/// A symbol's bytes, without those of its methods, which are documents of their own.
pub fn own_ranges(outline: &Outline, index: usize) -> Vec<Range<usize>> {
    let whole = &outline.symbols[index].range;
    let inside = outline.symbols[index + 1..].iter().take_while(|it| it.range.start < whole.end);
    let (mut ranges, mut start) = (Vec::new(), whole.start);
    for method in inside.filter(|it| it.parent == Some(index) && it.kind == Kind::Method) {
        ranges.push(start..method.range.start);
        start = method.range.end;
    }
    ranges.push(start..whole.end);
    ranges
}

/// The words in prose or code: `parseHTTPHeader_v2` has `parse`, `HTTP`, `Header` and `v2`. Chinese
/// and Japanese, which have no spaces, give overlapping pairs of characters.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let is_ideograph = |it: char| matches!(it, '\u{3040}'..='\u{9fff}');
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|it: char| !it.is_alphanumeric());
        let mut characters = rest.char_indices().peekable();
        let (_, mut previous) = characters.next()?;
        if is_ideograph(previous) {
            let second = characters.next().filter(|(_, it)| is_ideograph(*it));
            let word = &rest[..previous.len_utf8() + second.map_or(0, |(_, it)| it.len_utf8())];
            rest = &rest[previous.len_utf8()..];
            return Some(word);
        }
        let mut end = rest.len();
        while let Some((offset, character)) = characters.next() {
            let starts_word = character.is_uppercase()
                && (!previous.is_uppercase()
                    || characters.peek().is_some_and(|it| it.1.is_lowercase()));
            if !character.is_alphanumeric() || starts_word || is_ideograph(character) {
                end = offset;
                break;
            }
            previous = character;
        }
        let word;
        (word, rest) = rest.split_at(end);
        Some(word)
    })
}

/// The same in every process of one binary, which is all that reads a stored index.
pub fn name_key(name: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(name.as_bytes());
    hasher.finish() as u32
}

/// The same for all forms of an English word.
pub fn term(word: &str) -> u32 {
    thread_local! {
        // Stemming is slow, and code repeats its words.
        static KNOWN: RefCell<HashMap<Box<str>, u32>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        known.get(word).copied().unwrap_or_else(|| {
            if known.len() > 14_000 {
                known.clear();
            }
            let term = name_key(&Stemmer::create(Algorithm::English).stem(&word.to_lowercase()))
                & !COUNT_MASK;
            known.insert(word.into(), term);
            term
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_split_into_words() {
        let words: Vec<_> = split("parseHTTPHeader_v2(größe) 配置文").collect();
        assert_eq!(words, ["parse", "HTTP", "Header", "v2", "größe", "配置", "置文", "文"]);
        assert_eq!(term("Parsing"), term("parses"));
    }
}
