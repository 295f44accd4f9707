//! Chooses lines within a budget: around places, or for a name.

mod around;
mod callers;
mod excerpt;
mod named;
mod selection;

pub use around::around;
pub use named::{definitions, named};
pub use selection::Selection;
