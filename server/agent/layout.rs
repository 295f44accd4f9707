//! A short list of a project's files, which spares a model its first look around.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::context::estimate_tokens;
use crate::shadow::View;
use crate::text::count;

/// More than this would not fit anyway, and a huge project is not walked for it.
const MAX_FILES: usize = 3000;

/// A line for each folder, the shallow ones first. It names their files for as long as they fit.
pub fn of(view: &View, budget_tokens: usize) -> String {
    let walk = ignore::WalkBuilder::new(view.root())
        .require_git(false)
        .max_depth(Some(3))
        .sort_by_file_name(Ord::cmp)
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file()));
    let mut folders: BTreeMap<(usize, PathBuf), Vec<String>> = BTreeMap::new();
    for entry in files.take(MAX_FILES) {
        let folder = entry.path().parent().and_then(|it| it.strip_prefix(view.root()).ok());
        let key = (entry.depth(), folder.unwrap_or(Path::new("")).to_owned());
        folders.entry(key).or_default().push(entry.file_name().to_string_lossy().into_owned());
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
