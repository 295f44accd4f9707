//! A project's standing instructions: `AGENTS.md`, else `CLAUDE.md`, in each folder that matters, and
//! the files that those import with `@path`.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::shadow::{Secrets, View, is_hidden_below};
use crate::text::{self, BYTE_ORDER_MARK};

const FILE_NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const MAX_IMPORT_DEPTH: usize = 5;
const MAX_FILES: usize = 100;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Instructions {
    searched: BTreeSet<PathBuf>,
    /// The files that `text` holds, so that none is there twice.
    #[serde(default)]
    included: BTreeSet<PathBuf>,
    /// All that were found so far, the outermost first.
    pub text: String,
}

impl Instructions {
    /// Looks in the root and in the folders down to each of `paths`. Gives what is new.
    pub fn gather<'a>(&mut self, view: &View, paths: impl Iterator<Item = &'a Path>) -> String {
        let is_plain =
            |path: &&Path| path.components().all(|it| matches!(it, Component::Normal(_)));
        let folders: BTreeSet<&Path> =
            paths.filter(is_plain).flat_map(Path::ancestors).chain([Path::new("")]).collect();
        let (view, known_bytes) = (view.without_edits(), self.text.len());
        for folder in folders {
            // A link may lead to another document of the project, but not to just any file.
            let document = |name| {
                let real = inside(&view, &folder.join(name))?;
                (real.extension()? == "md").then(|| (folder.join(name), real))
            };
            if self.searched.insert(folder.into())
                && let Some((name, real)) = FILE_NAMES.into_iter().find_map(document)
            {
                self.include(&view, &name, &real, 0);
            }
        }
        self.text[known_bytes..].to_owned()
    }

    fn include(&mut self, view: &View, name: &Path, real: &Path, depth: usize) {
        let is_wanted = depth == 0 || depth <= MAX_IMPORT_DEPTH && self.included.len() < MAX_FILES;
        if !is_wanted || !self.included.insert(real.to_owned()) {
            return;
        }
        let Ok(Some(text)) = view.show(real) else { return };
        let text = text.trim_start_matches(BYTE_ORDER_MARK).trim().replace("\r\n", "\n");
        self.text += &format!("# The project's instructions, from {}\n{text}\n\n", name.display());
        let (folder, secrets) = (real.parent().unwrap_or(real), Secrets::of_files(view.root()));
        for import in text::mentions(&text::without_code(&text)) {
            let is_allowed = |path: &PathBuf| {
                let is_document = path.extension().is_some_and(|it| it == "md" || it == "mdc");
                !secrets.is_secret_file(path)
                    && (is_document || !is_hidden_below(Path::new(""), path))
            };
            if let Some(path) = inside(view, &folder.join(import)).filter(is_allowed) {
                self.include(view, &path, &path, depth + 1);
            }
        }
    }
}

/// The file's real path from the root, unless it is missing or lies outside the project.
fn inside(view: &View, path: &Path) -> Option<PathBuf> {
    let real = dunce::canonicalize(view.root().join(path)).ok().filter(|it| it.is_file())?;
    Some(real.strip_prefix(view.root()).ok()?.to_owned())
}
