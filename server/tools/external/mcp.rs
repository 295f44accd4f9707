//! The tools of the MCP servers that the user lists, spoken to on stdio.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures_util::future::join_all;
use rmcp::model::{self, CallToolRequestParams, CallToolResult, ClientConfig, Implementation};
use rmcp::service::RunningService;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleClient, ServiceError, ServiceExt};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::time::timeout;

use crate::config::{Config, McpSettings, ensure_runnable};
use crate::model::ToolSpec;
use crate::platform::BASIC_VARIABLES;
use crate::tools::error::{Reply, ToolError, reject};
use crate::tools::tool::{Effect, Target, Tool, Workspace};
use crate::tools::{host, output, wildcard};

/// The providers' limit.
const MAX_NAME_BYTES: usize = 64;
const MAX_MESSAGE_MIB: usize = 16;

/// It ends with the last of its tools.
struct Server {
    client: RunningService<RoleClient, ClientConfig>,
    time_limit: Duration,
    _process: host::Process,
}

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

async fn start(config: &Config, settings: &McpSettings) -> Result<(Arc<Server>, Vec<model::Tool>)> {
    ensure_runnable(&config.root, &settings.command)?;
    let mut command = host::shell(&config.root, &settings.command);
    let names = BASIC_VARIABLES.iter().copied().chain(settings.pass_env.iter().map(String::as_str));
    command
        .env_clear()
        .envs(names.filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(&settings.env);
    let (process, stdin, stdout, stderr) = host::spawn(command)?;
    let last_error = tokio::spawn(last_line(stderr));
    let time_limit = Duration::from_secs(settings.timeout.unwrap_or(config.settings.timeout).get());
    let connect = async {
        let identity = Implementation::new("rein", env!("CARGO_PKG_VERSION"));
        let transport =
            AsyncRwTransport::new_client(stdout, stdin).with_max_line_length(MAX_MESSAGE_MIB << 20);
        let client = ClientConfig::new(Default::default(), identity).serve(transport).await?;
        anyhow::Ok((client.list_all_tools().await?, client))
    };
    match timeout(time_limit, connect).await {
        Ok(Ok((tools, client))) => {
            Ok((Arc::new(Server { client, time_limit, _process: process }), tools))
        }
        Ok(Err(error)) => {
            drop(process);
            let said = timeout(Duration::from_secs(1), last_error).await.ok().and_then(Result::ok);
            Err(said.flatten().map_or(error, |line| anyhow!(line)))
        }
        Err(_) => Err(anyhow!("it gave no answer in {} s", time_limit.as_secs())),
    }
}

/// Reads to the end, as a server stalls on a pipe that is full.
async fn last_line(mut stderr: ChildStderr) -> Option<String> {
    let mut tail = Vec::new();
    while stderr.read_buf(&mut tail).await.is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(1000));
    }
    String::from_utf8_lossy(&tail).trim_end().lines().last().map(str::to_owned)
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
        Target::Nothing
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
