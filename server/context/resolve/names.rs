//! Bare names: local variables, then the scopes around them, then imports.

use std::rc::Rc;

use super::found::{Found, Module, Value, unique};
use super::resolver::{Resolver, has};
use crate::context::index::{Def, File};
use crate::context::syntax::{Binding, Import, Kind, Modules, NameId, Visibility};
use crate::sort::Sort;

impl Resolver<'_> {
    pub(super) fn name(
        &self,
        file: &Rc<File>,
        id: NameId,
        offset: usize,
        starts_path: bool,
    ) -> Found {
        let (outline, name) = (&file.outline, file.outline.name(id));
        let innermost = outline.innermost(|symbol| symbol.range.contains(&offset));
        let description = &file.language.description;
        let modules = description.modules;
        // Where packages are dotted, `::` follows a value or a type.
        let is_module =
            starts_path && name.starts_with(char::is_lowercase) && outline.package.is_none();
        if !is_module
            && let Some(found) =
                self.own_type(file, innermost, name).or_else(|| self.local(file, id, offset))
        {
            return found;
        }
        for scope in outline.ancestors(innermost).map(|index| file.def(index)) {
            let is_in_body = scope.body.as_ref().is_some_and(|body| body.contains(&offset));
            let found = match scope.kind {
                Kind::Module if modules == Some(Modules::Rust) => break,
                Kind::Method if modules == Some(Modules::C) => {
                    self.class_of(&scope).iter().map(|it| self.class_member(it, name, 0)).collect()
                }
                kind if kind.is_type() && is_in_body && description.implicit_this => {
                    let mut members = self.class_member(&scope, name, 0).defs;
                    members.retain(|def| !def.is_constructor());
                    self.found(members)
                }
                // Only the statements of a class's own body see its members by their bare names.
                kind if kind.is_type()
                    && (Some(scope.index) != innermost || modules != Some(Modules::Python)) =>
                {
                    continue;
                }
                // Other files add to a C++ namespace.
                Kind::Module if modules == Some(Modules::C) => self
                    .in_scope(file, Some(scope.index), name)
                    .or_else(|| self.in_namespace(&scope, name)),
                _ if is_in_body => self.in_scope(file, Some(scope.index), name),
                _ => continue,
            };
            // In `date: date`, the type is not the field.
            let is_itself = |def: &Def| def.kind == Kind::Field && def.range.contains(&offset);
            if !found.is_empty() && !found.defs.iter().any(is_itself) {
                return found;
            }
        }
        match modules {
            Some(Modules::Rust) => self.rust_start(file, innermost, name),
            Some(Modules::Go) => self
                .in_scope(file, None, name)
                .or_else(|| self.in_module(&Module::Folder(file.folder().to_owned()), name)),
            Some(Modules::C) => self.with_bodies(self.in_scope(file, None, name)),
            _ => self.in_file_or_package(file, name),
        }
    }

    /// A C header only declares a function, and the linker finds its body.
    fn with_bodies(&self, mut found: Found) -> Found {
        if let [declaration] = &found.defs[..]
            && declaration.kind == Kind::Function
            && declaration.body.is_none()
        {
            let mut entries = self.index.defining(&declaration.name);
            entries.retain(|entry| declaration.file.can_use(&entry.path));
            let defs = entries
                .iter()
                .take(8)
                .flat_map(|it| self.index.definitions_in(&it.path, &declaration.name));
            let is_linked = |def: &Def| {
                def.kind == Kind::Function
                    && def.body.is_some()
                    && def.visibility == Visibility::Public
            };
            let bodies: Vec<_> = defs.filter(is_linked).collect();
            found.defs.extend(bodies);
        }
        found
    }

    /// A name at the top of a file, or else the package of that name.
    pub fn as_seen_by(&self, file: &Rc<File>, name: &str) -> Found {
        let package = || self.locate(file, name).map(Value::Module).into_iter().collect();
        self.in_scope(file, None, name).or_else(|| Found::of(package()))
    }

    /// `self`, `Self`, `super` and their like.
    fn own_type(&self, file: &Rc<File>, innermost: Option<usize>, name: &str) -> Option<Found> {
        let words = &file.language.description.words;
        let wrap: fn(Def) -> Value = match name {
            _ if has(&words.this, name) => |class| Value::Instance(class, Vec::new()),
            _ if has(&words.this_type, name) => Value::Item,
            _ if has(&words.base, name) => Value::Base,
            _ => return None,
        };
        let mut around = file.outline.ancestors(innermost).map(|index| file.def(index));
        let holder = around.find(|def| def.kind.is_type() || def.kind == Kind::Method)?;
        Some(Found::of(self.class_of(&holder).into_iter().map(wrap).collect()))
    }

    fn local(&self, file: &Rc<File>, name: NameId, offset: usize) -> Option<Found> {
        let reassigns = file.language.description.reassigns;
        let is_visible = |it: &&Binding| {
            let is_bound = it.range.end <= offset || (reassigns && offset < it.range.start);
            it.name == name && it.scope.contains(&offset) && is_bound
        };
        let mut visible: Vec<_> = file.outline.bindings.iter().filter(is_visible).collect();
        // The innermost scope first, and in it the nearest binding before the use.
        visible.stable_sort_by_key(|it| {
            (it.scope.len(), it.range.start > offset, it.range.start.abs_diff(offset))
        });
        let nearest = *visible.first()?;
        let is_type_parameter = file.outline.name(name).starts_with(char::is_uppercase);
        let may_hold = |it: &&Binding| {
            it.range == nearest.range || is_type_parameter || (reassigns && it.range.start < offset)
        };
        let values = visible.into_iter().filter(may_hold).filter_map(|it| it.value).take(4);
        let values = unique(values.flat_map(|value| self.values(file, value)));
        Some(Found::of(if values.is_empty() { vec![Value::Unknown] } else { values }))
    }

    pub(super) fn in_module(&self, module: &Module, name: &str) -> Found {
        let found = match module {
            Module::File(file, Some(scope))
                if file.language.description.modules == Some(Modules::C) =>
            {
                self.in_namespace(&file.def(*scope), name)
            }
            Module::File(file, scope) => self.in_scope(file, *scope, name),
            Module::Folder(folder) => self.found(self.in_package(folder, name)),
            Module::Package(from, package) => self.package_member(from, package, name),
        };
        found.or_else(|| {
            Found::of(self.submodule(module, name).map(Value::Module).into_iter().collect())
        })
    }

    fn in_namespace(&self, namespace: &Def, name: &str) -> Found {
        let wanted = format!("{}.{name}", namespace.qualified_name());
        let entries =
            self.index.defining(name).into_iter().filter(|it| namespace.file.can_use(&it.path));
        let defs = entries.take(12).flat_map(|entry| self.index.definitions_in(&entry.path, name));
        self.found(defs.filter(|def| def.qualified_name() == wanted).collect())
    }

    /// What one scope defines or imports. `None` is the file's own.
    pub(super) fn in_scope(&self, file: &Rc<File>, scope: Option<usize>, name: &str) -> Found {
        let key = (file.path.clone(), scope, name.to_owned());
        if let Some(known) = self.memo.in_modules.borrow().get(&key) {
            return known.clone();
        }
        let is_outermost = self.memo.visited.borrow().is_empty();
        let is_new = self.memo.visited.borrow_mut().insert(key.clone());
        let defs = file.defs(|it| {
            let is_named = it.name == name || (name == "default" && it.is_default_export);
            it.parent == scope && is_named && it.owner.is_none() && it.kind != Kind::Impl
        });
        let own = self.found(defs);
        if !is_new {
            return own;
        }
        let found = self.deeper(|| self.with_imports(file, scope, name, own));
        if is_outermost {
            self.memo.visited.borrow_mut().clear();
        }
        // An inner lookup may have found nothing only because a circle was cut.
        if is_outermost || !found.is_empty() {
            self.memo.in_modules.borrow_mut().insert(key, found.clone());
        }
        found
    }

    fn with_imports(&self, file: &Rc<File>, scope: Option<usize>, name: &str, own: Found) -> Found {
        let imports = || file.outline.imports.iter().filter(|import| import.parent == scope);
        let named = imports().filter(|import| import.local_name() == Some(name));
        let found: Found =
            [own].into_iter().chain(named.map(|it| self.imported(file, it))).collect();
        found.or_else(|| {
            let through = |glob| self.members(&self.imported(file, glob).values, name);
            let mut found = imports().filter(|import| import.is_glob).map(through);
            found
                .find(|it| !it.defs.is_empty() || it.values.iter().any(|it| *it != Value::Foreign))
                .unwrap_or_default()
        })
    }

    pub fn imported(&self, file: &Rc<File>, import: &Import) -> Found {
        let modules = file.language.description.modules;
        if modules == Some(Modules::Rust) {
            return self.rust_import(file, import);
        }
        if file.outline.package.is_some() {
            return self.package_import(file, import);
        }
        let is_bare = import.item.is_none() && import.alias.is_none() && !import.is_glob;
        let module = match import.module.as_str() {
            "" => Some(Module::File(file.clone(), None)),
            // `import a.b` binds `a`.
            path if modules == Some(Modules::Python) && is_bare => {
                self.locate(file, path.split('.').next().unwrap_or(path))
            }
            path => self.locate(file, path),
        };
        match (module, &import.item) {
            // A module that cannot be found may still be the project's, under an alias of the build.
            (None, Some(_)) => Found::default(),
            (None, None) => Found::of(vec![Value::Foreign]),
            (Some(module), None) => Found::of(vec![Value::Module(module)]),
            (Some(module), Some(item)) => self.in_module(&module, item),
        }
    }
}
