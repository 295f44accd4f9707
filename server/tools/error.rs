//! How a tool fails, sorted by who can act on it.

use crate::run::Cancelled;

pub type Reply = Result<String, ToolError>;

#[derive(Debug)]
pub enum ToolError {
    /// The model can try again, so the text says what to change.
    Rejected(String),
    /// The run cannot go on, so the user sees the cause.
    Fatal(anyhow::Error),
}

/// An error that the model can correct, with its causes.
pub fn rejected(cause: impl std::fmt::Display) -> ToolError {
    ToolError::Rejected(format!("{cause:#}"))
}

macro_rules! reject {
    ($($message:tt)*) => {
        return Err($crate::tools::error::ToolError::Rejected(format!($($message)*)))
    };
}
pub(super) use reject;

impl From<anyhow::Error> for ToolError {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Cancelled> for ToolError {
    fn from(cancelled: Cancelled) -> Self {
        Self::Fatal(cancelled.into())
    }
}
