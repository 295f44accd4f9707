//! Reads a folder's ignore files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

/// Weakest first. Git does not read the second, but search tools do.
pub const FILE_NAMES: [&str; 2] = [".gitignore", ".ignore"];

/// The files whose rules hold at the top of a repository, under those of its own `.gitignore`.
pub fn repository_files(top: &Path) -> Vec<PathBuf> {
    gitconfig_excludes_path().into_iter().chain([top.join(".git/info/exclude")]).collect()
}

/// The rules of `files`, weakest first, for paths relative to their folder. As in git, a line that
/// is no pattern is passed over.
pub fn compile(files: impl IntoIterator<Item = PathBuf>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for file in files.into_iter().filter(|file| file.is_file()) {
        builder.add(file);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// The rules that hold in a folder: its own, then those of the folders above it.
#[derive(Clone, Default)]
pub struct Rules(Option<Arc<Layer>>);

struct Layer {
    folder: PathBuf,
    own: Gitignore,
    outer: Rules,
}

impl Rules {
    /// These rules, under those that `files` give to the absolute `folder`.
    pub fn with(&self, folder: &Path, files: &[PathBuf]) -> Self {
        if files.is_empty() {
            return self.clone();
        }
        let own = compile(files.iter().cloned());
        if own.is_empty() {
            return self.clone();
        }
        Self(Some(Arc::new(Layer { folder: folder.to_owned(), own, outer: self.clone() })))
    }

    /// Whether they name the absolute `path` itself. Its parents are the caller's to ask about.
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let Some(layer) = &self.0 else { return false };
        let found = path.strip_prefix(&layer.folder).map(|it| layer.own.matched(it, is_folder));
        match found {
            Ok(found) if !found.is_none() => found.is_ignore(),
            _ => layer.outer.ignore(path, is_folder),
        }
    }
}
