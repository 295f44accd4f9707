//! Draws the verdict on a change from facts, and words it for the user and for the model.
//!
//! Invariant: nothing here runs a command or reads a file, and no other module writes a verdict or
//! edits its text.

mod circumstance;
mod judgement;

pub use circumstance::Circumstance;
pub use judgement::Judgement;
