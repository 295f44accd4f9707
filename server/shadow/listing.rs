//! The names of a project's own files: those that are not ignored, built or installed.
//!
//! Invariant: a listing is handed out again only if no folder and no ignore file has changed.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::files::{self, Stamp};
use super::ignores::{self, Rules};
use super::products;

/// Bounds the work where Rein is started in something that is no project, such as a home folder.
const MAX_ENTRIES: usize = 500_000;
const FOLDERS_AT_ONCE: usize = 1024;
const KEPT_LISTINGS: usize = 8;

/// Its paths are relative to the root.
#[derive(Default)]
pub struct Listing {
    /// Regular files, in order.
    pub files: Vec<PathBuf>,
    /// Ignored files, links and the like.
    pub other_files: Vec<PathBuf>,
    pub(super) ignored_folders: Vec<PathBuf>,
    /// The folders that were entered.
    pub(super) folders: Vec<PathBuf>,
    /// The folders and ignore files that the list depends on, by absolute path.
    inputs: Vec<(PathBuf, FileState)>,
}

#[derive(PartialEq)]
enum FileState {
    Absent,
    Settled(Stamp),
    /// Another write could still get the same time.
    Fresh,
}

impl Listing {
    /// If nothing has changed, this costs one `stat` for each folder.
    pub fn of(root: &Path) -> Arc<Self> {
        static KEPT: Mutex<VecDeque<(PathBuf, Arc<Listing>)>> = Mutex::new(VecDeque::new());
        let kept = || KEPT.lock();
        let known = kept().iter().find(|it| it.0 == root).map(|it| it.1.clone());
        known.filter(|it| it.is_current()).unwrap_or_else(|| {
            let (listing, mut kept) = (Arc::new(Self::walk(root, Path::new(""))), kept());
            kept.retain(|it| it.0 != root);
            kept.push_front((root.to_owned(), listing.clone()));
            kept.truncate(KEPT_LISTINGS);
            listing
        })
    }

    /// The files under `path`, in order. It is entered even if the project's listing leaves it out.
    pub fn under(root: &Path, path: &Path) -> Vec<PathBuf> {
        if root.join(path).is_file() {
            return vec![path.to_owned()];
        }
        let listing = Self::of(root);
        if !listing.folders.iter().any(|folder| folder == path) {
            return Self::walk(root, path).files;
        }
        let rest = &listing.files[listing.files.partition_point(|file| **file < *path)..];
        rest[..rest.partition_point(|file| file.starts_with(path))].to_vec()
    }

    /// A folder's time changes whenever a file is added to it, removed or renamed.
    fn is_current(&self) -> bool {
        let holds = |(path, seen): &(PathBuf, FileState)| {
            *seen != FileState::Fresh && file_state(path) == *seen
        };
        self.inputs.par_iter().with_min_len(256).all(holds)
    }

    /// Breadth first, so that the limit costs only the deepest folders.
    fn walk(root: &Path, start: &Path) -> Self {
        let mut listing = Self::default();
        let mut queue = VecDeque::from([(start.to_owned(), listing.rules_above(root, start))]);
        while !queue.is_empty() && listing.len() < MAX_ENTRIES {
            let batch: Vec<_> = queue.drain(..queue.len().min(FOLDERS_AT_ONCE)).collect();
            let visits =
                batch.into_par_iter().with_min_len(16).fold(Visit::default, |visit, it| {
                    let is_start = it.0 == start;
                    visit.enter(root, it.0, &it.1, is_start)
                });
            for Visit { found, subfolders } in visits.collect::<Vec<_>>() {
                listing.append(found);
                queue.extend(subfolders);
            }
        }
        listing.files.par_sort_unstable();
        listing
    }

    /// Rules reach down from the top of the repository, unless that is the home folder, whose
    /// repository of dotfiles usually ignores everything.
    fn rules_above(&mut self, root: &Path, start: &Path) -> Rules {
        let home = etcetera::home_dir().ok();
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let top = repository.filter(|it| Some(*it) != home.as_deref()).unwrap_or(root);
        let mut rules = self.read_rules(&Rules::default(), top, ignores::repository_files(top));
        let start = root.join(start);
        let above: Vec<_> = start.ancestors().skip(1).filter(|it| it.starts_with(top)).collect();
        for folder in above.into_iter().rev() {
            let files = ignores::FILE_NAMES.map(|name| folder.join(name));
            rules = self.read_rules(&rules, folder, files.into());
        }
        rules
    }

    fn read_rules(&mut self, outer: &Rules, folder: &Path, files: Vec<PathBuf>) -> Rules {
        self.inputs.extend(files.iter().map(|file| (file.clone(), file_state(file))));
        outer.with(folder, &files)
    }

    fn len(&self) -> usize {
        self.files.len() + self.other_files.len() + self.folders.len()
    }

    fn append(&mut self, other: Self) {
        self.files.extend(other.files);
        self.other_files.extend(other.other_files);
        self.ignored_folders.extend(other.ignored_folders);
        self.folders.extend(other.folders);
        self.inputs.extend(other.inputs);
    }
}

/// What one thread has found in its share of the folders.
#[derive(Default)]
struct Visit {
    found: Listing,
    subfolders: Vec<(PathBuf, Rules)>,
}

impl Visit {
    fn enter(mut self, root: &Path, folder: PathBuf, outer: &Rules, is_start: bool) -> Self {
        let absolute = root.join(&folder);
        // This comes first, so that a file which is added meanwhile shows as a change.
        let seen = file_state(&absolute);
        // A folder that its name gives away is not read at all.
        let entries = LazyCell::new(|| {
            let named = |entry: DirEntry| Some((entry.file_name(), entry.file_type().ok()?));
            files::entries(&absolute).filter_map(named).collect::<Vec<_>>()
        });
        let holds = |name: &str| entries.iter().any(|it| it.0 == name);
        if !is_start && products::is_built_or_installed(&absolute, holds) {
            // One that its contents gave away may lose them.
            if LazyCell::get(&entries).is_some() {
                self.found.inputs.push((absolute.clone(), seen));
            }
            return self;
        }
        let own_rules = ignores::FILE_NAMES.into_iter().filter(|name| holds(name));
        let own_rules = own_rules.map(|name| absolute.join(name)).collect();
        let rules = self.found.read_rules(outer, &absolute, own_rules);
        for (name, kind) in entries.iter().filter(|it| it.0 != ".git") {
            let (path, is_ignored) =
                (folder.join(name), rules.ignore(&absolute.join(name), kind.is_dir()));
            match (kind.is_dir(), is_ignored) {
                (true, false) => self.subfolders.push((path, rules.clone())),
                (true, true) => self.found.ignored_folders.push(path),
                (false, false) if kind.is_file() => self.found.files.push(path),
                (false, _) => self.found.other_files.push(path),
            }
        }
        self.found.inputs.push((absolute.clone(), seen));
        self.found.folders.push(folder);
        self
    }
}

fn file_state(path: &Path) -> FileState {
    match path.metadata().as_ref().map(Stamp::of) {
        Ok(stamp) => stamp.settled().map_or(FileState::Fresh, FileState::Settled),
        Err(_) => FileState::Absent,
    }
}

/// Whether the name of `path`, or of a folder between it and `folder`, starts with a dot.
pub fn is_hidden_below(folder: &Path, path: &Path) -> bool {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    path.strip_prefix(folder).unwrap_or(path).iter().any(is_hidden)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn write(root: &Path, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
    }

    fn under(root: &Path, folder: &str) -> String {
        let files = Listing::under(root, Path::new(folder));
        files.iter().map(|it| it.to_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ignored_built_and_installed_files_are_listed_only_on_request() {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().join("app");
        write(top.path(), &[(".git/info/exclude", "*.tmp\n"), (".gitignore", "/app/out/\n*.log")]);
        let rules = [("a/.gitignore", "!kept.log\r\nb.rs\r\nc.rs"), ("a/.ignore", "!c.rs")];
        write(&root, &rules);
        let names = "a.rs a/b.rs a/c.rs a/kept.log a-b/d.rs x.log x.tmp out/e.rs out/e.log \
            env/pyvenv.cfg node_modules/m/f.js build/CMakeCache.txt c/CMakeCache.txt c/CMakeLists.txt";
        write(&root, &names.split_whitespace().map(|name| (name, "")).collect::<Vec<_>>());

        let in_a = "a/.gitignore a/.ignore a/c.rs a/kept.log";
        assert_eq!(
            under(&root, ""),
            format!("{in_a} a-b/d.rs a.rs c/CMakeCache.txt c/CMakeLists.txt")
        );
        assert_eq!(under(&root, "a"), in_a);
        assert_eq!(under(&root, "out"), "out/e.rs");
        assert_eq!(under(&root, "node_modules"), "node_modules/m/f.js");
        assert_eq!(under(&root, "x.log"), "x.log");
        assert_eq!(under(&root, "absent"), "");
    }

    #[test]
    fn a_kept_listing_gives_way_to_every_kind_of_change() {
        let top = tempfile::tempdir().unwrap();
        let root = top.path();
        write(root, &[(".gitignore", ""), ("a/b/c.rs", ""), ("env/pyvenv.cfg", ""), ("env/d", "")]);
        let after = |change: &dyn Fn()| {
            // Only a listing that would be handed out again puts the inputs to the test.
            while !Listing::of(root).is_current() {}
            change();
            under(root, "")
        };
        let added = after(&|| write(root, &[("a/b/e.rs", "")]));
        assert_eq!(added, ".gitignore a/b/c.rs a/b/e.rs");
        assert_eq!(after(&|| write(root, &[(".gitignore", "c.rs")])), ".gitignore a/b/e.rs");
        let unmarked = after(&|| fs::remove_file(root.join("env/pyvenv.cfg")).unwrap());
        assert_eq!(unmarked, ".gitignore a/b/e.rs env/d");
        let excluded = after(&|| write(root, &[(".git/info/exclude", "env")]));
        assert_eq!(excluded, ".gitignore a/b/e.rs");
    }
}
