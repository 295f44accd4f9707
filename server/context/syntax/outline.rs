//! The facts of one text, kept so that no question about it needs its tree again.
//!
//! Ranges and offsets are in bytes. Lines count from 1.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// The dotted name of its package, in a language where files declare one. It is empty for the
    /// unnamed package.
    pub package: Option<String>,
    /// In the order in which they start.
    pub symbols: Vec<Symbol>,
    pub imports: Vec<Import>,
    pub bindings: Vec<Binding>,
    pub uses: Vec<Use>,
    pub(super) exprs: Vec<Expr>,
    pub(super) names: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub kind: Kind,
    pub visibility: Visibility,
    /// With its comments, attributes and decorators.
    pub range: Range<usize>,
    pub body: Option<Range<usize>>,
    /// Where `range` starts.
    pub first_line: usize,
    /// Where the name is.
    pub line: usize,
    pub signature_last_line: usize,
    pub last_line: usize,
    /// An index into the outline's symbols.
    pub parent: Option<usize>,
    pub is_test: bool,
    pub is_property: bool,
    pub is_default_export: bool,
    /// The type that it adds to, where it is written apart from that type.
    pub owner: Option<ExprId>,
    pub bases: Vec<ExprId>,
    /// What it holds or returns, as declared or else as assigned.
    pub values: Vec<ExprId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Method,
    /// Also a struct or a union.
    Class,
    Enum,
    /// Also a trait.
    Interface,
    Impl,
    /// An alias.
    Type,
    Module,
    Macro,
    Constant,
    Variable,
    Field,
    Variant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    Public,
    /// Within the crate or the package, or a part of it.
    Restricted,
    Private,
}

/// One name that a statement brings in.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Import {
    /// As written: `..models`, `crate::text`, `./util`. Empty where the item is all there is.
    pub module: String,
    /// `None` where the module itself, or all of it, is imported.
    pub item: Option<String>,
    pub alias: Option<String>,
    pub is_glob: bool,
    /// The whole statement.
    pub range: Range<usize>,
    pub line: usize,
    pub last_line: usize,
    /// The index of the symbol that the statement is in.
    pub parent: Option<usize>,
}

/// A parameter or a local variable.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Binding {
    pub name: NameId,
    /// From the name to the end of its value, where the name still means what it did before.
    pub range: Range<usize>,
    pub scope: Range<usize>,
    pub value: Option<ExprId>,
}

/// A name or a member, where it is read or called.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Use {
    pub expr: ExprId,
    pub name: NameId,
    pub offset: u32,
    pub line: u32,
    pub is_call: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ExprId(pub(super) u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NameId(pub(super) u32);

/// As much of an expression or a type as tells where its members are defined.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Expr {
    Unknown,
    /// With `::` after it, it starts a path, and so is no variable.
    Name {
        name: NameId,
        offset: u32,
        starts_path: bool,
    },
    Member(ExprId, NameId),
    /// With its first argument.
    Call(ExprId, Option<ExprId>),
    Generic(ExprId, Vec<ExprId>),
    /// A value of this type.
    Instance(ExprId),
    Element(ExprId),
    Sequence(ExprId),
    /// What a `with` statement gives.
    Entered(ExprId),
    Either(Vec<ExprId>),
    Tuple(Vec<ExprId>),
    Nth(ExprId, usize),
}

impl Outline {
    /// The index of the innermost function, type or other item. Fields and variants do not count.
    pub fn enclosing_line(&self, line: usize) -> Option<usize> {
        self.innermost(|symbol| (symbol.first_line..=symbol.last_line).contains(&line))
    }

    pub fn innermost(&self, is_around: impl Fn(&Symbol) -> bool) -> Option<usize> {
        let is_item = |symbol: &Symbol| !matches!(symbol.kind, Kind::Field | Kind::Variant);
        self.symbols.iter().rposition(|symbol| is_item(symbol) && is_around(symbol))
    }

    /// A symbol's index, then those of the symbols around it.
    pub fn ancestors(&self, index: Option<usize>) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(index, |&index| self.symbols[index].parent)
    }

    /// `Class.method`, whatever the language's own separator is.
    pub fn qualified_name(&self, symbol: &Symbol) -> String {
        let mut names = vec![symbol.name.as_str()];
        if symbol.kind != Kind::Impl {
            names.extend(symbol.owner.and_then(|owner| self.last_name(owner)));
        }
        names.extend(self.ancestors(symbol.parent).map(|index| self.symbols[index].name.as_str()));
        names.reverse();
        names.join(".")
    }

    /// The names of the variables, functions, types and members used in a range, with repeats.
    pub fn names_used(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        self.uses_in(range).iter().map(|it| self.name(it.name))
    }

    pub fn uses_in(&self, range: Range<usize>) -> &[Use] {
        let before = |offset| self.uses.partition_point(|it| (it.offset as usize) < offset);
        self.uses.get(before(range.start)..before(range.end)).unwrap_or_default()
    }

    pub fn name(&self, id: NameId) -> &str {
        &self.names[id.0 as usize]
    }

    pub fn expr(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }

    /// `C`, for `a.b.C[D]`.
    pub fn last_name(&self, id: ExprId) -> Option<&str> {
        match self.expr(id) {
            Expr::Name { name, .. } | Expr::Member(_, name) => Some(self.name(*name)),
            Expr::Generic(base, _) | Expr::Instance(base) => self.last_name(*base),
            _ => None,
        }
    }
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }

    /// Whether it has members.
    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Enum | Self::Interface | Self::Impl)
    }
}

impl Import {
    /// The name that the importing file knows it by.
    pub fn local_name(&self) -> Option<&str> {
        let of_module = || match self.module.rsplit_once('/') {
            Some((_, last)) => Some(last),
            None => self.module.split('.').next(),
        };
        let name = self.alias.as_deref().or(self.item.as_deref()).or_else(of_module);
        name.filter(|_| !self.is_glob)
    }
}
