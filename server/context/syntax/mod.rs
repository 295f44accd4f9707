//! What one text says by itself: its tree, its symbols, its imports and the names that it uses.
//!
//! Invariant: nothing here reads a file. What differs between languages is under `queries/`.

mod captures;
mod description;
mod extract;
mod imports;
mod language;
mod lower;
mod outline;
mod symbols;

pub use description::Modules;
pub use language::{Language, SyntaxError};
pub use outline::{Binding, Expr, ExprId, Import, Kind, NameId, Outline, Symbol, Use, Visibility};

#[cfg(test)]
mod tests;
