//! The project's files as a view has them, each with its outline.
//!
//! Invariant: no secret, and no file outside the project and its installed dependencies, comes out
//! of here.

mod backlog;
mod entry;
mod snapshot;
mod sources;
mod store;
mod terms;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;

use super::dependencies::Dependencies;
use super::syntax::{Language, Outline, Symbol};
use crate::run::{Cancelled, Reporter};
use crate::shadow::{Secrets, View};
use crate::sort::Sort;
pub use entry::Entry;
use snapshot::{Focus, Snapshot};
pub use snapshot::{report_progress, statistics, warm};
pub use terms::{Document, name_key, own_ranges, split, term};

/// For one retrieval, during which the files stand still.
pub struct Index<'a> {
    view: &'a View,
    snapshot: Arc<Snapshot>,
    /// Where the view differs from the disk. `None` hides a file.
    overlay: BTreeMap<PathBuf, Option<Arc<Entry>>>,
    opened: RefCell<HashMap<PathBuf, Option<Rc<File>>>>,
    dependencies: OnceCell<Dependencies>,
    /// How many more files of dependencies may be opened.
    pub dependency_allowance: Cell<usize>,
}

pub struct File {
    pub path: PathBuf,
    pub language: &'static Language,
    pub outline: Outline,
}

/// A symbol of a file.
#[derive(Clone)]
pub struct Def {
    pub file: Rc<File>,
    pub index: usize,
}

impl<'a> Index<'a> {
    /// For a question about no place in particular. A cold index starts at the working directory.
    pub fn open(view: &'a View) -> Self {
        let folder = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
        Self::open_near(view, folder.strip_prefix(view.root()).unwrap_or(Path::new("")))
    }

    /// A cold index starts with the files around `path`.
    pub fn open_near(view: &'a View, path: &Path) -> Self {
        Self::over(view, snapshot::current(view.root(), Focus::Near(path)))
    }

    /// For a question about one name, which even a cold index can then answer.
    pub fn open_for(view: &'a View, name: &str) -> Self {
        let mut parts = name.rsplit(|it: char| !it.is_alphanumeric() && it != '_');
        let focus = parts.find(|part| !part.is_empty()).map_or(Focus::Nothing, Focus::Name);
        Self::over(view, snapshot::current(view.root(), focus))
    }

    /// Waits for a cold index, even in a server.
    pub fn complete(view: &'a View, reporter: &Reporter) -> Result<Self, Cancelled> {
        Ok(Self::over(view, snapshot::complete(view.root(), reporter)?))
    }

    fn over(view: &'a View, snapshot: Arc<Snapshot>) -> Self {
        let unsaved = view.unsaved();
        let mut overlay = BTreeMap::new();
        for (path, content) in view.known() {
            let on_disk = snapshot.get(&path);
            let is_new = || unsaved.contains_key(&path) && sources::is_source(&path);
            if on_disk.is_none() && !(is_new() && admit(view.root(), &path, &[]).is_ok()) {
                continue;
            }
            match content {
                Some(text) if on_disk.is_some_and(|entry| entry.is_of(&text)) => {}
                Some(text) => _ = overlay.insert(path.clone(), Some(store::recent(&path, &text))),
                None => _ = overlay.insert(path, None),
            }
        }
        let (opened, dependencies) = Default::default();
        Self { view, snapshot, overlay, opened, dependencies, dependency_allowance: Cell::new(40) }
    }

    pub fn root(&self) -> &Path {
        self.view.root()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        let on_disk = self.snapshot.values();
        let unchanged = on_disk.filter(|entry| !self.overlay.contains_key(&entry.path));
        unchanged.chain(self.overlay.values().flatten()).map(Arc::as_ref)
    }

    /// The project's `Cargo.toml` and `go.mod` files, and the like.
    pub fn named<'s>(&'s self, file_name: &'s str) -> impl Iterator<Item = &'s Path> {
        self.entries().map(|entry| entry.path.as_path()).filter(move |it| it.ends_with(file_name))
    }

    pub fn dependencies(&self) -> &Dependencies {
        self.dependencies.get_or_init(|| Dependencies::find(self.root()))
    }

    pub fn has(&self, path: &Path) -> bool {
        match self.overlay.get(path) {
            Some(entry) => entry.is_some(),
            None => self.snapshot.contains_key(path) || self.root().join(path).is_file(),
        }
    }

    /// Whether a path is the project's own, and not an installed dependency's.
    pub fn is_own(&self, path: &Path) -> bool {
        path.is_relative()
            && !path.iter().any(|it| sources::INSTALLED.iter().any(|name| it == *name))
    }

    pub fn text(&self, path: &Path) -> Result<Arc<str>> {
        let elsewhere = if self.is_own(path) { Vec::new() } else { self.dependencies().folders() };
        admit(self.root(), path, &elsewhere)?;
        let text = match self.is_own(path) {
            true => self.view.show(path)?,
            // A run's view remembers what it reads, and a dependency is no part of a proposal.
            false => View::new(self.root(), Default::default()).show(path)?,
        };
        text.with_context(|| format!("{} does not exist", path.display()))
    }

    /// Any file with a grammar: one that is ignored, generated or not indexed yet is parsed now.
    pub fn file(&self, path: &Path) -> Option<Rc<File>> {
        if let Some(known) = self.opened.borrow().get(path) {
            return known.clone();
        }
        let file = Language::of(path).and_then(|language| {
            Some(Rc::new(File { path: path.to_owned(), language, outline: self.outline(path)? }))
        });
        self.opened.borrow_mut().insert(path.to_owned(), file.clone());
        file
    }

    fn outline(&self, path: &Path) -> Option<Outline> {
        let entry = match self.overlay.get(path) {
            Some(entry) => Some(entry.as_ref()?),
            None => self.snapshot.get(path),
        };
        if let Some(outline) = entry.and_then(|entry| entry.outline()) {
            return Some(outline);
        }
        if !self.has(path) {
            return None;
        }
        if !self.is_own(path) {
            self.dependency_allowance.set(self.dependency_allowance.get().checked_sub(1)?);
        }
        store::outline_apart(path, &self.text(path).ok()?)
    }

    /// The files that define a name, in the order of their paths.
    pub fn defining(&self, name: &str) -> Vec<&Entry> {
        let key = name_key(name);
        self.sorted(|entry| entry.defines(key))
    }

    /// The files that use or import a name, in the order of their paths.
    pub fn using(&self, name: &str) -> Vec<&Entry> {
        let key = name_key(name);
        self.sorted(|entry| entry.uses(key))
    }

    fn sorted(&self, keep: impl Fn(&Entry) -> bool) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.entries().filter(|entry| keep(entry)).collect();
        entries.stable_sort_by_key(|entry| &entry.path);
        entries
    }

    pub fn definitions_in(&self, path: &Path, name: &str) -> Vec<Def> {
        self.file(path).map(|file| file.defs(|symbol| symbol.name == name)).unwrap_or_default()
    }
}

pub fn admit(root: &Path, path: &Path, elsewhere: &[PathBuf]) -> Result<()> {
    let full = root.join(path);
    // A new file exists only in the view, so its nearest folder that does exist is judged.
    let real = full.ancestors().find_map(|it| dunce::canonicalize(it).ok()).unwrap_or_default();
    let is_allowed = real.starts_with(root) || elsewhere.iter().any(|it| real.starts_with(it));
    let climbs = path.components().any(|part| part == Component::ParentDir);
    ensure!(is_allowed && !climbs, "{} leads outside the project", path.display());
    ensure!(!Secrets::of_files(root).is_secret_file(path), "{} is a secret", path.display());
    Ok(())
}

impl File {
    pub fn defs(self: &Rc<Self>, keep: impl Fn(&Symbol) -> bool) -> Vec<Def> {
        let kept = self.outline.symbols.iter().enumerate().filter(|(_, symbol)| keep(symbol));
        kept.map(|(index, _)| self.def(index)).collect()
    }

    pub fn def(self: &Rc<Self>, index: usize) -> Def {
        Def { file: self.clone(), index }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Whether code in this file can use code in that one.
    pub fn can_use(&self, path: &Path) -> bool {
        let modules = self.language.description.modules;
        Language::of(path).is_some_and(|other| other.description.modules == modules)
    }
}

impl Def {
    pub fn parent(&self) -> Option<Self> {
        self.parent.map(|index| self.file.def(index))
    }

    pub fn children(&self) -> Vec<Self> {
        self.file.defs(|symbol| symbol.parent == Some(self.index))
    }

    pub fn qualified_name(&self) -> String {
        self.file.outline.qualified_name(self)
    }

    pub fn is_constructor(&self) -> bool {
        let words = &self.file.language.description.words;
        let is_named_as_class = || self.parent().is_some_and(|class| class.name == self.name);
        words.constructors.contains(&self.name)
            || words.constructors_named_as_class && self.kind.is_callable() && is_named_as_class()
    }

    pub fn is_in_tests(&self) -> bool {
        let outline = &self.file.outline;
        let mut around = outline.ancestors(Some(self.index)).map(|index| &outline.symbols[index]);
        is_test_path(&self.file.path) || around.any(|it| it.is_test || it.name == "tests")
    }
}

impl std::ops::Deref for Def {
    type Target = Symbol;

    fn deref(&self) -> &Symbol {
        &self.file.outline.symbols[self.index]
    }
}

impl PartialEq for Def {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.file, &other.file) && self.index == other.index
    }
}

pub fn is_test_path(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named_so = name.split(['_', '.']).any(|it| matches!(it, "test" | "tests" | "spec"));
    let stem = name.split('.').next().unwrap_or_default();
    is_named_so
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
        || path.ancestors().any(|folder| folder.ends_with("src/test"))
        || path.iter().any(|folder| folder == "tests" || folder == "__tests__")
}

/// How many steps up and down the folders lead from one file to another.
pub fn distance(from: &Path, to: &Path) -> usize {
    from.iter().count() + to.iter().count() - 2 * sources::shared_depth(from, to)
}
