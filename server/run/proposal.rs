//! A set of changes against known file contents.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::sort::Sort;
use crate::text::{self, Side};

/// The texts of an editor's open files, by path.
pub type Buffers = BTreeMap<PathBuf, Arc<str>>;

/// Each pair of a deleted and a new file is compared, so only equal texts are paired beyond this.
const MAX_COMPARED_PAIRS: usize = 10_000;

/// `None` stands for a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
    /// Whether the file is executable afterwards, if that changes. A missing file is not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_bit: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub changes: Vec<FileChange>,
}

impl Proposal {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The changes that turn the files as `old` leaves them into the files as `new` does.
    pub fn between(old: &Self, new: &Self) -> Self {
        let mut sides = BTreeMap::new();
        for FileChange { path, before, after, .. } in &old.changes {
            sides.insert(path, (after, before));
        }
        for FileChange { path, before, after, .. } in &new.changes {
            sides.entry(path).or_insert((before, before)).1 = after;
        }
        let differing = sides.into_iter().filter(|(_, (old, new))| old != new);
        let changes =
            differing.map(|(path, (old, new))| FileChange::new(path, old.clone(), new.clone()));
        Self { changes: changes.collect() }
    }

    pub fn diff(&self) -> String {
        self.diffs().into_iter().map(|(_, diff)| diff).collect()
    }

    /// Each file's diff. A file that is renamed has one, under its new path.
    pub fn diffs(&self) -> Vec<(&Path, String)> {
        let renames = renames(&self.changes);
        let is_moved = |change: &FileChange| renames.iter().any(|it| it.0.path == change.path);
        let mut diffs = Vec::new();
        for change in self.changes.iter().filter(|it| !is_moved(it)) {
            let old = renames.iter().find(|it| it.1.path == change.path).map_or(change, |it| it.0);
            diffs.push((&*change.path, text::unified_diff(old.old_side(), change.new_side())));
        }
        diffs
    }

    pub fn deletions(&self) -> impl Iterator<Item = &FileChange> {
        self.changes.iter().filter(|change| change.after.is_none())
    }
}

impl FileChange {
    pub fn new(
        path: impl Into<PathBuf>,
        before: Option<Arc<str>>,
        after: Option<Arc<str>>,
    ) -> Self {
        Self { path: path.into(), before, after, run_bit: None }
    }

    pub fn reversed(self) -> Self {
        let Self { path, before, after, run_bit } = self;
        Self { path, before: after, after: before, run_bit: run_bit.map(|it| !it) }
    }

    pub fn diff(&self) -> String {
        text::unified_diff(self.old_side(), self.new_side())
    }

    fn old_side(&self) -> Side<'_> {
        let is_executable = self.run_bit == Some(false);
        Side { path: &self.path, text: self.before.as_deref(), is_executable }
    }

    fn new_side(&self) -> Side<'_> {
        let is_executable = self.run_bit == Some(true);
        Side { path: &self.path, text: self.after.as_deref(), is_executable }
    }
}

/// Each deleted file with the new file that holds at least half of the same lines, as git pairs them.
pub fn renames(changes: &[FileChange]) -> Vec<(&FileChange, &FileChange)> {
    let has_text = |it: &Option<Arc<str>>| it.as_deref().is_some_and(|it| !it.is_empty());
    let old =
        Vec::from_iter(changes.iter().filter(|it| it.after.is_none() && has_text(&it.before)));
    let new =
        Vec::from_iter(changes.iter().filter(|it| it.before.is_none() && has_text(&it.after)));
    let is_compared = old.len() * new.len() <= MAX_COMPARED_PAIRS;
    let mut scored = Vec::new();
    for (old, new) in old.iter().flat_map(|old| new.iter().map(move |new| (*old, *new))) {
        let texts = [&old.before, &new.after].map(|it| it.as_deref().unwrap_or_default());
        let percent = match () {
            () if texts[0] == texts[1] => 100,
            () if is_compared => text::shared_percent(texts[0], texts[1]),
            () => 0,
        };
        let keeps_name = old.path.file_name() == new.path.file_name();
        scored.extend((percent >= 50).then_some(((percent, keeps_name), old, new)));
    }
    scored.stable_sort_by_key(|it| Reverse(it.0));
    let mut taken = BTreeSet::new();
    scored.retain(|(_, old, new)| {
        !taken.contains(&old.path) && taken.insert(&new.path) && taken.insert(&old.path)
    });
    scored.into_iter().map(|(_, old, new)| (old, new)).collect()
}

/// `changes`, with each rename as an edit to the file at its new path.
pub fn with_renames_as_edits(changes: &[FileChange]) -> Vec<FileChange> {
    let renames = renames(changes);
    let kept = changes.iter().filter(|change| renames.iter().all(|it| it.0.path != change.path));
    let edit = |change: &FileChange| {
        let old = renames.iter().find(|it| it.1.path == change.path).map_or(change, |it| it.0);
        FileChange { before: old.before.clone(), ..change.clone() }
    };
    kept.map(edit).collect()
}
