//! The changed files, and what follows from their texts: moved lines, changed symbols, new tests.
//!
//! The verdict is asked for many times while its facts come in, so each diff and each parse is
//! done once and kept.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::test_code;
use crate::context::syntax::{Kind, Language, Outline, Symbol};
use crate::run::{FileChange, renames};
use crate::sort::Sort;
use crate::text::{self, Edit, Lines, Point, words};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<FileChange>", into = "Vec<FileChange>")]
pub struct Change {
    /// In order of their paths.
    pub files: Vec<ChangedFile>,
    changed_names: OnceLock<BTreeSet<String>>,
    tests_only: OnceLock<Vec<FileChange>>,
    without_fix: OnceLock<Vec<FileChange>>,
}

#[derive(Clone)]
pub struct ChangedFile {
    pub path: PathBuf,
    pub is_new: bool,
    pub is_deleted: bool,
    /// The deleted file that this new one is a rename of. `before` is then that file's text.
    pub old_path: Option<PathBuf>,
    run_bit: Option<bool>,
    pub before: Source,
    pub after: Source,
    /// The lines that the change wrote, or took a part out of, in order.
    pub written_lines: Vec<usize>,
    edits: Vec<Edit>,
    /// Where each edit's new text lies in `after`.
    written_bytes: Vec<Range<usize>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Source {
    pub text: Arc<str>,
    #[serde(skip)]
    outline: OnceLock<Arc<Outline>>,
}

impl From<Arc<str>> for Source {
    fn from(text: Arc<str>) -> Self {
        Self { text, outline: OnceLock::new() }
    }
}

impl Source {
    /// The text, with its outline.
    pub(super) fn parsed(&self, path: &Path) -> (&str, &Outline) {
        let parse = || Language::of(path).map(|it| it.outline(&self.text)).unwrap_or_default();
        (&self.text, self.outline.get_or_init(|| Arc::new(parse())))
    }
}

impl From<Vec<FileChange>> for Change {
    fn from(mut changes: Vec<FileChange>) -> Self {
        changes.stable_sort_by(|a, b| a.path.cmp(&b.path));
        let renames = renames(&changes);
        let file = |change: &FileChange| {
            ChangedFile::new(
                change,
                renames.iter().find(|it| it.1.path == change.path).map(|it| it.0),
            )
        };
        Self { files: changes.iter().map(file).collect(), ..Self::default() }
    }
}

impl From<Change> for Vec<FileChange> {
    fn from(change: Change) -> Self {
        let after = |file: &ChangedFile| (!file.is_deleted).then(|| file.after.text.clone());
        change.files.iter().map(|file| file.changed_to(after(file))).collect()
    }
}

impl Change {
    pub(super) fn file(&self, path: &Path) -> Option<&ChangedFile> {
        let index = self.files.binary_search_by(|file| file.path.as_path().cmp(path)).ok()?;
        Some(&self.files[index])
    }

    pub(super) fn has_written(&self, path: &Path, line: usize) -> bool {
        self.file(path).is_some_and(|it| it.written_lines.binary_search(&line).is_ok())
    }

    /// The change's test code, without the rest of it.
    pub fn tests_only(&self) -> &[FileChange] {
        self.tests_only.get_or_init(|| self.test_code(test_code::is_test_file))
    }

    /// As `tests_only`. But if that is the whole change, the fix itself lies in a file of tests,
    /// and only the test functions are kept.
    pub fn without_fix(&self) -> &[FileChange] {
        self.without_fix.get_or_init(|| match self.tests_only() == Vec::from(self.clone()) {
            true => self.test_code(|_| false),
            false => self.tests_only().to_vec(),
        })
    }

    fn test_code(&self, is_taken_whole: fn(&Path) -> bool) -> Vec<FileChange> {
        let kept = self.files.iter().filter(|file| !file.is_deleted).filter_map(|file| {
            let (path, before, after) = (&file.path, &file.before, &file.after);
            let text = if !file.is_new && !is_taken_whole(path) {
                test_code::transplant(path, before.parsed(path), after.parsed(path)).into()
            } else if test_code::is_test_file(path) || !file.test_lines().is_empty() {
                after.text.clone()
            } else {
                return None;
            };
            Some(file.changed_to(Some(text)))
        });
        kept.filter(|change| change.before != change.after).collect()
    }

    /// Whether a line of `source` lies in a changed symbol, or in one that uses a changed symbol.
    pub(super) fn can_affect(&self, path: &Path, source: &Source, line: usize) -> bool {
        let (text, outline) = source.parsed(path);
        let range = item_around(outline, line)
            .map_or_else(|| Lines::new(text).byte_range(line, line), |it| it.range.clone());
        let mut written = self.file(path).into_iter().flat_map(|file| &file.written_bytes);
        Language::of(path).is_none()
            || written.any(|it| it.start < range.end && range.start < it.end.max(it.start + 1))
            || words(&text[range]).any(|word| self.changed_names().contains(word))
    }

    /// The numbers of the lines of `text` that name a changed symbol.
    pub fn lines_that_use_it(&self, text: &str) -> Vec<usize> {
        let uses_it = |line: &str| {
            let code = line.split("//").next().unwrap_or(line);
            words(code).any(|word| self.changed_names().contains(word))
        };
        (1..)
            .zip(text.lines())
            .filter(|(_, line)| uses_it(line))
            .map(|(number, _)| number)
            .collect()
    }

    fn changed_names(&self) -> &BTreeSet<String> {
        self.changed_names
            .get_or_init(|| self.files.iter().flat_map(ChangedFile::changed_names).collect())
    }
}

impl ChangedFile {
    fn new(change: &FileChange, renamed: Option<&FileChange>) -> Self {
        let FileChange { path, before, after, run_bit } = change.clone();
        let (is_new, is_deleted) = (before.is_none(), after.is_none());
        let (old_path, before) =
            renamed.map_or((None, before), |it| (Some(it.path.clone()), it.before.clone()));
        let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
        let (edits, lines) = (text::minimal_edits(&before, &after), Lines::new(&after));
        let (mut written_bytes, mut written_lines) = (Vec::new(), Vec::new());
        let (mut added, mut removed) = (0, 0);
        for Edit { byte_range, new_text } in &edits {
            let start = byte_range.start + added - removed;
            (added, removed) = (added + new_text.len(), removed + byte_range.len());
            written_bytes.push(start..start + new_text.len());
            let end = lines.point(start + new_text.len());
            let ends_line = !new_text.is_empty() || before[byte_range.clone()].ends_with('\n');
            let is_whole = end.byte_column == 0 && ends_line;
            written_lines.extend(lines.point(start).line..end.line + usize::from(!is_whole));
        }
        written_lines.dedup();
        let (before, after) = (before.into(), after.into());
        Self {
            path,
            is_new,
            is_deleted,
            old_path,
            run_bit,
            before,
            after,
            written_lines,
            edits,
            written_bytes,
        }
    }

    fn changed_to(&self, after: Option<Arc<str>>) -> FileChange {
        let before = (!self.is_new).then(|| self.before.text.clone());
        FileChange { path: self.path.clone(), before, after, run_bit: self.run_bit }
    }

    pub(super) fn line_map(&self) -> LineMap<'_> {
        let (before, after) = (Lines::new(&self.before.text), Lines::new(&self.after.text));
        LineMap { file: self, before, after }
    }

    /// The lines of test code, after the change.
    pub(super) fn test_lines(&self) -> Vec<RangeInclusive<usize>> {
        let items = test_code::items(&self.path, self.after.parsed(&self.path));
        items.iter().map(|it| it.first_line..=it.last_line).collect()
    }

    /// The names of the test functions that the change adds.
    pub(super) fn added_tests(&self) -> Vec<&str> {
        test_code::added_tests(self.before.parsed(&self.path).1, self.after.parsed(&self.path).1)
    }

    /// The names of the changed symbols, and those that a changed import adds or removes.
    fn changed_names(&self) -> Vec<String> {
        let removed: Vec<_> = self.edits.iter().map(|edit| edit.byte_range.clone()).collect();
        let mut names = Vec::new();
        let sides = [(&self.before, &removed), (&self.after, &self.written_bytes)];
        let [old_imports, new_imports] = sides.map(|(source, ranges)| {
            let (text, outline) = source.parsed(&self.path);
            let lines = Lines::new(text);
            for range in ranges.iter().filter(|range| !range.is_empty()) {
                let touched = lines.point(range.start).line..=lines.point(range.end - 1).line;
                names.extend(touched.filter_map(|it| Some(item_around(outline, it)?.name.clone())));
            }
            let imports = outline.imports.iter();
            BTreeSet::from_iter(imports.filter_map(|it| Some((it.local_name()?, &it.module))))
        });
        names.extend((&old_imports ^ &new_imports).into_iter().map(|(name, _)| name.to_owned()));
        names
    }
}

/// Follows the places of one file through the change.
pub struct LineMap<'a> {
    file: &'a ChangedFile,
    pub before: Lines<'a>,
    pub after: Lines<'a>,
}

impl LineMap<'_> {
    /// The lines on which a point of the original text may lie now.
    pub fn moved(&self, point: Point) -> RangeInclusive<usize> {
        let (offset, edits) = (self.before.offset(point), &self.file.edits);
        let touches = |edit: &Edit| (edit.byte_range.start..=edit.byte_range.end).contains(&offset);
        let bytes = match edits.iter().position(touches) {
            Some(index) => self.file.written_bytes[index].clone(),
            None => text::map_offset(edits, offset)..text::map_offset(edits, offset),
        };
        self.after.point(bytes.start).line..=self.after.point(bytes.end).line
    }
}

fn item_around(outline: &Outline, line: usize) -> Option<&Symbol> {
    let symbol = &outline.symbols[outline.enclosing_line(line)?];
    (symbol.kind != Kind::Module).then_some(symbol)
}
