//! The client's side of the protocol: opens files, and gets the diagnostics of exactly those texts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reqwest::Url;
use serde_json::{Value, json};

use super::connection::{Connection, ServerError};
use super::description::Signal;
use crate::run::Reporter;

const PULL: &str = "textDocument/diagnostic";

/// `RequestCancelled`, `ContentModified` and `ServerCancelled`: the server asks to be asked again.
const TRY_AGAIN: [i64; 3] = [-32800, -32801, -32802];

/// A server that gives no versions is taken to be done once it is silent for this long.
const SILENCE: Duration = Duration::from_secs(2);

pub struct Client {
    connection: Connection,
    documents: BTreeMap<PathBuf, Document>,
    can_pull: bool,
    /// It pushed diagnostics without saying which text they are for.
    has_omitted_version: bool,
    /// The tokens of the work that it has begun and not ended.
    unfinished_work: Vec<Value>,
    /// The id of `initialize`, until that is answered.
    initialize_id: Option<u64>,
    /// What it has yet to send, to say that it has loaded the project.
    awaited: Option<Signal>,
}

#[derive(Default)]
struct Document {
    version: u64,
    pushed: Option<Vec<Value>>,
    /// Its text has been replaced since it was opened.
    is_replaced: bool,
    /// The number of lines in the text that it was opened with.
    first_line_count: u64,
}

impl Client {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            documents: BTreeMap::new(),
            can_pull: false,
            has_omitted_version: false,
            unfinished_work: Vec::new(),
            initialize_id: None,
            awaited: None,
        }
    }

    pub fn root(&self) -> &Path {
        &self.connection.root
    }

    pub fn renew(&mut self, reporter: Reporter, timeout: Duration) {
        self.connection.renew(reporter, timeout);
    }

    /// Sends `initialize`. [`Self::wait_until_ready`] must follow.
    pub fn begin(&mut self, options: &Value, ready: Option<Signal>) {
        let capabilities = json!({
            "textDocument": {
                "publishDiagnostics": {"versionSupport": true, "dataSupport": true},
                "diagnostic": {"dynamicRegistration": true},
                "codeAction": {
                    "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
                    "dataSupport": true,
                    "resolveSupport": {"properties": ["edit"]},
                },
            },
            "experimental": {"serverStatusNotification": true},
            "window": {"workDoneProgress": true},
            "workspace": {"configuration": true, "workspaceFolders": true, "workspaceEdit": {"documentChanges": true}},
        });
        let params = json!({
            "processId": null,
            "clientInfo": {"name": "rein"},
            "rootUri": self.folders()[0]["uri"],
            "workspaceFolders": self.folders(),
            "capabilities": capabilities,
            "initializationOptions": options,
        });
        (self.initialize_id, self.awaited) =
            (Some(self.connection.request("initialize", params)), ready);
    }

    /// It can be called again after it has timed out.
    pub fn wait_until_ready(&mut self) -> Result<(), ServerError> {
        if let Some(id) = self.initialize_id {
            let result = result_of("initialize", self.answer(id)?)?;
            self.can_pull |= result["capabilities"]["diagnosticProvider"].is_object();
            self.connection.notify("initialized", json!({}));
            self.initialize_id = None;
        }
        while self.awaited.is_some() {
            let message = self.connection.receive()?;
            self.handle(&message)?;
        }
        Ok(())
    }

    /// Opens a file, and first closes it if it is open. That makes every server report on it anew.
    pub fn reopen(&mut self, path: &Path, language_id: &str, text: &str) {
        let version = self.documents.get(path).map_or(1, |it| it.version + 1);
        if version > 1 {
            self.connection
                .notify("textDocument/didClose", json!({"textDocument": self.document(path)}));
        }
        let first_line_count = text.matches(['\n', '\r']).count() as u64 + 1;
        self.documents
            .insert(path.into(), Document { version, first_line_count, ..Document::default() });
        let item = json!({"uri": self.uri(path), "version": version, "languageId": language_id, "text": text});
        self.connection.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    /// Replaces the text of an open file. For a server that gives no versions, the new text starts
    /// below the end of the first, so that a diagnostic's line tells which of them it is for.
    pub fn replace(&mut self, path: &Path, text: &str) {
        let (uri, must_shift) = (self.uri(path), self.has_omitted_version);
        let Some(document) = self.documents.get_mut(path) else { return };
        (document.version, document.pushed, document.is_replaced) =
            (document.version + 1, None, true);
        let shift = if must_shift { document.first_line_count as usize + 1 } else { 0 };
        let params = json!({
            "textDocument": {"uri": uri, "version": document.version},
            "contentChanges": [{"text": "\n".repeat(shift) + text}],
        });
        self.connection.notify("textDocument/didChange", params);
    }

    /// The diagnostics of each of `paths`, in their order.
    pub fn diagnostics(&mut self, paths: &[PathBuf]) -> Result<Vec<Vec<Value>>, ServerError> {
        let has_all = |client: &Self| paths.iter().all(|it| client.documents[it].pushed.is_some());
        let began = Instant::now();
        while !self.can_pull && !has_all(self) {
            let message = self.connection.receive()?;
            self.handle(&message)?;
        }
        if !self.can_pull && self.has_omitted_version && !paths.is_empty() {
            self.wait_for_silence(SILENCE.max(began.elapsed()))?;
        }
        if !self.can_pull {
            // A server must refuse a request that it does not know. By then, whatever it was
            // about to add has arrived too.
            self.exchange("$/rein/flush", json!({}))?;
        }
        let mut all = Vec::new();
        for path in paths {
            let pushed = self.documents[path].pushed.clone().unwrap_or_default();
            let pulled = if self.can_pull { self.pull(path)? } else { Vec::new() };
            // Some servers offer one kind of diagnostic, and push another.
            let only_pushed: Vec<_> =
                pushed.into_iter().filter(|it| !pulled.contains(it)).collect();
            all.push([pulled, only_pushed].concat());
        }
        Ok(all)
    }

    /// The diagnostics of an open file that fit, as soon as there is one or the server falls silent.
    pub fn await_diagnostics(
        &mut self,
        path: &Path,
        fits: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>, ServerError> {
        loop {
            let mut found = if self.can_pull { self.pull(path)? } else { Vec::new() };
            let document = self.documents.get(path);
            found.extend(document.iter().flat_map(|it| it.pushed.iter().flatten()).cloned());
            found.retain(&fits);
            if !found.is_empty() || self.can_pull {
                return Ok(found);
            }
            let is_at_work = !self.unfinished_work.is_empty()
                || document.is_some_and(|it| it.version == 1 && it.pushed.is_none());
            let patience = if is_at_work { 10 * SILENCE } else { SILENCE };
            let Some(message) = self.connection.receive_within(patience)? else { return Ok(found) };
            self.handle(&message)?;
        }
    }

    /// Such a server often clears a file's diagnostics first, and sends the real ones later.
    fn wait_for_silence(&mut self, silence: Duration) -> Result<(), ServerError> {
        loop {
            let patience = if self.unfinished_work.is_empty() { silence } else { Duration::MAX };
            let Some(message) = self.connection.receive_within(patience)? else { return Ok(()) };
            self.handle(&message)?;
        }
    }

    fn pull(&mut self, path: &Path) -> Result<Vec<Value>, ServerError> {
        let result = self.call(PULL, json!({"textDocument": {"uri": self.uri(path)}}))?;
        let items = result["items"].as_array().cloned();
        items.ok_or_else(|| {
            ServerError::Refused(format!("its answer to {PULL} lists no diagnostics"))
        })
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value, ServerError> {
        loop {
            let answer = self.exchange(method, params.clone())?;
            if TRY_AGAIN.iter().all(|code| answer["error"]["code"] != *code) {
                return result_of(method, answer);
            }
        }
    }

    fn exchange(&mut self, method: &str, params: Value) -> Result<Value, ServerError> {
        let id = self.connection.request(method, params);
        self.answer(id)
    }

    fn answer(&mut self, id: u64) -> Result<Value, ServerError> {
        loop {
            let message = self.connection.receive()?;
            if message["method"].is_null() && message["id"] == id {
                return Ok(message);
            }
            self.handle(&message)?;
        }
    }

    fn handle(&mut self, message: &Value) -> Result<(), ServerError> {
        let Some(method) = message["method"].as_str() else { return Ok(()) };
        self.awaited.take_if(|it| it.method == method && message["params"][&it.field] == it.value);
        let list = |name: &str| message["params"][name].as_array().into_iter().flatten();
        let result = match method {
            "textDocument/publishDiagnostics" => return self.take_pushed(&message["params"]),
            "$/progress" => {
                let (token, kind) =
                    (&message["params"]["token"], &message["params"]["value"]["kind"]);
                self.unfinished_work.retain(|it| it != token);
                self.unfinished_work.extend((kind != "end").then(|| token.clone()));
                Value::Null
            }
            "client/registerCapability" => {
                self.can_pull |= list("registrations").any(|it| it["method"] == PULL);
                Value::Null
            }
            "workspace/configuration" => list("items").map(|_| Value::Null).collect(),
            "workspace/workspaceFolders" => self.folders(),
            _ => Value::Null,
        };
        if let Some(id) = message.get("id") {
            self.connection.respond(id.clone(), result);
        }
        Ok(())
    }

    fn take_pushed(&mut self, params: &Value) -> Result<(), ServerError> {
        let path = self.path_of(&params["uri"]);
        let Some(document) = path.and_then(|it| self.documents.get_mut(&it)) else { return Ok(()) };
        let is_unversioned = params["version"].is_null() && !self.can_pull;
        self.has_omitted_version |= is_unversioned;
        let diagnostics = params["diagnostics"].as_array();
        let is_below_first_text = |it: &Value| {
            it["range"]["end"]["line"].as_u64().is_some_and(|it| it > document.first_line_count)
        };
        if is_unversioned
            && document.is_replaced
            && diagnostics
                .is_some_and(|all| !all.is_empty() && !all.iter().any(is_below_first_text))
        {
            let words = "it reports late, and does not say which version of a file it means";
            return Err(ServerError::Refused(words.to_owned()));
        }
        if params["version"] == document.version || is_unversioned {
            document.pushed = diagnostics.cloned();
        }
        Ok(())
    }

    /// `None` for a file outside the project.
    pub fn path_of(&self, uri: &Value) -> Option<PathBuf> {
        let path = Url::parse(uri.as_str()?).ok()?.to_file_path().ok()?;
        Some(path.strip_prefix(self.root()).ok()?.to_owned())
    }

    pub fn document(&self, path: &Path) -> Value {
        json!({"uri": self.uri(path)})
    }

    fn uri(&self, path: &Path) -> String {
        let path: PathBuf = self.root().join(path).components().collect();
        Url::from_file_path(path).map(String::from).unwrap_or_default()
    }

    fn folders(&self) -> Value {
        json!([{"uri": self.uri(Path::new("")), "name": "project"}])
    }
}

fn result_of(method: &str, mut answer: Value) -> Result<Value, ServerError> {
    match &answer["error"] {
        Value::Null => Ok(answer["result"].take()),
        error => Err(ServerError::Refused(format!("it refused {method}: {}", error["message"]))),
    }
}
