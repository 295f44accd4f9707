//! The format of `queries/<language>/language.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub extensions: Vec<String>,
    /// The language whose keys and files stand in for those that this one lacks.
    pub inherits: Option<String>,
    /// A language whose files declare their `@package` needs none.
    pub modules: Option<Modules>,
    pub visibility: VisibilityRule,
    /// Whether a variable may hold any of the values given to it, and not only the last.
    #[serde(default)]
    pub reassigns: bool,
    /// Whether code in a class sees its members, and those that it inherits, by their bare names.
    #[serde(default)]
    pub implicit_this: bool,
    /// Kinds of node that belong to the definition after them.
    pub leading: Vec<String>,
    /// Kinds of node that belong to the definition inside them.
    #[serde(default)]
    pub wrappers: Vec<String>,
    #[serde(default)]
    pub words: Words,
    #[serde(default)]
    pub library: Library,
    /// How to read each kind of node that is an expression, a type or a pattern.
    pub shapes: BTreeMap<String, Shape>,
}

/// How an import leads to a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Modules {
    Python,
    Rust,
    Javascript,
    Go,
    C,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VisibilityRule {
    Underscore,
    Pub,
    Export,
    Capital,
    Static,
    /// `public` or `private`, and restricted with neither.
    Modifiers,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Words {
    pub this: Vec<String>,
    pub this_type: Vec<String>,
    pub base: Vec<String>,
    pub constructors: Vec<String>,
    pub constructors_named_as_class: bool,
    /// Text before a method's name which says that it is read like a field.
    pub property_marks: Vec<String>,
    /// Text before a function's name which says that it is a test.
    pub test_marks: Vec<String>,
}

/// What the standard library's generic types do to the types inside them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Library {
    /// Types that stand for their arguments.
    pub transparent: Vec<String>,
    /// Types that stand for their argument's class.
    pub type_of: Vec<String>,
    /// Types that offer their argument's members.
    pub pointers: Vec<String>,
    /// Functions and patterns that hold one value.
    pub wrapping: Vec<String>,
    /// Functions that give their first argument, or its elements again.
    pub keeping: Vec<String>,
    /// Functions that give a value of the type in their first argument.
    pub casts: Vec<String>,
    /// Methods that give the same elements.
    pub same: Vec<String>,
    /// Methods that give an element.
    pub element: Vec<String>,
    /// Methods that give a wrapped element.
    pub optional_element: Vec<String>,
    /// Methods that give keys with their values.
    pub pairs: Vec<String>,
    /// Methods that give numbers with the elements.
    pub numbered: Vec<String>,
}

/// A child is named by its field, or as `first` or `last`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Name,
    Member(String, String),
    Call(String),
    /// A call that holds its receiver, if it has one, and the method's name.
    MethodCall(String, String),
    /// A type or a value, then arguments in brackets.
    Generic,
    /// As good as this child.
    Inner(String),
    /// What this child holds.
    Element(String),
    /// Many of this child.
    Sequence(String),
    /// Any of the children.
    Either,
    Tuple,
    /// A tuple, unless it has one child.
    List,
    /// A pattern with a type and numbered fields.
    Variant,
    /// A pattern with named fields.
    Record,
    /// A string, which may name a type.
    Quoted,
    /// A macro's arguments, which the grammar leaves unparsed.
    Tokens,
    Skip,
}
