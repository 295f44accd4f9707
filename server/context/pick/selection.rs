//! The lines that have been chosen so far, and what they cost.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::rc::Rc;

use super::excerpt::{Excerpt, Pick};
use crate::context::index::{Def, Index};
use crate::context::snippet::Snippet;
use crate::context::syntax::Kind;
use crate::context::tokens::estimate_tokens;
use crate::sort::Sort;

/// What [`crate::context::render`] adds to each line.
const LINE_NUMBER_TOKENS: usize = 2;
/// The start of a body, which mostly holds its documentation and its first steps.
const HEAD_LINES: usize = 12;
/// More definitions of one name mislead a model more than they help it.
const MAX_NAMESAKES: usize = 3;

pub struct Selection<'a> {
    index: &'a Index<'a>,
    pub budget_tokens: usize,
    spent_tokens: usize,
    /// Whether snippets come in the order in which they were chosen, and not file by file.
    is_ranked: bool,
    /// In the order of their first lines' importance.
    excerpts: Vec<Excerpt>,
    /// For the names that matter most, how many definitions other files have shown.
    namesakes: BTreeMap<String, usize>,
}

impl<'a> Selection<'a> {
    pub fn new(index: &'a Index<'a>, budget_tokens: usize) -> Self {
        Self {
            index,
            budget_tokens,
            spent_tokens: 0,
            is_ranked: false,
            excerpts: Vec::new(),
            namesakes: BTreeMap::new(),
        }
    }

    pub fn ranked(index: &'a Index<'a>, budget_tokens: usize) -> Self {
        Self { is_ranked: true, ..Self::new(index, budget_tokens) }
    }

    pub fn left_tokens(&self) -> usize {
        self.budget_tokens - self.spent_tokens
    }

    pub fn is_full(&self) -> bool {
        self.left_tokens() < 30
    }

    pub fn limit_namesakes(&mut self, name: &str) {
        self.namesakes.entry(name.to_owned()).or_default();
    }

    pub fn line_count(&mut self, path: &Path) -> usize {
        self.excerpt(path).map_or(0, |excerpt| self.excerpts[excerpt].line_count())
    }

    pub fn add(&mut self, path: &Path, lines: RangeInclusive<usize>, reason: &str) -> bool {
        self.add_within(usize::MAX, path, lines, reason)
    }

    /// Adds all of the lines, or none where they cost more than `limit_tokens` or than is left.
    pub fn add_within(
        &mut self,
        limit_tokens: usize,
        path: &Path,
        lines: RangeInclusive<usize>,
        reason: &str,
    ) -> bool {
        let Some(position) = self.excerpt(path) else { return false };
        let (excerpt, limit_tokens) =
            (&self.excerpts[position], limit_tokens.min(self.left_tokens()));
        let (first, last) = (*lines.start().max(&1), *lines.end().min(&excerpt.line_count()));
        let is_new =
            |line: &usize| (first..=last).contains(line) && !excerpt.chosen.contains_key(line);
        let new: Vec<_> = (first..=last).filter(is_new).collect();
        if new.is_empty() {
            return first <= last;
        }
        let mut cost = excerpt.heading_tokens(first, last, reason, self.is_ranked);
        for &line in &new {
            cost += estimate_tokens(excerpt.lines(line, line)) + LINE_NUMBER_TOKENS;
            if cost > limit_tokens {
                return false;
            }
        }
        let mut namesakes = self.namesakes.clone();
        if position > 0
            && !namesakes.is_empty()
            && let Some(file) = self.index.file(path)
        {
            for symbol in file.outline.symbols.iter().filter(|it| is_new(&it.line)) {
                let counts = !matches!(symbol.kind, Kind::Impl | Kind::Field);
                namesakes
                    .get_mut(&symbol.name)
                    .into_iter()
                    .for_each(|it| *it += usize::from(counts));
            }
        }
        if namesakes.values().any(|&count| count > MAX_NAMESAKES) {
            return false;
        }
        let pick = Rc::new(Pick { order: self.spent_tokens, reason: reason.to_owned() });
        self.excerpts[position].chosen.extend(new.into_iter().map(|line| (line, pick.clone())));
        (self.namesakes, self.spent_tokens) = (namesakes, self.spent_tokens + cost);
        true
    }

    /// Adds lines outward from `line`, within `bounds`, for at most `limit_tokens`.
    pub fn grow(
        &mut self,
        limit_tokens: usize,
        path: &Path,
        line: usize,
        bounds: RangeInclusive<usize>,
        reason: &str,
    ) {
        let floor = self.left_tokens().saturating_sub(limit_tokens);
        for step in 0.. {
            let lines =
                line.saturating_sub(step).max(*bounds.start())..=(line + step).min(*bounds.end());
            let is_whole = lines == bounds;
            if !self.add_within(self.left_tokens() - floor, path, lines, reason) || is_whole {
                break;
            }
        }
    }

    pub fn add_signature(&mut self, def: &Def, reason: &str) -> bool {
        // Without a body, the whole may be a long table.
        let last = def.signature_last_line.min(def.line + if def.body.is_some() { 40 } else { 3 });
        let is_added = self.add(&def.file.path, def.line..=last, reason);
        if is_added {
            self.add_holders(def, reason);
        }
        is_added
    }

    /// The signature and the first lines, or only the signature where they do not fit.
    pub fn add_head(&mut self, def: &Def, reason: &str) {
        let last = def.last_line.min(def.line + HEAD_LINES - 1);
        self.add(&def.file.path, def.line..=last, reason);
        self.add_signature(def, reason);
    }

    pub fn add_whole(&mut self, limit_tokens: usize, def: &Def, reason: &str) -> bool {
        let mut from =
            |first| self.add_within(limit_tokens, &def.file.path, first..=def.last_line, reason);
        let is_added = from(def.first_line) || from(def.line);
        if is_added {
            self.add_holders(def, reason);
        }
        is_added
    }

    /// The line of the class or the `impl` block, which says whose method it is.
    fn add_holders(&mut self, def: &Def, reason: &str) {
        let is_roomy = self.left_tokens() > 600 && !self.is_ranked;
        if let Some(holder) = def.parent().filter(|holder| holder.kind.is_type() && is_roomy) {
            self.add(&holder.file.path, holder.line..=holder.line, reason);
        }
    }

    /// The signatures of the members of a type or a block, for at most `limit_tokens`.
    pub fn add_members(&mut self, limit_tokens: usize, holder: &Def, reason: &str) {
        let floor = self.left_tokens().saturating_sub(limit_tokens);
        let mut members = holder.children();
        let mut seen = std::collections::BTreeSet::new();
        members.retain(|member| seen.insert(member.name.clone()));
        for member in members {
            if self.left_tokens() <= floor {
                break;
            }
            self.add_signature(&member, reason);
        }
    }

    fn excerpt(&mut self, path: &Path) -> Option<usize> {
        self.excerpts.iter().position(|excerpt| excerpt.path == path).or_else(|| {
            let text = self.index.text(path).ok()?;
            self.excerpts.push(Excerpt::new(path, text));
            Some(self.excerpts.len() - 1)
        })
    }

    pub fn snippets(&self) -> Vec<Snippet> {
        let mut snippets: Vec<_> = self.excerpts.iter().flat_map(Excerpt::snippets).collect();
        if self.is_ranked {
            snippets.stable_sort_by_key(|(order, _)| *order);
        }
        snippets.into_iter().map(|(_, snippet)| snippet).collect()
    }
}
