//! A short list of a project's files, which spares a model its first look around.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::context::estimate_tokens;
use crate::shadow::View;
use crate::text::count;

/// More than this would not fit anyway, and a huge project is not walked for it.
const MAX_FILES: usize = 3000;
const MAX_DEPTH: usize = 3;

/// A line for each folder, the shallow ones first. It names their files for as long as they fit.
pub fn of(view: &View, budget_tokens: usize) -> String {
    let walk = ignore::WalkBuilder::new(view.root())
        .require_git(false)
        .max_depth(Some(MAX_DEPTH))
        .sort_by_file_name(Ord::cmp)
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file()));
    let relative =
        files.filter_map(|it| Some(it.path().strip_prefix(view.root()).ok()?.to_owned()));
    let mut paths: BTreeSet<PathBuf> = relative.take(MAX_FILES).collect();
    for (path, content) in view.unsaved() {
        let is_hidden = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        if content.is_none() {
            paths.remove(&path);
        } else if path.is_relative() && !is_hidden && path.iter().count() <= MAX_DEPTH {
            paths.insert(path);
        }
    }
    let mut folders: BTreeMap<(usize, PathBuf), Vec<String>> = BTreeMap::new();
    for path in paths {
        let key = (path.iter().count(), path.parent().unwrap_or(Path::new("")).to_owned());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        folders.entry(key).or_default().push(name.into_owned());
    }
    let (mut text, mut left_tokens) = (String::new(), budget_tokens);
    for ((depth, folder), names) in folders {
        let folder = if depth == 1 { Path::new(".") } else { &folder }.display();
        let full = format!("{folder}/: {}\n", names.join(" "));
        let line = match estimate_tokens(&full) <= left_tokens / 2 {
            true => full,
            false => format!("{folder}/: {}\n", count(names.len(), "file")),
        };
        let Some(left) = left_tokens.checked_sub(estimate_tokens(&line)) else {
            return text + "...\n";
        };
        (text, left_tokens) = (text + &line, left);
    }
    text
}
