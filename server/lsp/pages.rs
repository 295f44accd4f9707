//! The files that Rein shows in an editor that has no plugin: diffs, answers and questions.
//!
//! Each is written once, under a new name, because Helix does not reload a file that is open.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;
use tempfile::TempDir;
use tower_lsp_server::ls_types::Uri;

use super::Server;
use super::workspace::{file_uri, real_path};
use crate::config::folders;

#[derive(Default)]
pub struct Pages {
    folder: Option<TempDir>,
    /// For each page, the document that its run was started from.
    origins: HashMap<PathBuf, Option<Uri>>,
}

impl Pages {
    pub fn holds(&self, path: &Path) -> bool {
        self.origins.contains_key(path)
    }

    /// `uri` itself, unless it is a page.
    pub fn origin_of(&self, uri: Uri) -> Option<Uri> {
        let origin = real_path(&uri).and_then(|path| self.origins.get(&path));
        origin.cloned().unwrap_or(Some(uri))
    }

    pub fn remove_all(&mut self) {
        self.folder = None;
    }

    fn write(&mut self, name: &str, text: &str, origin: Option<Uri>) -> Result<PathBuf> {
        let folder = match &mut self.folder {
            Some(folder) => folder,
            none => {
                let parent = dunce::canonicalize(folders::cache("pages")?)?;
                none.insert(TempDir::with_prefix_in("", parent)?)
            }
        };
        let path = folder.path().join(format!("{}-{name}", self.origins.len() + 1));
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        self.origins.insert(path.clone(), origin);
        Ok(path)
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
