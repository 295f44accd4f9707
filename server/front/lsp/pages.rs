//! The files that Rein shows in an editor that has no plugin: diffs, chats and questions.
//!
//! Each is written once, under a new name, because Helix does not reload a file that is open.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use ls_types::Uri;
use tempfile::TempDir;

use super::workspace::real_path;
use crate::config::folders;

const MAX_PAGES: usize = 40;
/// A server that is killed leaves its folder behind.
const FOLDER_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Default)]
pub struct Pages {
    folder: Option<TempDir>,
    /// Each page, the oldest first, with the document that its run was started from.
    kept: VecDeque<(PathBuf, Option<Uri>)>,
    written: usize,
}

impl Pages {
    /// `uri` itself, unless it is a page.
    pub fn origin_of(&self, uri: Uri) -> Option<Uri> {
        let Some(page) = real_path(&uri).filter(|path| is_page(path)) else { return Some(uri) };
        self.kept.iter().find(|it| it.0 == page)?.1.clone()
    }

    pub fn remove_all(&mut self) {
        self.folder = None;
    }

    pub fn write(&mut self, name: &str, text: &str, origin: Option<Uri>) -> Result<PathBuf> {
        let folder = match &mut self.folder {
            Some(folder) => folder,
            none => {
                let parent = parent_folder()?;
                remove_old_folders(&parent);
                none.insert(TempDir::with_prefix_in("", parent)?)
            }
        };
        self.written += 1;
        let path = folder.path().join(format!("{}-{name}", self.written));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        self.kept.push_back((path.clone(), origin));
        for (old, _) in self.kept.drain(..self.kept.len().saturating_sub(MAX_PAGES)) {
            _ = fs::remove_file(old);
        }
        Ok(path)
    }
}

/// An editor can still show a page that is removed, or that an earlier server wrote.
pub fn is_page(path: &Path) -> bool {
    static PARENT: LazyLock<Option<PathBuf>> = LazyLock::new(|| parent_folder().ok());
    PARENT.as_ref().is_some_and(|parent| path.starts_with(parent))
}

pub fn is_chat_page(path: &Path) -> bool {
    is_page(path) && path.extension().is_some_and(|it| it == "md")
}

fn parent_folder() -> Result<PathBuf> {
    Ok(dunce::canonicalize(folders::cache("pages")?)?)
}

fn remove_old_folders(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age > Some(FOLDER_LIFETIME) {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// As comment lines, which no text can break out of to pass for a line of the diff.
pub fn commented(lines: &[String]) -> String {
    let lines = lines.iter().flat_map(|text| text.split(['\n', '\r']));
    lines.map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect()
}
