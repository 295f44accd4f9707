//! The tools of one conversation: which there are, and what they remember.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::hooks::Hooks;
use super::tool::Memory;
use super::{Effect, Tool, Workspace, builtin, lenient, reach, turn, wildcard};
use crate::model::{ToolCall, ToolResult, ToolSpec};
use crate::shadow::{Shadow, View};
use crate::verify::Verifier;

const DEFAULT_RESULT_BYTES: usize = 16_000;
/// Less would not hold a line and the way to the next.
const MIN_RESULT_BYTES: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

pub struct Toolbox {
    pub(super) shadow: Arc<Shadow>,
    pub(super) hooks: Hooks,
    pub(super) tools: Vec<Tool>,
    specs: Vec<ToolSpec>,
    /// The tools that exist but are not offered, with the reason.
    pub(super) withheld: Vec<(String, &'static str)>,
    access: Access,
    max_result_bytes: usize,
    memory: Mutex<Memory>,
}

impl Toolbox {
    pub fn new(shadow: Arc<Shadow>, access: Access) -> Result<Self> {
        let offered = builtin::all().into_iter().chain(reach::all(&shadow, access)?);
        let (tools, specs, withheld, memory) = Default::default();
        let (hooks, max_result_bytes) = (Hooks::new(&shadow), DEFAULT_RESULT_BYTES);
        let mut toolbox =
            Self { shadow, hooks, tools, specs, withheld, access, max_result_bytes, memory };
        offered.for_each(|tool| toolbox.add(tool));
        Ok(toolbox)
    }

    /// Offers one more tool, unless the settings or the access rule it out.
    pub fn add(&mut self, tool: Tool) {
        let name = &tool.spec.name;
        if wildcard::any(&self.shadow.config.settings.tools.disabled, name) {
            self.withheld.push((tool.spec.name, "is switched off in the user's settings"));
        } else if self.access == Access::ReadOnly && tool.effect == Effect::Writes {
            self.withheld.push((tool.spec.name, "is not available, as this task is read-only"));
        } else if self.specs.iter().any(|spec| spec.name == *name) {
            self.shadow
                .reporter
                .notice(format!("Two tools are named {name}; the second is left out."));
        } else {
            self.specs.push(tool.spec.clone());
            self.tools.push(tool);
        }
    }

    /// Sets the most that one result may hold.
    pub fn set_max_result_bytes(&mut self, bytes: usize) {
        self.max_result_bytes = bytes.max(MIN_RESULT_BYTES);
    }

    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// The calls that a reply spells out in its text, for a reply that made none.
    pub fn recover_calls(&self, text: &str) -> Vec<ToolCall> {
        lenient::recover_calls(&self.specs, text)
    }

    /// Answers every call of one turn, in order, and emits the tool events. An error is fatal to
    /// the run; whatever the model can mend is a result.
    pub fn call(
        &mut self,
        view: &mut View,
        verifier: Option<&mut Verifier>,
        calls: &[ToolCall],
    ) -> Result<Vec<ToolResult>> {
        turn::answer(self, view, verifier, calls)
    }

    /// The task notes that the model keeps.
    pub fn notes(&self) -> String {
        self.memory.lock().map(|memory| memory.notes.clone()).unwrap_or_default()
    }

    pub(super) fn workspace(&self, view: &View) -> Workspace<'_> {
        let (shadow, memory) = (&self.shadow, &self.memory);
        Workspace { shadow, view: view.clone(), max_bytes: self.max_result_bytes, memory }
    }
}
