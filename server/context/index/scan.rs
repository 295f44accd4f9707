//! Lists the project's source files, and tells cheaply whether that list can have changed.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::context::syntax::Language;

/// Nobody writes a larger file by hand.
pub const MAX_SOURCE_BYTES: u64 = 1 << 20;

/// Folders of dependencies, which are left out even where no ignore file names them.
pub const INSTALLED: [&str; 2] = ["node_modules", "site-packages"];
/// Files that mark a Python environment or a build folder.
const PRODUCT_MARKS: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

/// Files with no grammar that are still searched by their words.
const PLAIN_EXTENSIONS: &[&str] = &[
    "bash", "clj", "cmake", "cs", "dart", "erl", "ex", "exs", "hs", "java", "jl", "kt", "lua",
    "md", "ml", "mod", "nix", "php", "pl", "proto", "rb", "rst", "scala", "sh", "sql", "svelte",
    "swift", "toml", "vue", "zig",
];

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    changed: Duration,
    bytes: u64,
}

impl Stamp {
    /// `None` for a file so fresh that another write could still get the same time.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let changed = change_time(metadata)?;
        let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        (now.abs_diff(changed) > tick).then_some(Self { changed, bytes: metadata.len() })
    }

    pub fn at(path: &Path) -> Option<Self> {
        Self::of(&fs::symlink_metadata(path).ok()?)
    }
}

/// Unlike the time of modification, this cannot be set back by `cp -p` or an archive.
#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<Duration> {
    use std::os::unix::fs::MetadataExt;
    Some(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
fn change_time(metadata: &Metadata) -> Option<Duration> {
    metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()
}

#[derive(Default)]
pub struct Listing {
    /// Relative to the root.
    pub files: Vec<PathBuf>,
    /// The folders and ignore files that decided the list.
    witnesses: Vec<(PathBuf, Option<Stamp>)>,
}

impl Listing {
    pub fn new(root: &Path, max_files: usize) -> Self {
        let home = etcetera::home_dir().ok();
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let is_nested = repository.is_some_and(|it| it != root && Some(it) != home.as_deref());
        let mut walk = WalkBuilder::new(root);
        walk.hidden(false).require_git(is_nested).parents(is_nested).filter_entry(is_wanted);

        let mut listing = Self::default();
        let exclude = root.join(".git/info/exclude");
        listing.witnesses.extend(exclude.exists().then(|| (exclude.clone(), Stamp::at(&exclude))));
        for entry in walk.build().flatten() {
            let Some(kind) = entry.file_type() else { continue };
            if kind.is_dir() || is_ignore_file(&entry) {
                listing.witnesses.push((entry.path().to_owned(), Stamp::at(entry.path())));
            } else if kind.is_file() && is_source(entry.path()) {
                listing.files.extend(entry.path().strip_prefix(root).map(Path::to_owned));
            }
            if listing.files.len() >= max_files {
                break;
            }
        }
        listing
    }

    /// A folder's time changes whenever a file is added to it, removed or renamed.
    pub fn is_current(&self) -> bool {
        let holds =
            |(path, stamp): &(PathBuf, Option<Stamp>)| stamp.is_some() && Stamp::at(path) == *stamp;
        !self.witnesses.is_empty() && self.witnesses.par_iter().with_min_len(256).all(holds)
    }
}

pub fn is_source(path: &Path) -> bool {
    let is_plain = |extension| PLAIN_EXTENSIONS.iter().any(|plain| extension == *plain);
    (Language::of(path).is_some() || path.extension().is_some_and(is_plain))
        && path.to_str().is_some()
}

fn is_ignore_file(entry: &DirEntry) -> bool {
    entry.file_name() == ".gitignore" || entry.file_name() == ".ignore"
}

fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    if name.as_encoded_bytes().starts_with(b".") {
        return is_ignore_file(entry);
    }
    let is_product = || PRODUCT_MARKS.iter().any(|mark| entry.path().join(mark).exists());
    let is_installed = INSTALLED.iter().any(|folder| name == *folder) || name == "__pycache__";
    !entry.file_type().is_some_and(|kind| kind.is_dir()) || !(is_installed || is_product())
}
