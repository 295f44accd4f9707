//! The tools that one conversation is offered.

use anyhow::Result;

use super::error::{ToolError, reject};
use super::tool::{Access, Effect, Tool, Workspace};
use super::{builtin, external, schema, wildcard};
use crate::model::ToolSpec;

#[derive(Default)]
pub struct Toolbox {
    tools: Vec<Tool>,
    /// The tools that exist but are not offered, with the reason.
    withheld: Vec<(String, &'static str)>,
}

impl Toolbox {
    /// Offers every tool, and `extra`, unless the settings or the access rule it out.
    pub fn new(workspace: &Workspace, access: Access, extra: Option<Tool>) -> Result<Self> {
        let mut toolbox = Self::default();
        for tool in builtin::all().into_iter().chain(external::all(workspace, access)?).chain(extra)
        {
            let name = &tool.spec.name;
            if wildcard::any(&workspace.config.settings.tools.disabled, name) {
                toolbox.withheld.push((tool.spec.name, "is switched off in the user's settings"));
            } else if access == Access::ReadOnly && tool.effect == Effect::Writes {
                let reason = "is not available, as this task is read-only";
                toolbox.withheld.push((tool.spec.name, reason));
            } else if toolbox.tools.iter().any(|it| it.spec.name == *name) {
                let notice = format!("Two tools are named {name}; the second is left out.");
                workspace.reporter.advise(notice);
            } else {
                toolbox.tools.push(tool);
            }
        }
        Ok(toolbox)
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.tools.iter().map(|tool| tool.spec.clone()).collect()
    }

    pub(super) fn find(&self, name: &str) -> Result<&Tool, ToolError> {
        if let Some(tool) = self.tools.iter().find(|tool| tool.spec.name == name) {
            return Ok(tool);
        }
        let names: Vec<&str> = self.tools.iter().map(|tool| tool.spec.name.as_str()).collect();
        let all = names.join(", ");
        if let Some((_, reason)) = self.withheld.iter().find(|it| it.0 == name) {
            reject!("{name} {reason}. The tools are: {all}.");
        }
        let hint = schema::nearest(name, names).map(|it| format!(" Did you mean {it}?"));
        reject!("There is no tool {name}.{} The tools are: {all}.", hint.unwrap_or_default())
    }
}
