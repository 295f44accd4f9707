//! A project's standing instructions: `AGENTS.md`, else `CLAUDE.md`, in each folder that matters.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::shadow::View;
use crate::text::BYTE_ORDER_MARK;

const FILE_NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Instructions {
    searched: BTreeSet<PathBuf>,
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
        let unseen = folders.into_iter().filter(|folder| self.searched.insert(folder.into()));
        let found: String = unseen.filter_map(|folder| read(view, folder)).collect();
        self.text += &found;
        found
    }
}

fn read(view: &View, folder: &Path) -> Option<String> {
    FILE_NAMES.iter().find_map(|name| {
        // A link may lead to another document of the project, but not to just any file.
        let real = dunce::canonicalize(view.root().join(folder).join(name)).ok()?;
        let path = real
            .strip_prefix(view.root())
            .ok()
            .filter(|it| it.extension() == Some("md".as_ref()))?;
        let text = view.without_edits().show(path).ok()??;
        let text = text.trim_start_matches(BYTE_ORDER_MARK).trim().replace("\r\n", "\n");
        Some(format!(
            "# The project's instructions, from {}\n{text}\n\n",
            folder.join(name).display()
        ))
    })
}
