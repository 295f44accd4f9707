//! The parts that a model can play in the one loop.

use crate::tools::Access;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Editor,
    /// Answers the user's question.
    Reader,
    /// Answers another model's question.
    SubAgent,
    Planner,
    Reviewer,
    /// Writes tests for the task, on the code as it was.
    Tester,
}

impl Role {
    pub fn system_prompt(self) -> &'static str {
        match self {
            Self::Editor => include_str!("prompts/editor.md"),
            Self::Reader | Self::SubAgent => include_str!("prompts/reader.md"),
            Self::Planner => include_str!("prompts/planner.md"),
            Self::Reviewer => include_str!("prompts/reviewer.md"),
            Self::Tester => include_str!("prompts/tester.md"),
        }
    }

    pub fn access(self) -> Access {
        if matches!(self, Self::Editor | Self::Tester) {
            Access::ReadWrite
        } else {
            Access::ReadOnly
        }
    }

    /// Whether its last word is the run's, which the `before_finish` hooks guard.
    pub fn ends_the_run(self) -> bool {
        matches!(self, Self::Editor | Self::Reader)
    }
}
