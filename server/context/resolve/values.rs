//! What an expression may stand for, as far as declarations and constructors tell.

use std::rc::Rc;

use super::found::{Value, unique};
use super::resolver::{Resolver, has};
use crate::context::index::{Def, File};
use crate::context::syntax::{Expr, ExprId, Kind, Modules};

impl Resolver<'_> {
    pub(super) fn evaluate(&self, file: &Rc<File>, id: ExprId) -> Vec<Value> {
        let values = |id: &ExprId| self.values(file, *id);
        match file.outline.expr(id) {
            Expr::Unknown | Expr::Name { .. } | Expr::Member(..) => Vec::new(),
            Expr::Call(callee, argument) => self.call(file, *callee, *argument),
            Expr::Instance(class) => self.instance(file, *class),
            Expr::Generic(base, _) => each(values(base), |value| match value {
                Value::Item(_) => vec![value],
                indexed => self.elements(&indexed, &["__getitem__"]),
            }),
            Expr::Element(outer) => {
                each(values(outer), |it| self.elements(&it, &["__next__", "Item"]))
            }
            Expr::Sequence(inner) => vec![Value::holding(values(inner))],
            Expr::Entered(manager) => each(values(manager), |value| match value {
                // The class of an `except` clause.
                Value::Item(class) => vec![Value::Instance(class, Vec::new())],
                Value::Instance(..) => unique(
                    [value.clone()]
                        .into_iter()
                        .chain(self.results(&value, &["__enter__", "__aenter__"])),
                ),
                generator => self.elements(&generator, &[]),
            }),
            Expr::Either(options) => unique(options.iter().flat_map(values)),
            Expr::Tuple(parts) => vec![Value::Tuple(parts.iter().map(values).collect())],
            Expr::Nth(tuple, position) => each(values(tuple), |value| self.nth(value, *position)),
        }
    }

    fn nth(&self, value: Value, position: usize) -> Vec<Value> {
        match value {
            Value::Tuple(parts) => parts.into_iter().nth(position).unwrap_or_default(),
            Value::Item(def) | Value::Instance(def, _) => {
                each(self.held_by(&def), |fields| match fields {
                    Value::Tuple(_) => self.nth(fields, position),
                    _ => Vec::new(),
                })
            }
            other => self.elements(&other, &[]),
        }
    }

    /// What indexing, iterating or unwrapping gives. A type may say so through `methods`.
    fn elements(&self, value: &Value, methods: &[&str]) -> Vec<Value> {
        match (value, value.arguments()) {
            (Value::Container { is_map: true, .. }, pair @ [_, values]) => {
                [values.clone(), vec![Value::Tuple(pair.to_vec())]].concat()
            }
            (Value::Container { is_pointer: true, .. }, [inner, ..]) => {
                each(inner.clone(), |it| [self.elements(&it, methods), vec![it]].concat())
            }
            (Value::Instance(..), arguments) => {
                let mut declared = self.results(value, methods);
                declared.extend(arguments.last().into_iter().flatten().cloned());
                if declared.is_empty() && !methods.is_empty() {
                    let iterators = self.results(value, &["__iter__"]);
                    declared =
                        each(iterators, |it| it.arguments().first().cloned().unwrap_or_default());
                }
                declared
            }
            (_, arguments) => arguments.first().cloned().unwrap_or_default(),
        }
    }

    fn results(&self, object: &Value, methods: &[&str]) -> Vec<Value> {
        let defs =
            methods.iter().flat_map(|name| self.members(std::slice::from_ref(object), name).defs);
        unique(defs.flat_map(|def| self.held_by(&def)))
    }

    fn call(&self, file: &Rc<File>, callee: ExprId, argument: Option<ExprId>) -> Vec<Value> {
        let library = &file.language.description.library;
        let argument_values = || argument.map(|it| self.values(file, it)).unwrap_or_default();
        let name = file.outline.last_name(callee).unwrap_or_default();
        if has(&library.wrapping, name) {
            return vec![Value::holding(argument_values())];
        }
        let object = match *file.outline.expr(callee) {
            Expr::Member(object, _) => Some(object),
            _ => None,
        };
        let receivers = object.map(|object| self.values(file, object)).unwrap_or_default();
        let results = each(self.values(file, callee), |callee| self.result_of(callee, &receivers));
        if results.iter().any(|result| !matches!(result, Value::Foreign | Value::Unknown)) {
            return results;
        }
        let object_name = object.and_then(|it| file.outline.last_name(it)).unwrap_or_default();
        match (object, argument) {
            _ if has(&library.pointers, object_name) || has(&library.keeping, name) => {
                argument_values()
            }
            (_, Some(class)) if has(&library.casts, name) => self.instance(file, class),
            _ => Some(each(receivers, |it| self.library_call(file, it, name)))
                .filter(|it| !it.is_empty())
                .unwrap_or(results),
        }
    }

    fn result_of(&self, callee: Value, receivers: &[Value]) -> Vec<Value> {
        let instance = |class: &Def| Value::Instance(class.clone(), Vec::new());
        match &callee {
            Value::Item(def) if def.kind == Kind::Variant => {
                def.parent().iter().map(instance).collect()
            }
            Value::Item(def) if def.kind.is_type() => vec![instance(def)],
            Value::Item(function) => {
                let results = self.held_by(function);
                // An inherited method that gives its own class mostly gives the receiver's.
                let own = self.class_of(function);
                let gives_own =
                    results.iter().any(|it| it.class().is_some_and(|it| own.contains(it)));
                let receivers = receivers.iter().filter_map(Value::class).filter(|_| gives_own);
                unique(receivers.map(instance).chain(results))
            }
            Value::Instance(..) => self.results(&callee, &["__call__"]),
            Value::Base(_) | Value::Foreign => vec![callee],
            _ => Vec::new(),
        }
    }

    fn library_call(&self, file: &File, receiver: Value, method: &str) -> Vec<Value> {
        let library = &file.language.description.library;
        let elements = || self.elements(&receiver, &[]);
        match &receiver {
            // Derived, and so not in the source.
            Value::Item(class) if method == "default" => {
                vec![Value::Instance(class.clone(), Vec::new())]
            }
            _ if has(&library.same, method) => vec![receiver],
            _ if has(&library.element, method) => elements(),
            _ if has(&library.optional_element, method) => vec![Value::holding(elements())],
            _ if has(&library.pairs, method) => {
                vec![Value::holding(vec![Value::Tuple(receiver.arguments().to_vec())])]
            }
            _ if has(&library.numbered, method) => {
                vec![Value::holding(vec![Value::Tuple(vec![Vec::new(), elements()])])]
            }
            _ => Vec::new(),
        }
    }

    /// The values of a type.
    fn instance(&self, file: &Rc<File>, id: ExprId) -> Vec<Value> {
        let instance = |id: &ExprId| self.deeper(|| self.instance(file, *id));
        match file.outline.expr(id) {
            Expr::Generic(base, arguments) => {
                self.applied(file, *base, arguments.iter().map(instance).collect())
            }
            Expr::Either(options) => unique(options.iter().flat_map(instance)),
            Expr::Tuple(parts) => vec![Value::Tuple(parts.iter().map(instance).collect())],
            Expr::Sequence(inner) => vec![Value::holding(instance(inner))],
            _ => {
                let found = self.resolve(file, id);
                // Python writes an alias as a variable.
                if let [alias] = &found.defs[..]
                    && alias.kind == Kind::Variable
                    && let Some(&value) = alias.values.last()
                    && self.memo.aliases.borrow_mut().insert((Rc::as_ptr(&alias.file), value))
                {
                    let values = self.deeper(|| self.instance(&alias.file, value));
                    self.memo.aliases.borrow_mut().remove(&(Rc::as_ptr(&alias.file), value));
                    return values;
                }
                if found.values.iter().all(|value| *value == Value::Foreign)
                    && let blocks @ [_, ..] = &self.extensions(file, id)[..]
                {
                    return blocks
                        .iter()
                        .map(|it| Value::Instance(it.clone(), Vec::new()))
                        .collect();
                }
                each(found.values, |value| match value {
                    Value::Item(class) => vec![Value::Instance(class, Vec::new())],
                    other => vec![other],
                })
            }
        }
    }

    /// The project's `impl` blocks for a type that is not its own.
    fn extensions(&self, file: &File, id: ExprId) -> Vec<Def> {
        let is_rust = file.language.description.modules == Some(Modules::Rust);
        let Some(name) = file.outline.last_name(id).filter(|_| is_rust) else { return Vec::new() };
        let entries = self.index.defining(name).into_iter().take(6);
        let blocks = entries.flat_map(|entry| self.index.definitions_in(&entry.path, name));
        blocks.filter(|it| it.kind == Kind::Impl && self.class_of(it).contains(it)).collect()
    }

    fn applied(&self, file: &Rc<File>, base: ExprId, arguments: Vec<Vec<Value>>) -> Vec<Value> {
        let library = &file.language.description.library;
        let name = file.outline.last_name(base).unwrap_or_default();
        if has(&library.transparent, name) {
            return unique(arguments.concat());
        }
        if has(&library.type_of, name) {
            return arguments.concat().into_iter().map(Value::into_class).collect();
        }
        if name.eq_ignore_ascii_case("tuple") {
            return vec![Value::Tuple(arguments)];
        }
        if let Some(class) = self.values(file, base).iter().find_map(Value::class) {
            return vec![Value::Instance(class.clone(), arguments)];
        }
        let is_map =
            ["map", "mapping", "dict", "record"].iter().any(|it| name.to_lowercase().ends_with(it));
        vec![Value::Container { is_pointer: has(&library.pointers, name), is_map, arguments }]
    }
}

fn each(values: Vec<Value>, map: impl FnMut(Value) -> Vec<Value>) -> Vec<Value> {
    unique(values.into_iter().flat_map(map))
}
