//! What a tool is, and what it works on.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::{Reply, rejected};
use super::output::Outputs;
use super::schema;
use crate::config::Config;
use crate::model::ToolSpec;
use crate::run::Reporter;
use crate::shadow::{Shadow, View};

type Action = dyn Fn(&mut Workspace, Value) -> Reply + Send + Sync;

pub struct Tool {
    pub(super) spec: ToolSpec,
    pub(super) effect: Effect,
    pub(super) target: Target,
    pub(super) action: Box<Action>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, so its calls run in parallel.
    Reads,
    /// Changes no file, but the order of its calls matters.
    Sequential,
    /// May change something, so a question does not get it.
    Writes,
}

/// What a tool's arguments point at, which decides the guard that looks at them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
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
    /// Like `Server`, but the user's settings have approved the tool.
    ApprovedServer,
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
        Self { spec, effect, target: Target::Nothing, action: Box::new(action) }
    }

    pub(super) fn with_target(self, target: Target) -> Self {
        Self { target, ..self }
    }
}

/// What a call works on. Each call gets a copy.
#[derive(Clone)]
pub struct Workspace {
    pub config: Arc<Config>,
    pub reporter: Reporter,
    pub shadow: Arc<Shadow>,
    pub memory: Arc<Memory>,
    pub view: View,
    /// The model's own notes on its task.
    pub notes: String,
    /// The most that the result may hold. A longer one is shortened, and can be paged.
    pub max_bytes: usize,
}

impl Workspace {
    pub(super) fn redact(&self, text: &str) -> String {
        self.shadow.secrets().redact(text)
    }
}

/// What the tools keep for a whole run, across its turns and its conversations.
pub struct Memory {
    pub outputs: Mutex<Outputs>,
    pub grants: Grants,
}

/// The hosts and the MCP tools that the user has approved. They are never stored.
pub type Grants = Arc<Mutex<HashSet<String>>>;

impl Memory {
    pub fn new(outputs: Outputs) -> Self {
        Self { outputs: Mutex::new(outputs), grants: Grants::default() }
    }
}
