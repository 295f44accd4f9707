//! The model's tools, and the hooks and guards around every call.

use std::sync::Arc;

use anyhow::Result;

use crate::model::{ToolCall, ToolResult, ToolSpec};
use crate::shadow::{Shadow, View};
use crate::verify::Verifier;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

/// The tools of one conversation.
pub struct Toolbox {}

impl Toolbox {
    pub fn new(_shadow: Arc<Shadow>, _access: Access) -> Result<Self> {
        Ok(Self {})
    }

    pub fn specs(&self) -> &[ToolSpec] {
        &[]
    }

    /// Answers every call of one turn, in order, and emits the tool events. An error is fatal to
    /// the run; whatever the model can mend is a result.
    pub fn call(
        &mut self,
        _view: &mut View,
        _verifier: Option<&mut Verifier>,
        _calls: &[ToolCall],
    ) -> Result<Vec<ToolResult>> {
        anyhow::bail!("no tool exists yet")
    }

    /// Why the run may not finish yet, if a hook says so.
    pub fn before_finish(&mut self, _view: &View, _answer: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// The task notes that the model keeps.
    pub fn notes(&self) -> String {
        String::new()
    }
}
