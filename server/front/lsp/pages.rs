//! The files that Rein shows in an editor that has no plugin: diffs, answers and questions.
//!
//! Each is written once, under a new name, because Helix does not reload a file that is open.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use tempfile::TempDir;
use tower_lsp_server::ls_types::Uri;

use super::Server;
use super::workspace::{file_uri, real_path};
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
    /// An editor can still show a page that is removed, or that an earlier server wrote.
    pub fn holds(&self, path: &Path) -> bool {
        static PARENT: LazyLock<Option<PathBuf>> = LazyLock::new(|| parent_folder().ok());
        PARENT.as_ref().is_some_and(|parent| path.starts_with(parent))
    }

    /// `uri` itself, unless it is a page.
    pub fn origin_of(&self, uri: Uri) -> Option<Uri> {
        let Some(page) = real_path(&uri).filter(|path| self.holds(path)) else { return Some(uri) };
        self.kept.iter().find(|it| it.0 == page)?.1.clone()
    }

    pub fn remove_all(&mut self) {
        self.folder = None;
    }

    fn write(&mut self, name: &str, text: &str, origin: Option<Uri>) -> Result<PathBuf> {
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

pub fn open(
    server: &'static Server,
    name: &str,
    text: &str,
    origin: Option<Uri>,
) -> Result<PathBuf> {
    let path = server.pages.lock().write(name, text, origin)?;
    server.documents.lock().active = Some(file_uri(&path));
    let (params, shown) = (json!({"uri": file_uri(&path), "takeFocus": true}), path.clone());
    // Helix does this without saying that it can, so it is tried with every client.
    server.editor.request_then("window/showDocument", params, move |reply| {
        if !reply.is_ok_and(|result| result["success"] == true) {
            server.editor.info(format!("open {}", shown.display()));
        }
    });
    Ok(path)
}

/// The page that the user is looking at, as far as the server can tell.
pub fn in_front(server: &Server) -> Option<PathBuf> {
    let active = server.documents.lock().active.clone();
    active.as_ref().and_then(real_path).filter(|path| server.pages.lock().holds(path))
}

pub fn focus(server: &Server, uri: &Uri) {
    server.documents.lock().active = Some(uri.clone());
    server.editor.request_then("window/showDocument", json!({"uri": uri, "takeFocus": true}), drop);
}

/// As comment lines, which no text can break out of to pass for a line of the diff.
pub fn commented(lines: &[String]) -> String {
    let lines = lines.iter().flat_map(|text| text.split(['\n', '\r']));
    lines.map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect()
}
