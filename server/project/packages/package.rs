//! One package, as its manifest describes it.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::platform::normalize;

#[derive(Default)]
pub struct Package {
    pub manifest: PathBuf,
    /// Such as "Python".
    pub ecosystem: &'static str,
    pub name: String,
    /// Packages of its workspace are known by these names.
    pub required_names: Vec<String>,
    /// The folders, from the root, that it depends on by path.
    pub required_folders: Vec<PathBuf>,
    /// If it is a workspace: globs for its members' folders, from its own. `!` leaves some out.
    pub members: Vec<String>,
    /// Its `test` script does more than start those of its members.
    pub has_test_script: bool,
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest.parent().unwrap_or(Path::new(""))
    }

    /// A test for the folders of its members.
    pub fn member_test(&self) -> impl Fn(&Path) -> bool {
        let compile = |pattern: &String| -> Option<(bool, GlobMatcher)> {
            let folder = globset::escape(&self.folder().to_string_lossy());
            let path =
                normalize(&Path::new("/").join(folder).join(pattern.trim_start_matches('!')));
            let path = path.strip_prefix("/").ok()?;
            let glob = GlobBuilder::new(path.to_str()?).literal_separator(true).build().ok()?;
            Some((!pattern.starts_with('!'), glob.compile_matcher()))
        };
        let globs: Vec<_> = self.members.iter().filter_map(compile).collect();
        move |folder| globs.iter().rfind(|it| it.1.is_match(folder)).is_some_and(|it| it.0)
    }
}
