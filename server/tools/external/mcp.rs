//! The tools of the MCP servers that the user lists.

use std::sync::Arc;

use anyhow::Result;
use futures_util::future::join_all;
use rmcp::ServiceError;
use rmcp::model::{self, CallToolRequestParams, CallToolResult};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::mcp_connection::{MAX_MESSAGE_MIB, Server, start};
use crate::config::McpSettings;
use crate::model::ToolSpec;
use crate::tools::error::{Reply, ToolError, reject};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{output, wildcard};

/// The providers' limit.
const MAX_NAME_BYTES: usize = 64;

/// Starts all servers in parallel. The run goes on without one that fails, and the user is told.
pub fn tools(workspace: &Workspace) -> Result<Vec<Tool>> {
    let listed = &workspace.config.settings.mcp;
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    workspace.reporter.status("Starting the MCP servers");
    let started =
        workspace.reporter.wait(join_all(listed.iter().map(|it| start(&workspace.config, it))))?;
    let mut tools = Vec::new();
    for (settings, started) in listed.iter().zip(started) {
        match started {
            Ok((server, offered)) => {
                tools.extend(offered.into_iter().map(|it| tool(settings, server.clone(), it)))
            }
            Err(error) => workspace.reporter.notice(workspace.redact(&format!(
                "The MCP server {} did not start, so its tools are left out: {error:#}",
                settings.name
            ))),
        }
    }
    Ok(tools)
}

fn tool(settings: &McpSettings, server: Arc<Server>, offered: model::Tool) -> Tool {
    let is_odd = |letter: char| !letter.is_ascii_alphanumeric() && letter != '-';
    let mut name = format!("{}__{}", settings.name, offered.name).replace(is_odd, "_");
    if name.len() > MAX_NAME_BYTES {
        name = format!(
            "{}_{}",
            &name[..MAX_NAME_BYTES - 9],
            &blake3::hash(name.as_bytes()).to_hex()[..8]
        );
    }
    let description = output::clip(offered.description.as_deref().unwrap_or_default(), 1000);
    let spec = ToolSpec { name, description, parameters: json!(offered.input_schema) };
    let target = if wildcard::any(&settings.allow, &offered.name) {
        Target::ApprovedServer
    } else {
        Target::Server
    };
    let action = move |workspace: &mut Workspace, arguments| {
        call(workspace, &server, &offered.name, arguments)
    };
    Tool { spec, effect: Effect::Writes, target, action: Box::new(action) }
}

fn call(workspace: &Workspace, server: &Server, name: &str, arguments: Value) -> Reply {
    let arguments = arguments.as_object().cloned().unwrap_or_default();
    let request = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
    let answer = async { timeout(server.time_limit, server.client.call_tool(request)).await };
    match workspace.reporter.wait(answer)? {
        Ok(Ok(result)) if result.is_error == Some(true) => {
            Err(ToolError::Rejected(text_of(&result)))
        }
        Ok(Ok(result)) => Ok(text_of(&result)),
        Ok(Err(ServiceError::ResponseTooLarge { .. })) => {
            reject!("The answer is over the limit of {MAX_MESSAGE_MIB} MiB. Ask for less.")
        }
        Ok(Err(error)) => reject!("The server failed: {error}. Go on without it."),
        Err(_) => reject!(
            "The server gave no answer in {} s. The call may still have taken effect.",
            server.time_limit.as_secs()
        ),
    }
}

fn text_of(result: &CallToolResult) -> String {
    let text = |block| {
        let block = json!(block);
        let text = [&block["text"], &block["resource"]["text"], &block["uri"]]
            .into_iter()
            .find_map(Value::as_str);
        text.map_or_else(
            || format!("[{} content, which cannot be shown]", block["type"]),
            str::to_owned,
        )
    };
    match (&result.content[..], &result.structured_content) {
        ([], Some(structured)) => structured.to_string(),
        ([], None) => "(empty)".into(),
        (blocks, _) => blocks.iter().map(text).collect::<Vec<_>>().join("\n"),
    }
}
