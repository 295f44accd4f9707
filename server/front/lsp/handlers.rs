//! The messages that the server answers.

use std::path::{Path, PathBuf};

use ls_types::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::capabilities::{Capabilities, Preview};
use super::client::Client;
use super::documents::{Document, Source};
use super::sessions::Sessions;
use super::transport::Server;
use super::workspace::is_marked;
use super::{actions, check, commands, completion, details, findings, pages, prepare, thread};
use crate::text::json_rpc::RpcError;

type Result<T> = std::result::Result<T, RpcError>;

pub struct Handlers {
    pub client: &'static Client,
    pub sessions: &'static Sessions,
}

impl Server for Handlers {
    fn request(&self, method: &str, params: Value) -> Result<Value> {
        Ok(match method {
            "initialize" => self.initialize(parse(params)?)?,
            "shutdown" => {
                self.sessions.cancel_all();
                Value::Null
            }
            "textDocument/codeAction" => json!(actions::offer(self.sessions, &parse(params)?)),
            "textDocument/completion" => json!(completion::on_page(self.sessions, &parse(params)?)),
            "workspace/executeCommand" => json!(self.execute_command(parse(params)?)?),
            "rein/runs" => json!(self.sessions.list()),
            "rein/details" => self.details(parse(params)?)?,
            "rein/watch" => json!(self.watch(parse(params)?)?),
            "rein/complete" => {
                json!(completion::complete(self.sessions, parse(params)?).map_err(invalid)?)
            }
            _ => return Err(RpcError::unknown_method(method)),
        })
    }

    fn notification(&self, method: &str, params: Value) -> Result<()> {
        match method {
            "textDocument/didOpen" => self.did_open(parse(params)?),
            "textDocument/didChange" => self.did_change(parse(params)?),
            "textDocument/didSave" => self.did_save(parse(params)?),
            "textDocument/didClose" => self.did_close(parse(params)?),
            "workspace/didChangeConfiguration" => self.did_change_configuration(parse(params)?),
            "workspace/didChangeWorkspaceFolders" => {
                self.did_change_workspace_folders(parse(params)?)
            }
            "window/workDoneProgress/cancel" => self.cancel_progress(parse(params)?),
            "rein/diagnostics" => prepare::on_notice(self.client, parse(params)?),
            _ => {}
        }
        Ok(())
    }

    fn lose(&self, uri: &Uri, cause: &str) {
        self.client.track(|documents| documents.lose(uri, cause));
    }
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_json::from_value(params).map_err(|error| invalid(error.into()))
}

fn invalid(error: anyhow::Error) -> RpcError {
    RpcError::new(RpcError::INVALID_PARAMS, format!("{error:#}"))
}

#[derive(Deserialize)]
struct DetailsParams {
    run: String,
}

impl Handlers {
    fn initialize(&self, params: InitializeParams) -> Result<Value> {
        let capabilities = Capabilities::new(&params).map_err(invalid)?;
        let capabilities = self.client.capabilities.get_or_init(|| capabilities);
        let mut workspace = self.client.workspace.lock();
        workspace.settings = capabilities.options.rein.clone().unwrap_or_default();
        let folders = params.workspace_folders.into_iter().flatten().map(|folder| folder.uri);
        #[expect(deprecated, reason = "some clients send nothing else")]
        folders.chain(params.root_uri).for_each(|uri| workspace.add_folder(&uri));
        let mut result = json!({
            "serverInfo": {"name": "rein", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": capabilities.encoding_kind(),
                "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true},
                "codeActionProvider": {"codeActionKinds": actions::KINDS},
                "executeCommandProvider": {"commands": commands::ALL.map(|it| it.0)},
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        });
        // Only a chat page has anything to complete.
        if capabilities.options.preview == Preview::Diff {
            result["capabilities"]["completionProvider"] = json!({"triggerCharacters": ["@"]});
        }
        Ok(result)
    }

    fn did_open(&self, params: DidOpenTextDocumentParams) {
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

    fn did_change(&self, params: DidChangeTextDocumentParams) {
        let encoding = self.client.capabilities().encoding;
        findings::follow(self.client, &params);
        let path = self.path_of(&params.text_document.uri);
        self.client.track(|documents| documents.change(params, encoding));
        path.iter()
            .filter(|it| !pages::is_page(it))
            .for_each(|it| self.client.preparer.invalidate(it));
        path.iter().for_each(|path| self.sessions.on_change(path));
    }

    fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.client.documents.lock().save(&params.text_document.uri);
        prepare::on_save(self.client, &params.text_document.uri);
    }

    fn did_close(&self, params: DidCloseTextDocumentParams) {
        let path = self.path_of(&params.text_document.uri);
        self.outdate_if_unsaved(&params.text_document.uri);
        self.client.documents.update(|documents| documents.close(&params.text_document.uri));
        path.iter().for_each(|path| self.sessions.on_change(path));
    }

    fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Some(Value::Object(settings)) = params.settings.get("rein") {
            self.client.workspace.lock().settings = settings.clone();
            self.client.preparer.invalidate(Path::new(""));
        }
    }

    fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let mut workspace = self.client.workspace.lock();
        params.event.removed.iter().for_each(|folder| workspace.remove_folder(&folder.uri));
        params.event.added.iter().for_each(|folder| workspace.add_folder(&folder.uri));
    }

    fn execute_command(&self, params: ExecuteCommandParams) -> Result<()> {
        let command = commands::parse(&params.command, params.arguments).map_err(invalid)?;
        self.client.report_fault(command(self.sessions));
        Ok(())
    }

    fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        if let NumberOrString::String(token) = params.token
            && let Some((run, _)) = token.split_once('/')
            && !check::cancel(self.client, Some(run))
            && let Ok(entry) = self.sessions.find(run)
        {
            entry.session.cancel();
        }
    }

    fn details(&self, params: DetailsParams) -> Result<Value> {
        Ok(self.sessions.find(&params.run).map_err(invalid)?.presenter.read(details::of))
    }

    fn watch(&self, params: DetailsParams) -> Result<()> {
        let presenter = self.sessions.find(&params.run).map_err(invalid)?.presenter;
        presenter.introduce();
        presenter.update(|view| thread::watch(view, false)).map_err(invalid)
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
