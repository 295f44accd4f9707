//! The members of modules and types, with those that are inherited or added elsewhere.

use std::rc::Rc;

use super::found::{Found, Module, Value, unique};
use super::resolver::Resolver;
use crate::context::index::{Def, File, name_key};
use crate::context::syntax::{Expr, ExprId, Kind, Modules};

const MAX_LINEAGE: usize = 24;

impl Resolver<'_> {
    pub(super) fn member(&self, file: &Rc<File>, object: ExprId, name: &str) -> Found {
        let objects = self.values(file, object);
        self.members(&objects, name).or_else(|| {
            // With one definition in the whole project, a chain can go on past an unknown value.
            let is_unknown = objects.iter().all(|value| *value == Value::Unknown);
            let only = match self.index.defining(name)[..] {
                [entry] if is_unknown && file.can_use(&entry.path) => {
                    self.index.definitions_in(&entry.path, name)
                }
                _ => Vec::new(),
            };
            Found::of(if only.len() == 1 { self.found(only).values } else { Vec::new() })
        })
    }

    pub fn members(&self, objects: &[Value], name: &str) -> Found {
        let member_of = |object: &Value| match object {
            Value::Module(module @ Module::File(..)) if name == "super" => {
                Found::of(self.rust_parent(module).map(Value::Module).into_iter().collect())
            }
            Value::Module(module) => self.in_module(module, name),
            Value::Item(def) => self.class_member(def, name, 0),
            Value::Base(class) => self.class_member(class, name, 1),
            Value::Instance(class, arguments) => self
                .class_member(class, name, 0)
                .or_else(|| self.through_pointer(class, arguments, name)),
            Value::Container { is_pointer: true, arguments, .. } => {
                arguments.first().map(|inner| self.members(inner, name)).unwrap_or_default()
            }
            Value::Foreign => Found::of(vec![Value::Foreign]),
            Value::Container { .. } | Value::Tuple(_) | Value::Unknown => Found::default(),
        };
        self.deeper(|| objects.iter().map(member_of).collect())
    }

    /// Rust's `Deref`.
    fn through_pointer(&self, class: &Def, arguments: &[Vec<Value>], name: &str) -> Found {
        let target = self.class_member(class, "Target", 0);
        let is_other = |it: &Value| !matches!(it, Value::Item(def) if def == class);
        let mut targets: Vec<_> = target.values.into_iter().filter(is_other).collect();
        if !target.defs.is_empty() {
            targets.extend(arguments.first().into_iter().flatten().cloned());
        }
        self.members(&targets, name)
    }

    /// From the first of a type and its bases that has the member, after `skipped` of them.
    pub(super) fn class_member(&self, class: &Def, name: &str, skipped: usize) -> Found {
        let own = || self.own_members(class, name);
        let mut defs = if skipped == 0 { own() } else { Vec::new() };
        // A field that is only assigned may be declared, with its type, further up.
        let is_settled = |defs: &[Def]| {
            defs.iter().any(|def| def.kind != Kind::Field || !self.held_by(def).is_empty())
        };
        if !is_settled(&defs) {
            for base in self.lineage(class).iter().skip(1) {
                defs.extend(self.own_members(base, name));
                if is_settled(&defs) {
                    break;
                }
            }
        }
        self.found(defs)
    }

    fn own_members(&self, class: &Def, name: &str) -> Vec<Def> {
        let mut defs = class.file.defs(|it| it.parent == Some(class.index) && it.name == name);
        let apart = match class.file.language.description.modules {
            _ if !class.kind.is_type() => Vec::new(),
            Some(Modules::Go) => self.in_folder(class.file.folder(), name),
            Some(Modules::Rust | Modules::C) => self.beside(class, name),
            _ => Vec::new(),
        };
        let belongs = |def: &Def| {
            let holder = if def.owner.is_some() { Some(def.clone()) } else { def.parent() };
            def.kind != Kind::Impl && holder.is_some_and(|holder| self.adds_to(&holder, class))
        };
        defs.extend(apart.into_iter().filter(belongs));
        defs
    }

    /// The definitions of a name in the files that could add to a type.
    fn beside(&self, class: &Def, name: &str) -> Vec<Def> {
        let key = name_key(&class.name);
        let others = self.index.defining(name).into_iter().filter(|entry| entry.uses(key));
        let paths = unique([&class.file.path].into_iter().chain(others.map(|entry| &entry.path)));
        paths.into_iter().take(12).flat_map(|path| self.index.definitions_in(path, name)).collect()
    }

    fn adds_to(&self, holder: &Def, class: &Def) -> bool {
        let owner = holder.owner.and_then(|owner| holder.file.outline.last_name(owner));
        owner == Some(&class.name) && self.class_of(holder).contains(class)
    }

    /// The type that a method or an `impl` block belongs to. A type gives itself.
    pub fn class_of(&self, def: &Def) -> Vec<Def> {
        match def.owner {
            Some(owner) => {
                let classes = self.classes(&def.file, owner);
                // The block stands in for a type that is not the project's.
                if classes.is_empty() && def.kind == Kind::Impl {
                    vec![def.clone()]
                } else {
                    classes
                }
            }
            None if def.kind.is_type() => vec![def.clone()],
            None => def
                .parent()
                .filter(|it| it.kind.is_type())
                .map(|it| self.class_of(&it))
                .unwrap_or_default(),
        }
    }

    fn classes(&self, file: &Rc<File>, mut id: ExprId) -> Vec<Def> {
        if let Expr::Generic(base, _) = file.outline.expr(id) {
            id = *base;
        }
        self.values(file, id).iter().filter_map(Value::class).cloned().collect()
    }

    /// A type's `impl` blocks.
    pub fn implementations(&self, class: &Def) -> Vec<Def> {
        if class.file.language.description.modules != Some(Modules::Rust) {
            return Vec::new();
        }
        let mut blocks = self.beside(class, &class.name);
        blocks.retain(|block| block.kind == Kind::Impl && self.adds_to(block, class));
        blocks
    }

    /// A type, then its bases and traits, in the order in which members are looked up.
    pub fn lineage(&self, class: &Def) -> Vec<Def> {
        let key = (Rc::as_ptr(&class.file), class.index);
        if let Some(known) = self.memo.lineages.borrow().get(&key) {
            return known.clone();
        }
        self.memo.lineages.borrow_mut().insert(key, vec![class.clone()]);
        let holders = [class.clone()].into_iter().chain(self.implementations(class));
        let bases_of = |it: Def| {
            it.bases.iter().flat_map(|&id| self.classes(&it.file, id)).collect::<Vec<_>>()
        };
        let bases = self.deeper(|| {
            holders.flat_map(bases_of).flat_map(|it| self.lineage(&it)).collect::<Vec<_>>()
        });
        // A base that several share comes after all of them.
        let mut lineage = unique(bases.into_iter().rev().filter(|base| base != class));
        lineage.push(class.clone());
        lineage.reverse();
        lineage.truncate(MAX_LINEAGE);
        self.memo.lineages.borrow_mut().insert(key, lineage.clone());
        lineage
    }

    /// What runs when a class is called.
    pub fn constructors(&self, class: &Def) -> Vec<Def> {
        let words = &class.file.language.description.words;
        if words.constructors_named_as_class {
            return class.children().into_iter().filter(Def::is_constructor).collect();
        }
        let names = &words.constructors;
        names.iter().flat_map(|name| self.class_member(class, name, 0).defs).collect()
    }

    /// The definitions in base types that a method overrides or implements.
    pub fn overridden(&self, method: &Def) -> Vec<Def> {
        if method.kind != Kind::Method || method.is_constructor() {
            return Vec::new();
        }
        self.class_of(method)
            .iter()
            .flat_map(|it| self.class_member(it, &method.name, 1).defs)
            .collect()
    }
}
