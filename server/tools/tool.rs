//! What a tool is, what it works on, and how it fails.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::output::Outputs;
use super::schema;
use crate::model::ToolSpec;
use crate::run::Cancelled;
use crate::shadow::{Shadow, View};

pub type Reply = Result<String, ToolError>;

type Action = dyn Fn(&mut Workspace, Value) -> Reply + Send + Sync;

pub struct Tool {
    pub(super) spec: ToolSpec,
    pub(super) effect: Effect,
    pub(super) reach: Reach,
    pub(super) action: Box<Action>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, so its calls run side by side.
    Reads,
    /// Changes no file, but the order of its calls matters.
    Converses,
    /// May change something, so a question does not get it.
    Writes,
}

/// What a tool's arguments lead to, which decides the guard that looks at them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Nothing,
    /// `path` is a file or a folder of the project.
    Path,
    /// Like `Path`, but a link there stands for itself.
    Entry,
    /// `command` goes to a shell.
    Command,
    /// `url` is fetched.
    Url,
    /// They go to a program outside the sandbox.
    Server,
}

impl Tool {
    /// The schema comes from `Arguments`, whose fields' comments the model reads.
    pub fn new<Arguments: DeserializeOwned + JsonSchema>(
        name: &str,
        description: &str,
        effect: Effect,
        action: impl Fn(&mut Workspace, Arguments) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let parameters = schema::of::<Arguments>();
        let spec = ToolSpec { name: name.into(), description: description.into(), parameters };
        let action = move |workspace: &mut Workspace, arguments| {
            let fault = |error| rejected(format!("Not run: {error}. Correct that argument."));
            action(workspace, serde_json::from_value(arguments).map_err(fault)?)
        };
        Self { spec, effect, reach: Reach::Nothing, action: Box::new(action) }
    }

    pub(super) fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }
}

/// What one call works on.
pub struct Workspace<'a> {
    pub shadow: &'a Arc<Shadow>,
    pub view: View,
    /// The most that the result may hold. A longer one is shortened, and can be paged.
    pub max_bytes: usize,
    pub(super) memory: &'a Mutex<Memory>,
}

/// What the tools of one conversation keep between calls.
#[derive(Default)]
pub(super) struct Memory {
    pub notes: String,
    pub outputs: Outputs,
    /// What the user has approved for good.
    pub grants: HashSet<String>,
}

impl Workspace<'_> {
    pub(super) fn memory(&self) -> std::sync::MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[derive(Debug)]
pub enum ToolError {
    /// The model can try again, so the text says what to change.
    Rejected(String),
    /// The run cannot go on, so the user sees the cause.
    Fatal(anyhow::Error),
}

/// An error that the model can mend, with its causes.
pub fn rejected(cause: impl std::fmt::Display) -> ToolError {
    ToolError::Rejected(format!("{cause:#}"))
}

macro_rules! reject {
    ($($message:tt)*) => {
        return Err($crate::tools::ToolError::Rejected(format!($($message)*)))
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
