//! A look at the user's disk: every source file's stamp, and where the ignored things begin.
//!
//! It never enters an ignored folder, so its cost follows the sources alone.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;

use super::area::Area;
use super::files::{self, Stamp};
use super::ignores;
use super::products::{self, Product};
use crate::platform;

/// Its paths are relative to the area's top.
#[derive(Default)]
pub struct Scan {
    /// Files and links.
    pub sources: HashMap<PathBuf, Stamp>,
    pub folders: HashSet<PathBuf>,
    pub ignored: BTreeMap<PathBuf, Option<Product>>,
    /// Some source belongs to another user or group.
    pub has_foreign_files: bool,
    /// By folder, with the stamp of its `.gitignore`.
    rules: HashMap<PathBuf, (Option<Stamp>, Arc<Gitignore>)>,
}

impl Scan {
    /// `previous` lends the rules that have not changed, which are slow to compile.
    pub fn new(area: &Area, previous: &Self) -> Self {
        let has_foreign_files = area.top.metadata().is_ok_and(|it| platform::is_foreign(&it));
        let mut scan = Self { has_foreign_files, ..Self::default() };
        let entries: Vec<_> = files::entries(&area.top).collect();
        scan.visit(area, Path::new(""), &entries, previous);
        scan
    }

    pub fn files_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.sources.keys().filter(move |path| path.file_name().is_some_and(|it| it == name))
    }

    /// The kind of product that `path` is, or lies in.
    pub fn product_around(&self, path: &Path) -> Option<Product> {
        path.ancestors().find_map(|it| *self.ignored.get(it)?)
    }

    /// Whether the rules ignore `path` itself. Its parents are the caller's to ask about.
    pub fn matches_rules(&self, path: &Path, is_folder: bool) -> bool {
        let verdict = path.ancestors().skip(1).find_map(|folder| {
            let found =
                self.rules.get(folder)?.1.matched(path.strip_prefix(folder).ok()?, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        });
        // The manifest could not name a file whose name is not text.
        verdict == Some(true) || path.to_str().is_none()
    }

    fn visit(&mut self, area: &Area, folder: &Path, entries: &[DirEntry], previous: &Self) {
        self.folders.insert(folder.to_owned());
        if folder.as_os_str().is_empty() || holds(entries, ".gitignore") {
            self.load_rules(&area.top, folder, previous);
        }
        for entry in entries {
            let (path, absolute) = (folder.join(entry.file_name()), entry.path());
            let Ok(metadata) = entry.metadata() else { continue };
            let is_special = !(metadata.is_file() || metadata.is_dir() || metadata.is_symlink());
            if is_special || area.target_dir.as_ref() == Some(&absolute) {
                continue;
            }
            let is_ignored = self.matches_rules(&path, metadata.is_dir());
            let inside = LazyCell::new(|| files::entries(&absolute).collect::<Vec<_>>());
            let product = if metadata.is_dir() && is_ignored {
                products::classify(&absolute)
            } else if metadata.is_dir() {
                products::classify_by(&absolute, |name| holds(&inside, name))
            } else if metadata.is_symlink() && absolute.is_dir() {
                products::classify(&absolute).filter(|it| *it != Product::Other)
            } else {
                products::is_product_file(&absolute, &metadata).then_some(Product::Other)
            };
            if product.is_some() || is_ignored {
                self.ignored.insert(path, product);
                continue;
            }
            self.has_foreign_files |= platform::is_foreign(&metadata);
            if metadata.is_dir() {
                self.visit(area, &path, &inside, previous);
            } else {
                self.sources.insert(path, Stamp::of(&metadata));
            }
        }
    }

    fn load_rules(&mut self, top: &Path, folder: &Path, previous: &Self) {
        let file = top.join(folder).join(".gitignore");
        let (stamp, is_top) = (Stamp::at(&file), folder.as_os_str().is_empty());
        let kept = previous.rules.get(folder).filter(|kept| kept.0 == stamp).cloned();
        let rules = kept.unwrap_or_else(|| {
            let outer = if is_top { ignores::repository_files(top) } else { Vec::new() };
            (stamp, Arc::new(ignores::compile(outer.into_iter().chain([file]))))
        });
        self.rules.insert(folder.to_owned(), rules);
    }
}

fn holds(entries: &[DirEntry], name: &str) -> bool {
    entries.iter().any(|entry| entry.file_name() == name)
}
