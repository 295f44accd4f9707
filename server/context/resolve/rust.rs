//! Rust's tree of modules, and its crates.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::found::{Found, Module, Value};
use super::resolver::Resolver;
use crate::context::index::{Def, File};
use crate::context::syntax::{Import, Kind};

impl Resolver<'_> {
    pub(super) fn rust_import(&self, file: &Rc<File>, import: &Import) -> Found {
        let mut path =
            import.module.split("::").chain(import.item.as_deref()).filter(|it| !it.is_empty());
        let Some(first) = path.next() else { return Found::default() };
        let local = import.parent.filter(|&it| file.outline.symbols[it].kind != Kind::Module);
        let local = local.map(|scope| self.in_scope(file, Some(scope), first)).unwrap_or_default();
        let start = local.or_else(|| self.rust_start(file, import.parent, first));
        // The 2015 edition starts a path at the crate's root.
        let start =
            start.or_else(|| self.members(&self.rust_start(file, None, "crate").values, first));
        let start = start.or_else(|| Found::of(vec![Value::Foreign]));
        path.fold(start, |found, name| self.members(&found.values, name))
    }

    /// The first name of a path, as the module around `symbol` sees it.
    pub(super) fn rust_start(&self, file: &Rc<File>, symbol: Option<usize>, name: &str) -> Found {
        let here = module_around(file, symbol);
        let module = match name {
            "self" => Some(here),
            "super" => self.rust_parent(&here),
            "crate" => self.rust_lineage(here).pop(),
            "std" | "core" | "alloc" => return Found::of(vec![Value::Foreign]),
            _ => {
                let found = self.in_module(&here, name);
                if !found.is_empty() || name.starts_with(char::is_uppercase) {
                    return found;
                }
                self.locate(file, name)
            }
        };
        Found::of(module.map(Value::Module).into_iter().collect())
    }

    /// A module, then those around it, up to the crate's root.
    pub fn rust_lineage(&self, module: Module) -> Vec<Module> {
        std::iter::successors(Some(module), |module| self.rust_parent(module)).take(32).collect()
    }

    pub(super) fn rust_parent(&self, module: &Module) -> Option<Module> {
        let Module::File(file, inner) = module else { return None };
        if let Some(inner) = inner {
            return Some(module_around(file, file.outline.symbols[*inner].parent));
        }
        let name = rust_module_name(&file.path)?;
        let folder =
            if file.path.ends_with("mod.rs") { file.folder().parent()? } else { file.folder() };
        let candidates = [
            folder.join("mod.rs"),
            folder.with_extension("rs"),
            folder.join("lib.rs"),
            folder.join("main.rs"),
        ];
        let files: Vec<_> = candidates.iter().filter_map(|path| self.index.file(path)).collect();
        let declares =
            |it: &&Rc<File>| !it.defs(|it| it.kind == Kind::Module && it.name == name).is_empty();
        // A macro may hold the declaration.
        files.iter().find(declares).or(files.first()).map(|file| Module::File(file.clone(), None))
    }

    /// The file of `mod name;`.
    pub(super) fn rust_child(&self, declaration: &Def) -> Option<Module> {
        let file = &declaration.file;
        let inside = declaration.qualified_name().replace('.', "/");
        let folders =
            [file.path.with_extension(""), file.folder().to_owned()].map(|it| it.join(&inside));
        let paths = folders.into_iter().flat_map(|it| [it.with_extension("rs"), it.join("mod.rs")]);
        self.first_file(paths.filter(|path| *path != file.path))
    }

    pub(super) fn rust_crate(&self, from: &File, name: &str) -> Option<Module> {
        let own =
            self.crates().iter().find(|(known, _)| known == name).map(|(_, root)| root.clone());
        let installed = || {
            let mut locks = self.memo.locks.borrow_mut();
            let read = || (self.manifests(from), self.lockfile(from).unwrap_or_default());
            let (manifests, lock) = locks.entry(from.folder().to_owned()).or_insert_with(read);
            let folder = self.index.dependencies().crate_folder(manifests, lock, name)?;
            Some(self.library(&folder.join("Cargo.toml"))?.1)
        };
        self.first_file(own.or_else(installed))
    }

    /// The nearest first. A dependency's own file has only the lockfile to go by.
    fn manifests(&self, from: &File) -> Vec<toml::Table> {
        let folders = from.folder().ancestors().filter(|_| from.path.is_relative());
        let paths = folders.map(|it| it.join("Cargo.toml")).filter(|it| self.index.has(it));
        paths.filter_map(|it| self.index.text(&it).ok()?.parse().ok()).collect()
    }

    fn lockfile(&self, from: &File) -> Option<String> {
        let folders =
            from.folder().ancestors().filter(|it| it.is_relative()).chain([Path::new("")]);
        let path = folders.map(|it| it.join("Cargo.lock")).find(|it| self.index.has(it))?;
        std::fs::read_to_string(self.index.root().join(path)).ok()
    }

    /// The name and the root file of each library in the project.
    pub fn crates(&self) -> &[(String, PathBuf)] {
        self.memo.crates.get_or_init(|| {
            self.index.named("Cargo.toml").filter_map(|it| self.library(it)).collect()
        })
    }

    fn library(&self, manifest: &Path) -> Option<(String, PathBuf)> {
        let table: toml::Table = self.index.text(manifest).ok()?.parse().ok()?;
        let value = |section: &str, key: &str| table.get(section)?.get(key)?.as_str();
        let name = value("lib", "name").or(value("package", "name"))?.replace('-', "_");
        Some((name, manifest.parent()?.join(value("lib", "path").unwrap_or("src/lib.rs"))))
    }
}

/// `None` for a crate's root.
pub fn rust_module_name(path: &Path) -> Option<&str> {
    match path.file_stem()?.to_str()? {
        "lib" | "main" => None,
        "mod" => path.parent()?.file_name()?.to_str(),
        stem => Some(stem),
    }
}

pub fn module_around(file: &Rc<File>, symbol: Option<usize>) -> Module {
    let mut around = file.outline.ancestors(symbol);
    Module::File(file.clone(), around.find(|&it| file.outline.symbols[it].kind == Kind::Module))
}
