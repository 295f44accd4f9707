//! Follows a name to its definition: through scopes, imports, types, base classes and `impl` blocks.
//!
//! It works on outlines alone, on code that need not compile, and gives every answer that may hold.

mod found;
mod guess;
mod members;
mod modules;
mod names;
mod packages;
mod resolver;
mod rust;
mod values;

pub use found::{Found, Module, Value, unique};
pub use modules::normalize;
pub use resolver::Resolver;
pub use rust::{module_around, rust_module_name};
