//! Files that declare their package, and whose imports are dotted names. It knows no language.
//!
//! A package is all the files that declare it, whichever source folder or module they are in.

use std::rc::Rc;

use super::found::{Found, Module, Value};
use super::resolver::Resolver;
use crate::context::index::{Def, File, distance};
use crate::context::syntax::Import;
use crate::sort::Sort;

impl Resolver<'_> {
    /// A name at the top of a file. The file's own package comes before its wildcard imports.
    pub(super) fn in_file_or_package(&self, file: &Rc<File>, name: &str) -> Found {
        let outline = &file.outline;
        let Some(package) = &outline.package else { return self.in_scope(file, None, name) };
        let is_explicit = outline.imports.iter().any(|it| it.local_name() == Some(name))
            || outline.symbols.iter().any(|it| it.parent.is_none() && it.name == name);
        let siblings = if is_explicit { Vec::new() } else { self.declared_in(file, package, name) };
        self.found(siblings)
            .or_else(|| self.in_scope(file, None, name))
            .or_else(|| self.subpackage(file, name.to_owned()))
    }

    pub(super) fn package_member(&self, from: &Rc<File>, package: &str, name: &str) -> Found {
        self.found(self.declared_in(from, package, name))
            .or_else(|| self.subpackage(from, format!("{package}.{name}")))
    }

    /// Any part of the dotted name may be the type, with its members after it.
    pub(super) fn package_import(&self, file: &Rc<File>, import: &Import) -> Found {
        let parts: Vec<_> = import.module.split('.').chain(import.item.as_deref()).collect();
        for index in 1..parts.len() {
            let outermost = self.declared_in(file, &parts[..index].join("."), parts[index]);
            if !outermost.is_empty() {
                let member = |found: Found, name: &&str| self.members(&found.values, name);
                return parts[index + 1..].iter().fold(self.found(outermost), member);
            }
        }
        Found::of(vec![match import.is_glob {
            true => Value::Module(Module::Package(file.clone(), import.module.clone())),
            false => Value::Foreign,
        }])
    }

    /// Where several modules of a build define it, the nearest is the likeliest to be meant.
    fn declared_in(&self, from: &File, package: &str, name: &str) -> Vec<Def> {
        let mut entries = self.index.defining(name);
        entries.retain(|entry| from.can_use(&entry.path));
        entries.stable_sort_by_key(|entry| distance(&from.path, &entry.path));
        let files = entries.iter().filter_map(|entry| self.index.file(&entry.path));
        let mut defs = files
            .filter(|file| file.outline.package.as_deref() == Some(package))
            .map(|file| file.defs(|it| it.parent.is_none() && it.name == name));
        defs.find(|defs| !defs.is_empty()).unwrap_or_default()
    }

    /// The start of a qualified name. The folders tell whether it is one, without opening a file.
    fn subpackage(&self, from: &Rc<File>, package: String) -> Found {
        let key = (from.language.name.into(), package.clone());
        let mut located = self.memo.located.borrow_mut();
        let module = located.entry(key).or_insert_with(|| {
            let folder = package.replace('.', "/");
            let paths = self.index.entries().map(|entry| &entry.path);
            let exists = paths
                .filter(|path| path.ancestors().any(|it| it.ends_with(&folder)))
                .any(|path| from.can_use(path));
            exists.then(|| Module::Package(from.clone(), package))
        });
        Found::of(module.clone().map(Value::Module).into_iter().collect())
    }
}
