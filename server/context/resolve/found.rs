//! The results of resolving a name, as plain data.

use std::path::PathBuf;
use std::rc::Rc;

use crate::context::index::{Def, File};

#[derive(Clone)]
pub enum Module {
    /// A file, or a module written inside one.
    File(Rc<File>, Option<usize>),
    /// A Go package, or a Python package with no `__init__.py`.
    Folder(PathBuf),
    /// A declared package by its dotted name, as this file sees it.
    Package(Rc<File>, String),
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(left, inner), Self::File(right, other)) => {
                Rc::ptr_eq(left, right) && inner == other
            }
            (Self::Folder(left), Self::Folder(right)) => left == right,
            (Self::Package(_, left), Self::Package(_, right)) => left == right,
            _ => false,
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Value {
    Module(Module),
    /// A function, a type or a variant itself.
    Item(Def),
    /// A value of a type, with the type's arguments.
    Instance(Def, Vec<Vec<Value>>),
    /// What `super` is in this class.
    Base(Def),
    /// A value of a generic type from the standard library.
    Container {
        is_pointer: bool,
        is_map: bool,
        arguments: Vec<Vec<Value>>,
    },
    Tuple(Vec<Vec<Value>>),
    /// Something that is known not to be the project's.
    Foreign,
    /// A local variable of which nothing is known.
    Unknown,
}

impl Value {
    pub fn class(&self) -> Option<&Def> {
        match self {
            Self::Item(def) | Self::Instance(def, _) if def.kind.is_type() => Some(def),
            _ => None,
        }
    }

    pub(super) fn into_class(self) -> Self {
        match self {
            Self::Instance(class, _) => Self::Item(class),
            other => other,
        }
    }

    pub(super) fn holding(values: Vec<Self>) -> Self {
        Self::Container { is_pointer: false, is_map: false, arguments: vec![values] }
    }

    pub(super) fn arguments(&self) -> &[Vec<Self>] {
        match self {
            Self::Container { arguments, .. } | Self::Instance(_, arguments) => arguments,
            Self::Tuple(parts) => parts,
            _ => &[],
        }
    }
}

/// Where an expression's last name is defined, and what the expression may stand for.
#[derive(Clone, Default)]
pub struct Found {
    pub defs: Vec<Def>,
    pub values: Vec<Value>,
}

impl Found {
    pub(super) fn of(values: Vec<Value>) -> Self {
        Self { defs: Vec::new(), values }
    }

    pub fn is_empty(&self) -> bool {
        self.defs.is_empty() && self.values.is_empty()
    }

    pub(super) fn or_else(self, other: impl FnOnce() -> Self) -> Self {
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
