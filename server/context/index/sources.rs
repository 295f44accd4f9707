//! Which of the project's files the index takes.

use std::path::{Path, PathBuf};

use crate::context::syntax::Language;
use crate::platform::has_extension;
use crate::shadow::{Listing, is_hidden_below};

/// Nobody writes a larger file by hand.
pub const MAX_SOURCE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 100_000;

/// How many leading components two paths have in common.
pub fn shared_depth(left: &Path, right: &Path) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}

/// Folders of dependencies.
pub const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];

/// Files with no grammar that are still searched by their words.
const PLAIN_EXTENSIONS: &[&str] = &[
    "bash", "clj", "cmake", "cs", "dart", "erl", "ex", "exs", "hs", "jl", "kt", "lua", "md", "ml",
    "mod", "nix", "php", "pl", "proto", "rb", "rst", "scala", "sh", "sql", "svelte", "swift",
    "toml", "vue", "zig",
];

/// In order.
pub fn list(root: &Path) -> Vec<PathBuf> {
    let is_wanted = |path: &&PathBuf| is_source(path) && !is_hidden_below(Path::new(""), path);
    Listing::of(root).files.iter().filter(is_wanted).take(MAX_FILES).cloned().collect()
}

pub fn is_source(path: &Path) -> bool {
    (Language::of(path).is_some() || has_extension(path, PLAIN_EXTENSIONS))
        && path.to_str().is_some()
}
