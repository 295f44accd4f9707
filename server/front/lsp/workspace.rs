//! The editor's folders and settings, and the project that a file belongs to.
//!
//! Runs see real paths. The editor gets them back as it spells them, through any symbolic link.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ls_types::Uri;
use serde_json::{Map, Value};

use crate::config::{self, PROJECT_FILE};
use crate::platform;

#[derive(Default)]
pub struct Workspace {
    /// As the editor spells them.
    folders: Vec<PathBuf>,
    pub settings: Map<String, Value>,
}

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub root_in_editor: PathBuf,
}

impl Workspace {
    pub fn add_folder(&mut self, uri: &Uri) {
        self.remove_folder(uri);
        self.folders.extend(spelled_path(uri));
    }

    pub fn remove_folder(&mut self, uri: &Uri) {
        self.folders.retain(|folder| Some(folder) != spelled_path(uri).as_ref());
    }

    pub fn holds(&self, real_path: &Path) -> bool {
        self.folders.iter().any(|folder| real_path.starts_with(platform::real_path(folder)))
    }

    pub fn projects(&self) -> Vec<Project> {
        self.folders.iter().filter_map(|folder| self.project_at(folder, folder).ok()).collect()
    }

    pub fn project_of(&self, uri: &Uri) -> Result<Project> {
        let path = spelled_path(uri).context("this buffer is not a file; save it first")?;
        self.project_at(&platform::real_path(&path), &path)
    }

    pub fn project_rooted_at(&self, root: &Path) -> Project {
        let known = self.projects().into_iter().find(|project| project.root == root);
        known.unwrap_or_else(|| Project { root: root.to_owned(), root_in_editor: root.to_owned() })
    }

    fn project_at(&self, path: &Path, spelled: &Path) -> Result<Project> {
        let start = path.ancestors().find(|it| it.is_dir()).unwrap_or(path);
        let mut root = config::find_root(start)?;
        if !is_marked(&root) {
            // An editor that is started in the home folder calls all of it the workspace.
            let home =
                etcetera::home_dir().map(|home| platform::real_path(&home)).unwrap_or_default();
            let folders = self.folders.iter().map(|folder| platform::real_path(folder));
            let holding = folders.filter(|it| root.starts_with(it) && !home.starts_with(it));
            root = holding.max().unwrap_or(root);
        }
        let root_in_editor =
            spelled.ancestors().find(|it| platform::real_path(it) == root).unwrap_or(&root);
        Ok(Project { root_in_editor: root_in_editor.to_owned(), root })
    }
}

impl Project {
    /// The path of a file as a run names it.
    pub fn path(&self, uri: &Uri) -> Option<PathBuf> {
        let path = real_path(uri)?;
        Some(path.strip_prefix(&self.root).unwrap_or(&path).to_owned())
    }
}

/// Whether the folder is the root of a project, and not just where a stray file lies.
pub fn is_marked(root: &Path) -> bool {
    [PROJECT_FILE, ".git"].iter().any(|name| root.join(name).exists())
}

pub fn file_uri(absolute_path: &Path) -> Uri {
    Uri::from_file_path(absolute_path).expect("an absolute path has a URI")
}

pub fn real_path(uri: &Uri) -> Option<PathBuf> {
    spelled_path(uri).map(|path| platform::real_path(&path))
}

fn spelled_path(uri: &Uri) -> Option<PathBuf> {
    let path =
        uri.to_file_path().filter(|it| uri.as_str().starts_with("file:") && it.is_absolute());
    path.map(|path| path.into_owned())
}
