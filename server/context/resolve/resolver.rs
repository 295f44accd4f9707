//! The resolver's state, and its entry points.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::found::{Found, Module, Value, unique};
use crate::context::index::{Def, File, Index};
use crate::context::syntax::{Expr, ExprId, Kind, Use};

const MAX_DEPTH: usize = 40;
const MAX_VALUES: usize = 6;

/// A file, a scope in it, and a name.
type Lookup = (PathBuf, Option<usize>, String);

pub struct Resolver<'a> {
    pub index: &'a Index<'a>,
    pub(super) memo: Memo,
}

/// What has been resolved so far, and what is being resolved.
#[derive(Default)]
pub(super) struct Memo {
    pub depth: Cell<usize>,
    pub resolved: RefCell<HashMap<(*const File, ExprId), Found>>,
    pub in_modules: RefCell<HashMap<Lookup, Found>>,
    /// The lookups under the outermost one, which keeps circular imports from looping.
    pub visited: RefCell<HashSet<Lookup>>,
    pub located: RefCell<HashMap<(PathBuf, String), Option<Module>>>,
    pub lineages: RefCell<HashMap<(*const File, usize), Vec<Def>>>,
    /// The aliases that are being expanded, since one may name itself.
    pub aliases: RefCell<HashSet<(*const File, ExprId)>>,
    pub crates: OnceCell<Vec<(String, PathBuf)>>,
    /// The manifests and the `Cargo.lock` that hold for each folder.
    pub locks: RefCell<HashMap<PathBuf, (Vec<toml::Table>, String)>>,
}

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        Self { index, memo: Memo::default() }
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
        if let Some(known) = self.memo.resolved.borrow().get(&key) {
            return known.clone();
        }
        self.deeper(|| {
            // What is defined by itself finds nothing.
            self.memo.resolved.borrow_mut().insert(key, Found::default());
            let mut found = match *file.outline.expr(id) {
                Expr::Name { name, offset, starts_path } => {
                    self.name(file, name, offset as usize, starts_path)
                }
                Expr::Member(object, name) => self.member(file, object, file.outline.name(name)),
                _ => Found::of(self.evaluate(file, id)),
            };
            found.values.truncate(MAX_VALUES);
            self.memo.resolved.borrow_mut().insert(key, found.clone());
            found
        })
    }

    pub(super) fn deeper<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        if self.memo.depth.get() >= MAX_DEPTH {
            return T::default();
        }
        self.memo.depth.update(|depth| depth + 1);
        let result = work();
        self.memo.depth.update(|depth| depth - 1);
        result
    }

    pub(super) fn values(&self, file: &Rc<File>, id: ExprId) -> Vec<Value> {
        self.resolve(file, id).values
    }

    /// What a symbol's declared or assigned values come to.
    pub(super) fn held_by(&self, def: &Def) -> Vec<Value> {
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

pub(super) fn has(words: &[String], word: &str) -> bool {
    words.iter().any(|it| it == word)
}
