//! The tools of one conversation, and the order in which a turn's calls run.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::tool::{Memory, Reply, rejected};
use super::{Effect, Tool, ToolError, Workspace, builtin, schema};
use crate::model::{ToolCall, ToolResult, ToolSpec};
use crate::run::Event;
use crate::shadow::{Shadow, View};
use crate::verify::Verifier;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

pub struct Toolbox {
    shadow: Arc<Shadow>,
    access: Access,
    tools: Vec<Tool>,
    specs: Vec<ToolSpec>,
    max_result_bytes: usize,
    memory: Mutex<Memory>,
}

impl Toolbox {
    pub fn new(shadow: Arc<Shadow>, access: Access) -> Result<Self> {
        let (tools, specs, memory) = Default::default();
        let mut toolbox = Self { shadow, access, tools, specs, max_result_bytes: 16_000, memory };
        builtin::all().into_iter().for_each(|tool| toolbox.add(tool));
        Ok(toolbox)
    }

    /// Offers one more tool, unless the settings or the access rule it out.
    pub fn add(&mut self, tool: Tool) {
        if self.access == Access::ReadWrite || tool.effect != Effect::Writes {
            self.specs.push(tool.spec.clone());
            self.tools.push(tool);
        }
    }

    /// Sets the most that one result may hold.
    pub fn set_max_result_bytes(&mut self, bytes: usize) {
        self.max_result_bytes = bytes.max(600);
    }

    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// Answers every call of one turn, in order, and emits the tool events. An error is fatal to
    /// the run; whatever the model can mend is a result.
    pub fn call(
        &mut self,
        view: &mut View,
        _verifier: Option<&mut Verifier>,
        calls: &[ToolCall],
    ) -> Result<Vec<ToolResult>> {
        calls.iter().map(|call| self.answer(view, call)).collect()
    }

    fn answer(&self, view: &mut View, call: &ToolCall) -> Result<ToolResult> {
        let mut workspace = Workspace {
            shadow: &self.shadow,
            view: view.clone(),
            max_bytes: self.max_result_bytes,
            memory: &self.memory,
        };
        let name = call.name.clone();
        self.shadow.reporter.emit(Event::ToolStarted { name: name.clone(), subject: "".into() });
        let (text, is_error) = match self.run(&mut workspace, call) {
            Ok(text) => (text, false),
            Err(ToolError::Rejected(text)) => (text, true),
            Err(ToolError::Fatal(error)) => return Err(error),
        };
        let text = workspace.memory().outputs.bound(text, self.max_result_bytes);
        *view = workspace.view;
        let (succeeded, output) = (!is_error, text.clone());
        self.shadow.reporter.emit(Event::ToolFinished { name: name.clone(), succeeded, output });
        Ok(ToolResult { call_id: call.id.clone(), name, text, is_error })
    }

    fn run(&self, workspace: &mut Workspace, call: &ToolCall) -> Reply {
        let tool = self.tools.iter().find(|tool| tool.spec.name == call.name);
        let tool = tool.ok_or_else(|| rejected(format!("There is no tool {}.", call.name)))?;
        let mut arguments = serde_json::from_str(&call.arguments).map_err(rejected)?;
        schema::validate(&tool.spec, &mut arguments)?;
        (tool.action)(workspace, arguments)
    }

    /// Why the run may not finish yet, if a hook says so.
    pub fn before_finish(&mut self, _view: &View, _answer: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// The task notes that the model keeps.
    pub fn notes(&self) -> String {
        self.memory.lock().map(|memory| memory.notes.clone()).unwrap_or_default()
    }
}
