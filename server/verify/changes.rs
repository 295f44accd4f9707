//! What a run's edits touch: where lines have moved, and which symbols they can affect.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::context::syntax::{Kind, Language, Outline, Symbol};
use crate::project::text_of;
use crate::shadow::View;
use crate::text::{self, Edit, Lines, Point, words};

pub struct Changes<'a> {
    view: &'a View,
    files: BTreeMap<PathBuf, Change>,
    /// The names of the changed symbols, and those that a changed import brings in or took away.
    names: OnceCell<BTreeSet<String>>,
}

struct Change {
    before: Arc<str>,
    after: Arc<str>,
    edits: Vec<Edit>,
    /// Where each edit's new text lies in `after`.
    written: Vec<Range<usize>>,
}

impl<'a> Changes<'a> {
    pub fn new(view: &'a View) -> Self {
        let files = view.proposal().changes.into_iter().map(|change| {
            let (before, after) =
                (change.before.unwrap_or_default(), change.after.unwrap_or_default());
            let edits = text::minimal_edits(&before, &after);
            let written = edits.iter().scan((0, 0), |(added, removed), edit| {
                let start = edit.byte_range.start + *added - *removed;
                *added += edit.new_text.len();
                *removed += edit.byte_range.len();
                Some(start..start + edit.new_text.len())
            });
            (change.path, Change { written: written.collect(), before, after, edits })
        });
        Self { view, files: files.collect(), names: OnceCell::new() }
    }

    /// The lines on which a place of the original text may lie now.
    pub fn moved(&self, path: &Path, point: Point) -> RangeInclusive<usize> {
        let Some(change) = self.files.get(path) else { return point.line..=point.line };
        let (offset, lines) = (Lines::new(&change.before).offset(point), Lines::new(&change.after));
        let mut edits = change.edits.iter().zip(&change.written);
        let range = match edits
            .find(|(it, _)| (it.byte_range.start..=it.byte_range.end).contains(&offset))
        {
            Some((_, written)) => written.clone(),
            None => {
                text::map_offset(&change.edits, offset)..text::map_offset(&change.edits, offset)
            }
        };
        lines.point(range.start).line..=lines.point(range.end).line
    }

    /// Whether a line of the original reads the same as a line of the edited text.
    pub fn is_same_line(&self, path: &Path, before: usize, after: usize) -> bool {
        self.files.get(path).is_some_and(|change| {
            Lines::new(&change.before).line(before).trim()
                == Lines::new(&change.after).line(after).trim()
        })
    }

    /// The lines that the edits wrote, or took a part out of.
    pub fn written_lines(&self, path: &Path) -> Vec<usize> {
        let Some(change) = self.files.get(path) else { return Vec::new() };
        let lines = Lines::new(&change.after);
        let lines_of = |(edit, range): (&Edit, &Range<usize>)| {
            let (start, end) = (lines.point(range.start), lines.point(range.end));
            let removed = &change.before[edit.byte_range.clone()];
            let is_whole = end.byte_column == 0 && (!range.is_empty() || removed.ends_with('\n'));
            start.line..end.line + usize::from(!is_whole)
        };
        change.edits.iter().zip(&change.written).flat_map(lines_of).collect()
    }

    /// Whether a line lies in a changed symbol, or in one that uses a changed symbol.
    pub fn can_affect(&self, path: &Path, line: usize) -> bool {
        let Some(language) = Language::of(path) else { return true };
        let text = text_of(self.view, path);
        let outline = language.outline(&text);
        let line_range = Lines::new(&text).byte_range(line, line);
        let range = item_around(&outline, line).map_or(line_range, |symbol| symbol.range.clone());
        let written =
            self.files.get(path).iter().flat_map(|it| &it.written).cloned().collect::<Vec<_>>();
        let names = self.names.get_or_init(|| self.changed_names());
        written.iter().any(|it| it.start < range.end && range.start < it.end.max(it.start + 1))
            || words(&text[range]).any(|word| names.contains(word))
    }

    fn changed_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (path, change) in &self.files {
            let Some(language) = Language::of(path) else { continue };
            let removed: Vec<_> = change.edits.iter().map(|edit| edit.byte_range.clone()).collect();
            let mut imported = Vec::new();
            for (text, ranges) in [(&change.before, &removed), (&change.after, &change.written)] {
                let (outline, lines) = (language.outline(text), Lines::new(text));
                let touched = ranges.iter().filter(|range| !range.is_empty());
                let touched = touched
                    .flat_map(|it| lines.point(it.start).line..=lines.point(it.end - 1).line);
                let symbols = touched.filter_map(|line| item_around(&outline, line));
                names.extend(symbols.map(|symbol| symbol.name.clone()));
                let imports = outline.imports.iter();
                let imports =
                    imports.filter_map(|it| Some((it.local_name()?.to_owned(), it.module.clone())));
                imported.push(imports.collect::<BTreeSet<_>>());
            }
            names.extend((&imported[0] ^ &imported[1]).into_iter().map(|(name, _)| name));
        }
        names
    }
}

fn item_around(outline: &Outline, line: usize) -> Option<&Symbol> {
    let symbol = &outline.symbols[outline.enclosing_line(line)?];
    (symbol.kind != Kind::Module).then_some(symbol)
}
