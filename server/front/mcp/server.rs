//! The protocol's side: the list of tools, progress and cancellation.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::tools::{self, Reply};
use crate::run::{Event, Reporter, Watcher, catch_panic};

const INSTRUCTIONS: &str = "Rein runs the project's own compilers, linters and tests in a sandbox. Call verify_change before you tell the user that a change works.";

struct Server {
    root: PathBuf,
    reporter: Reporter,
}

/// Serves on stdio until stdin closes, or until `reporter` is cancelled.
pub fn serve(root: PathBuf, reporter: &Reporter) -> Result<()> {
    let server = Server { root, reporter: reporter.clone() };
    let served = reporter.wait(async {
        match server.serve((tokio::io::stdin(), tokio::io::stdout())).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            running => Ok(running
                .context("the client did not open with `initialize`")?
                .waiting()
                .await
                .map(drop)?),
        }
    });
    reporter.cancel();
    served?
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rein", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |it: &tools::Tool| {
            let schema = (it.schema)().as_object().cloned().unwrap_or_default();
            Tool::new(it.name, it.description, schema)
                .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
        };
        Ok(ListToolsResult::with_all_items(tools::ALL.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::ALL.iter().find(|it| it.name == request.name) else {
            let names = tools::ALL.map(|it| it.name).join(", ");
            return Err(ErrorData::invalid_params(
                format!("there is no tool {}; there are {names}", request.name),
                None,
            ));
        };
        let (sender, mut steps) = unbounded_channel();
        let reporter = self.reporter.child().with(Arc::new(Progress(sender)));
        let (root, own, arguments) =
            (self.root.clone(), reporter.clone(), request.arguments.unwrap_or_default());
        let mut work = tokio::task::spawn_blocking(move || {
            catch_panic(|| (tool.run)(&root, arguments.into(), &own))
        });
        let mut step = 0.0;
        let result = loop {
            tokio::select! {
                biased;
                () = context.ct.cancelled() => {
                    reporter.cancel();
                    break work.await;
                }
                Some(message) = steps.recv() => {
                    step += 1.0;
                    if let Some(token) = context.meta.get_progress_token() {
                        _ = context.peer.notify_progress(ProgressNotificationParam::new(token, step).with_message(message)).await;
                    }
                }
                result = &mut work => break result,
            }
        };
        let result = match result.map_err(Into::into).and_then(|it| it) {
            Ok(Reply { text, data }) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
                result.structured_content = data;
                result
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}

struct Progress(UnboundedSender<String>);

impl Watcher for Progress {
    fn on_event(&self, event: &Event) {
        event.headline().into_iter().for_each(|it| _ = self.0.send(it));
    }
}
