//! The messages that the server answers.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{LanguageServer, LspService};

use super::capabilities::Capabilities;
use super::{Server, actions, commands, findings, report};
use crate::run::RunId;

pub struct Handlers(&'static Server);

pub fn service(server: &'static Server) -> LspService<Handlers> {
    let builder = LspService::build(|_| Handlers(server))
        .custom_method("window/workDoneProgress/cancel", Handlers::cancel_progress)
        .custom_method("rein/runs", Handlers::runs)
        .custom_method("rein/details", Handlers::details);
    builder.finish().0
}

fn invalid(error: anyhow::Error) -> Error {
    Error::invalid_params(format!("{error:#}"))
}

impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let capabilities = Capabilities::new(&params).map_err(invalid)?;
        let capabilities = self.0.capabilities.get_or_init(|| capabilities);
        let mut workspace = self.0.workspace.lock();
        workspace.settings = capabilities.options.rein.clone().unwrap_or_default();
        let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri);
        #[expect(deprecated, reason = "some clients send nothing else")]
        folders.chain(params.root_uri).for_each(|uri| workspace.add_folder(&uri));
        let result = json!({
            "serverInfo": {"name": "rein", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": capabilities.encoding_kind(),
                "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL},
                "codeActionProvider": {"codeActionKinds": actions::KINDS},
                "executeCommandProvider": {"commands": commands::ALL.map(|it| it.0)},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        });
        serde_json::from_value(result).map_err(|error| invalid(error.into()))
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.jobs.cancel_all();
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let encoding = self.0.capabilities().encoding;
        let (server, uri) = (self.0, params.text_document.uri.clone());
        let TextDocumentItem { version, text, .. } = params.text_document;
        self.0.follow(|documents| documents.open(&uri, version, &text, encoding));
        std::thread::spawn(move || server.warm_index(&uri));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let encoding = self.0.capabilities().encoding;
        findings::follow(self.0, &params);
        self.0.follow(|documents| documents.change(params, encoding));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0.documents.update(|documents| documents.close(&params.text_document.uri));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Some(Value::Object(settings)) = params.settings.get("rein") {
            self.0.workspace.lock().settings = settings.clone();
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let mut workspace = self.0.workspace.lock();
        params.event.removed.iter().for_each(|folder| workspace.remove_folder(&folder.uri));
        params.event.added.iter().for_each(|folder| workspace.add_folder(&folder.uri));
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        Ok(Some(actions::offer(self.0, &params)))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let command = commands::parse(&params.command, params.arguments).map_err(invalid)?;
        self.0.report_fault(command(self.0));
        Ok(None)
    }
}

#[derive(Deserialize)]
struct DetailsParams {
    run: String,
}

impl Handlers {
    async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        if let NumberOrString::String(token) = params.token
            && let Some(id) = token.split('/').next().and_then(RunId::parse)
        {
            self.0.jobs.with(&id, |job| job.cancel());
        }
    }

    async fn runs(&self, _: Value) -> Result<Vec<report::Info>> {
        Ok(super::jobs::list(self.0))
    }

    async fn details(&self, params: DetailsParams) -> Result<Value> {
        let id = super::jobs::recall(self.0, &params.run).map_err(invalid)?;
        Ok(self.0.jobs.with(&id, |job| report::details(job)).unwrap_or_default())
    }
}
