//! Draws the verdict on a change from facts, and words it for the user and for the model.
//!
//! Invariant: nothing here runs a command or reads a file, and no other module writes a verdict or
//! edits its text.

pub mod causes;
mod change;
mod circumstance;
mod facts;
mod judgement;
mod language;
mod reason;
mod rules;
mod test_code;
#[cfg(test)]
#[path = "../../tests/verdict/mod.rs"]
mod tests;
mod wording;

pub use change::Change;
pub use circumstance::Circumstance;
pub use facts::{CheckFacts, CheckId, Depth, Facts, Inspection, Need, Survey, TaskKind, Version};
pub use judgement::Judgement;
pub use language::LanguageRules;
pub use reason::Fault;
pub use rules::baseline::{blockers, decide_baseline, failing_commands, scope_readers};
pub use rules::comparison::{Comparison, compare};
pub use rules::decide::{decide, remaining_problems};
pub use rules::no_task::mended;
pub use wording::model::CONCERNS_OPENING;
