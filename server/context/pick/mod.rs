//! Chooses lines within a budget: around places, or for a name.

mod around;
mod callers;
mod named;
mod page;
mod sheet;

pub use around::around;
pub use named::{definitions, named};
pub use page::Page;
