//! The messages that the server answers.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{LanguageServer, LspService};

use super::capabilities::{Capabilities, Preview};
use super::client::Client;
use super::documents::{Document, Source};
use super::sessions::Sessions;
use super::view::Info;
use super::workspace::is_marked;
use super::{actions, check, commands, completion, details, findings, pages, prepare, thread};
use crate::session::compose::Completions;

pub struct Handlers {
    client: &'static Client,
    sessions: &'static Sessions,
}

pub fn service(sessions: &'static Sessions) -> LspService<Handlers> {
    let builder = LspService::build(|_| Handlers { client: sessions.client, sessions })
        .custom_method("window/workDoneProgress/cancel", Handlers::cancel_progress)
        .custom_method("rein/diagnostics", Handlers::diagnostics)
        .custom_method("rein/runs", Handlers::runs)
        .custom_method("rein/details", Handlers::details)
        .custom_method("rein/watch", Handlers::watch)
        .custom_method("rein/complete", Handlers::complete);
    builder.finish().0
}

fn invalid(error: anyhow::Error) -> Error {
    Error::invalid_params(format!("{error:#}"))
}

impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let capabilities = Capabilities::new(&params).map_err(invalid)?;
        let capabilities = self.client.capabilities.get_or_init(|| capabilities);
        let mut workspace = self.client.workspace.lock();
        workspace.settings = capabilities.options.rein.clone().unwrap_or_default();
        let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri);
        #[expect(deprecated, reason = "some clients send nothing else")]
        folders.chain(params.root_uri).for_each(|uri| workspace.add_folder(&uri));
        // Only a chat page has anything to complete.
        let completion = (capabilities.options.preview == Preview::Diff)
            .then(|| json!({"triggerCharacters": ["@"]}));
        let result = json!({
            "serverInfo": {"name": "rein", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": capabilities.encoding_kind(),
                "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true},
                "codeActionProvider": {"codeActionKinds": actions::KINDS},
                "completionProvider": completion,
                "executeCommandProvider": {"commands": commands::ALL.map(|it| it.0)},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        });
        serde_json::from_value(result).map_err(|error| invalid(error.into()))
    }

    async fn shutdown(&self) -> Result<()> {
        self.sessions.cancel_all();
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let encoding = self.client.capabilities().encoding;
        let (client, uri) = (self.client, params.text_document.uri.clone());
        let TextDocumentItem { version, text, .. } = params.text_document;
        self.client.track(|documents| documents.open(&uri, version, &text, encoding));
        self.path_of(&uri)
            .filter(|it| pages::is_chat_page(it))
            .inspect(|it| self.sessions.on_change(it));
        self.outdate_if_unsaved(&uri);
        prepare::on_open(client, &uri);
        std::thread::spawn(move || warm_index(client, &uri));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let encoding = self.client.capabilities().encoding;
        findings::follow(self.client, &params);
        let path = self.path_of(&params.text_document.uri);
        self.client.track(|documents| documents.change(params, encoding));
        path.iter()
            .filter(|it| !pages::is_page(it))
            .for_each(|it| self.client.preparer.invalidate(it));
        path.iter().for_each(|path| self.sessions.on_change(path));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.client.documents.lock().save(&params.text_document.uri);
        prepare::on_save(self.client, &params.text_document.uri);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let path = self.path_of(&params.text_document.uri);
        self.outdate_if_unsaved(&params.text_document.uri);
        self.client.documents.update(|documents| documents.close(&params.text_document.uri));
        path.iter().for_each(|path| self.sessions.on_change(path));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Some(Value::Object(settings)) = params.settings.get("rein") {
            self.client.workspace.lock().settings = settings.clone();
            self.client.preparer.invalidate(Path::new(""));
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let mut workspace = self.client.workspace.lock();
        params.event.removed.iter().for_each(|folder| workspace.remove_folder(&folder.uri));
        params.event.added.iter().for_each(|folder| workspace.add_folder(&folder.uri));
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        Ok(Some(actions::offer(self.sessions, &params)))
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        Ok(completion::on_page(self.sessions, &params)
            .and_then(|it| serde_json::from_value(it).ok()))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let command = commands::parse(&params.command, params.arguments).map_err(invalid)?;
        self.client.report_fault(command(self.sessions));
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
            && let Some((run, _)) = token.split_once('/')
            && !check::cancel(self.client, Some(run))
            && let Ok(entry) = self.sessions.find(run)
        {
            entry.session.cancel();
        }
    }

    async fn diagnostics(&self, notice: prepare::Notice) {
        prepare::on_notice(self.client, notice);
    }

    async fn runs(&self, _: Value) -> Result<Vec<Info>> {
        Ok(self.sessions.list())
    }

    async fn details(&self, params: DetailsParams) -> Result<Value> {
        Ok(self.sessions.find(&params.run).map_err(invalid)?.presenter.read(details::of))
    }

    async fn watch(&self, params: DetailsParams) -> Result<()> {
        let presenter = self.sessions.find(&params.run).map_err(invalid)?.presenter;
        presenter.introduce();
        presenter.update(|view| thread::watch(view, false)).map_err(invalid)
    }

    async fn complete(&self, params: completion::Params) -> Result<Completions> {
        completion::complete(self.sessions, params).map_err(invalid)
    }

    /// To open or close a buffer changes what runs see only if it differs from its file.
    fn outdate_if_unsaved(&self, uri: &Uri) {
        let document = self.client.documents.lock().get(uri).cloned();
        let is_unsaved = |it: &Document| it.source != Source::File && !pages::is_page(&it.path);
        document.filter(is_unsaved).inspect(|it| self.client.preparer.invalidate(&it.path));
    }

    fn path_of(&self, uri: &Uri) -> Option<PathBuf> {
        Some(self.client.documents.lock().get(uri)?.path.clone())
    }
}

/// A stray file's folder is indexed only when a run needs it. A run also reports bad settings.
fn warm_index(client: &Client, uri: &Uri) {
    let project = client.workspace.lock().project_of(uri).ok().filter(|it| is_marked(&it.root));
    if let Some(Ok(config)) = project.map(|project| client.config(&project, &Default::default())) {
        crate::context::warm(&config);
    }
}
