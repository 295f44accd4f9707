//! What the user has changed since their last commit, which is where most errors come from.

use std::collections::BTreeSet;

use crate::run::FileChange;
use crate::shadow::{Secrets, View, git};
use crate::text;

const MAX_FILES: usize = 60;

/// The tracked texts that differ from `HEAD`, with the buffers and without the run's edits. Line
/// endings are made alike, since git may convert them.
pub fn uncommitted(view: &View) -> Vec<FileChange> {
    let (view, root) = (view.without_edits(), view.root());
    if !git::is_repository(root) {
        return Vec::new();
    }
    let secrets = Secrets::of_files(root);
    let mut paths = BTreeSet::from_iter(git::files_changed_since_head(root));
    paths.extend(view.unsaved().into_keys().filter(|it| it.is_relative()));
    paths.retain(|it| !secrets.is_secret_file(it) && !root.join(it).is_symlink());
    let change = |path: std::path::PathBuf| {
        let before = text::normalized(&text::decode(&git::committed_file(root, &path)?));
        let after = view.skim(&path).map(|it| text::normalized(&it));
        let is_change = after.as_ref() != Some(&before) && !before.contains('\0');
        is_change.then(|| FileChange::new(&path, Some(before.into()), after.map(Into::into)))
    };
    paths.into_iter().take(MAX_FILES).filter_map(change).collect()
}
