//! The lines that have been chosen from one file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use crate::context::resolve::unique;
use crate::context::snippet::Snippet;
use crate::context::tokens::estimate_tokens;
use crate::sort::Sort;

const MAX_REASONS: usize = 3;

pub struct Excerpt {
    pub path: PathBuf,
    text: Arc<str>,
    /// Where each line starts, and where the last ends.
    bounds: Vec<usize>,
    pub chosen: BTreeMap<usize, Rc<Pick>>,
}

pub struct Pick {
    /// Grows with each pick.
    pub order: usize,
    pub reason: String,
}

impl Excerpt {
    pub fn new(path: &Path, text: Arc<str>) -> Self {
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        let bounds = std::iter::once(0).chain(ends).collect();
        Self { path: path.to_owned(), text, bounds, chosen: BTreeMap::new() }
    }

    pub fn line_count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn lines(&self, first: usize, last: usize) -> &str {
        &self.text[self.bounds[first - 1]..self.bounds[last]]
    }

    /// What [`crate::context::render`] would add above these lines.
    pub fn heading_tokens(
        &self,
        first: usize,
        last: usize,
        reason: &str,
        is_ranked: bool,
    ) -> usize {
        let is_apart = self.chosen.range(first - 1..=last + 1).next().is_none();
        let needs_path = is_apart && (is_ranked || self.chosen.is_empty());
        let near = self
            .chosen
            .range(..=last)
            .next_back()
            .into_iter()
            .chain(self.chosen.range(first..).next());
        let needs_reason = needs_path || near.into_iter().all(|(_, pick)| pick.reason != reason);
        let path_tokens =
            if needs_path { estimate_tokens(&self.path.to_string_lossy()) + 8 } else { 0 };
        let reason_tokens = if needs_reason { estimate_tokens(reason) + 2 } else { 0 };
        path_tokens + reason_tokens + 2 * usize::from(is_apart)
    }

    /// Each with the order of its earliest pick.
    pub fn snippets(&self) -> Vec<(usize, Snippet)> {
        let chosen: Vec<_> = self.chosen.iter().collect();
        let snippet = |run: &[(&usize, &Rc<Pick>)]| {
            let (start_line, end_line) = (*run[0].0, *run[run.len() - 1].0);
            let mut picks: Vec<_> = run.iter().map(|(_, pick)| pick).collect();
            picks.stable_sort_by_key(|pick| pick.order);
            let mut reasons = unique(picks.iter().map(|pick| pick.reason.as_str()));
            reasons.truncate(MAX_REASONS);
            let (path, text) = (self.path.clone(), self.lines(start_line, end_line).to_owned());
            (
                picks[0].order,
                Snippet { path, start_line, end_line, text, reason: reasons.join("; ") },
            )
        };
        chosen.chunk_by(|above, below| above.0 + 1 == *below.0).map(snippet).collect()
    }
}
