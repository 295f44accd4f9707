//! A short list of a project's files, which spares a model its first look around.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::context::estimate_tokens;
use crate::shadow::{View, is_hidden_below};
use crate::text::count;

const MAX_DEPTH: usize = 3;

/// A line for each folder, the shallow ones first. It names their files for as long as they fit.
pub fn of(view: &View, budget_tokens: usize) -> String {
    let is_shown =
        |path: &PathBuf| path.iter().count() <= MAX_DEPTH && !is_hidden_below(Path::new(""), path);
    let paths = view.files(Path::new("")).into_iter().filter(is_shown);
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
