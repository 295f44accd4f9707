//! Learns from the C preprocessor's output which files and lines a compiler was given.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::lines::unescape;
use crate::project::{from_root, text_of};
use crate::shadow::View;
use crate::text::BYTE_ORDER_MARK;

/// A path, and the hash of a text that it had.
type Version = (PathBuf, blake3::Hash);

/// The lines that any compilation of this run has kept. Clones share them.
#[derive(Clone, Default)]
pub struct CompiledLines(Arc<Mutex<HashMap<Version, BTreeSet<usize>>>>);

impl CompiledLines {
    /// Takes in the output of `-E -dD -dI`, and returns the project's files in it.
    pub fn learn(&self, view: &View, folder: &Path, expanded: &str) -> Vec<PathBuf> {
        let mut kept: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        let (mut name, mut number) = ("", 0_usize);
        for line in expanded.lines() {
            if let Some(marker) = line_marker(line) {
                (number, name) = marker;
                kept.entry(name).or_default();
                continue;
            }
            kept.entry(name).or_default().extend((!line.trim().is_empty()).then_some(number));
            number = number.saturating_add(1);
        }
        let mut known = self.0.lock();
        let learn = |(name, lines): (&str, BTreeSet<usize>)| {
            let path = from_root(view, folder, unescape(name)?);
            (path.is_relative() && !name.is_empty() && !name.starts_with('<')).then_some(())?;
            let version = (path.clone(), blake3::hash(text_of(view, &path).as_bytes()));
            known.entry(version).or_default().extend(lines);
            Some(path)
        };
        kept.into_iter().filter_map(learn).collect()
    }

    /// The branches of `#if` of which nothing was kept.
    pub fn left_out(&self, path: &Path, text: &str) -> Vec<RangeInclusive<usize>> {
        let known = self.0.lock();
        let Some(kept) = known.get(&(path.to_owned(), blake3::hash(text.as_bytes()))) else {
            return Vec::new();
        };
        let is_empty = |(first, last): &(usize, usize)| kept.range(first..last).next().is_none();
        branches(text)
            .into_iter()
            .filter(is_empty)
            .map(|(first, last)| first + 1..=last - 1)
            .collect()
    }
}

/// `# 12 "name" flags`.
fn line_marker(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest.rsplit_once('"')?.0))
}

/// The lines of the two directives around each branch.
fn branches(text: &str) -> Vec<(usize, usize)> {
    let (mut starts, mut branches) = (Vec::new(), Vec::new());
    for (number, code) in (1..).zip(text.trim_start_matches(BYTE_ORDER_MARK).lines()) {
        let Some(directive) = code.trim_start().strip_prefix('#').map(str::trim_start) else {
            continue;
        };
        let goes_on = directive.starts_with("else") || directive.starts_with("elif");
        if goes_on || directive.starts_with("endif") {
            branches.extend(starts.pop().map(|start| (start, number)));
        }
        starts.extend((goes_on || directive.starts_with("if")).then_some(number));
    }
    branches
}
