//! Follows a name to its definition: through scopes, imports, types, base classes and `impl` blocks.
//!
//! It works on outlines alone, on code that need not compile, and gives every answer that may hold.

mod guess;
mod members;
mod modules;
mod names;
mod rust;
mod values;

use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::index::{Def, File, Index};
use super::syntax::{Expr, ExprId, Kind, Use};
pub use modules::{Module, normalize};
pub use rust::{module_around, rust_module_name};
pub use values::Value;

const MAX_DEPTH: usize = 40;
const MAX_VALUES: usize = 6;

pub struct Resolver<'a> {
    pub index: &'a Index<'a>,
    depth: Cell<usize>,
    resolved: RefCell<HashMap<(*const File, ExprId), Found>>,
    in_modules: RefCell<HashMap<names::Lookup, Found>>,
    /// The lookups under the outermost one, which keeps circular imports from looping.
    visited: RefCell<HashSet<names::Lookup>>,
    located: RefCell<HashMap<(PathBuf, String), Option<Module>>>,
    lineages: RefCell<HashMap<(*const File, usize), Vec<Def>>>,
    /// The aliases that are being expanded, since one may name itself.
    aliases: RefCell<HashSet<(*const File, ExprId)>>,
    crates: OnceCell<Vec<(String, PathBuf)>>,
    /// The `Cargo.lock` that holds for each folder.
    locks: RefCell<HashMap<PathBuf, Option<String>>>,
}

/// Where an expression's last name is defined, and what the expression may stand for.
#[derive(Clone, Default)]
pub struct Found {
    pub defs: Vec<Def>,
    pub values: Vec<Value>,
}

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        let (depth, resolved, in_modules, visited, located, lineages, aliases, crates, locks) =
            Default::default();
        Self {
            index,
            depth,
            resolved,
            in_modules,
            visited,
            located,
            lineages,
            aliases,
            crates,
            locks,
        }
    }

    /// The definitions that a use is known to lead to.
    pub fn targets(&self, file: &Rc<File>, used: &Use) -> Vec<Def> {
        let mut defs = self.resolve(file, used.expr).defs;
        // A field and a method may share a name.
        let fits = |def: &Def| (def.kind != Kind::Field) == used.is_call || def.is_property;
        if defs.iter().any(fits) && defs.iter().any(|def| def.kind == Kind::Field) {
            defs.retain(fits);
        }
        defs
    }

    pub fn resolve(&self, file: &Rc<File>, id: ExprId) -> Found {
        let key = (Rc::as_ptr(file), id);
        if let Some(known) = self.resolved.borrow().get(&key) {
            return known.clone();
        }
        self.deeper(|| {
            // What is defined by itself finds nothing.
            self.resolved.borrow_mut().insert(key, Found::default());
            let mut found = match *file.outline.expr(id) {
                Expr::Name { name, offset, starts_path } => {
                    self.name(file, name, offset as usize, starts_path)
                }
                Expr::Member(object, name) => self.member(file, object, file.outline.name(name)),
                _ => Found::of(self.evaluate(file, id)),
            };
            found.values.truncate(MAX_VALUES);
            self.resolved.borrow_mut().insert(key, found.clone());
            found
        })
    }

    fn deeper<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        if self.depth.get() >= MAX_DEPTH {
            return T::default();
        }
        self.depth.update(|depth| depth + 1);
        let result = work();
        self.depth.update(|depth| depth - 1);
        result
    }

    fn values(&self, file: &Rc<File>, id: ExprId) -> Vec<Value> {
        self.resolve(file, id).values
    }

    /// What a symbol's declared or assigned values come to.
    fn held_by(&self, def: &Def) -> Vec<Value> {
        unique(def.values.iter().flat_map(|&id| self.values(&def.file, id)))
    }

    pub fn found(&self, defs: Vec<Def>) -> Found {
        let value_of = |def: &Def| match def.kind {
            Kind::Variable | Kind::Constant | Kind::Field => self.held_by(def),
            Kind::Method if def.is_property => self.held_by(def),
            Kind::Type => self.held_by(def).into_iter().map(Value::into_class).collect(),
            Kind::Module => self.module_of(def).map(Value::Module).into_iter().collect(),
            _ => vec![Value::Item(def.clone())],
        };
        Found { values: unique(defs.iter().take(MAX_VALUES).flat_map(value_of)), defs }
    }
}

impl Found {
    fn of(values: Vec<Value>) -> Self {
        Self { defs: Vec::new(), values }
    }

    pub fn is_empty(&self) -> bool {
        self.defs.is_empty() && self.values.is_empty()
    }

    fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_empty() { other() } else { self }
    }
}

impl FromIterator<Self> for Found {
    fn from_iter<T: IntoIterator<Item = Self>>(all: T) -> Self {
        let (defs, values): (Vec<_>, Vec<_>) =
            all.into_iter().map(|it| (it.defs, it.values)).unzip();
        Self { defs: unique(defs.concat()), values: unique(values.concat()) }
    }
}

pub fn unique<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

fn has(words: &[String], word: &str) -> bool {
    words.iter().any(|it| it == word)
}
