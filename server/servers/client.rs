//! The client's side of the protocol: opens files, and gets the diagnostics of exactly those texts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reqwest::Url;
use serde_json::{Value, json};

use super::connection::{Connection, ServerError};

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
}

#[derive(Default)]
struct Document {
    version: u64,
    pushed: Option<Vec<Value>>,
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
        }
    }

    pub fn root(&self) -> &Path {
        &self.connection.root
    }

    pub fn initialize(&mut self) -> Result<(), ServerError> {
        let capabilities = json!({
            "textDocument": {
                "publishDiagnostics": {"versionSupport": true},
                "diagnostic": {"dynamicRegistration": true},
            },
            "window": {"workDoneProgress": true},
            "workspace": {"configuration": true, "workspaceFolders": true},
        });
        let params = json!({
            "processId": null,
            "clientInfo": {"name": "rein"},
            "rootUri": self.folders()[0]["uri"],
            "workspaceFolders": self.folders(),
            "capabilities": capabilities,
        });
        let result = self.call("initialize", params)?;
        self.can_pull |= result["capabilities"]["diagnosticProvider"].is_object();
        self.connection.notify("initialized", json!({}));
        Ok(())
    }

    pub fn open(&mut self, path: &Path, language_id: &str, text: &str) {
        let first_line_count = text.matches(['\n', '\r']).count() as u64 + 1;
        self.documents.insert(path.into(), Document { version: 1, pushed: None, first_line_count });
        let item =
            json!({"uri": self.uri(path), "version": 1, "languageId": language_id, "text": text});
        self.connection.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    /// Replaces the text of an open file. For a server that gives no versions, the new text starts
    /// below the end of the first, so that a diagnostic's line tells which of them it is for.
    pub fn replace(&mut self, path: &Path, text: &str) {
        let (uri, must_shift) = (self.uri(path), self.has_omitted_version);
        let Some(document) = self.documents.get_mut(path) else { return };
        (document.version, document.pushed) = (document.version + 1, None);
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

    fn call(&mut self, method: &str, params: Value) -> Result<Value, ServerError> {
        loop {
            let mut answer = self.exchange(method, params.clone())?;
            match &answer["error"] {
                Value::Null => return Ok(answer["result"].take()),
                error if TRY_AGAIN.iter().any(|code| error["code"] == *code) => {}
                error => {
                    return Err(ServerError::Refused(format!(
                        "it refused {method}: {}",
                        error["message"]
                    )));
                }
            }
        }
    }

    fn exchange(&mut self, method: &str, params: Value) -> Result<Value, ServerError> {
        let id = self.connection.request(method, params);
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
            self.connection.send(json!({"id": id, "result": result}));
        }
        Ok(())
    }

    fn take_pushed(&mut self, params: &Value) -> Result<(), ServerError> {
        let path = params["uri"].as_str().and_then(|it| Url::parse(it).ok()?.to_file_path().ok());
        let path = path.as_ref().and_then(|it| it.strip_prefix(&self.connection.root).ok());
        let Some(document) = path.and_then(|it| self.documents.get_mut(it)) else { return Ok(()) };
        let is_unversioned = params["version"].is_null() && !self.can_pull;
        self.has_omitted_version |= is_unversioned;
        let diagnostics = params["diagnostics"].as_array();
        let is_below_first_text = |it: &Value| {
            it["range"]["end"]["line"].as_u64().is_some_and(|it| it > document.first_line_count)
        };
        if is_unversioned
            && document.version > 1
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

    fn uri(&self, path: &Path) -> String {
        let path: PathBuf = self.root().join(path).components().collect();
        Url::from_file_path(path).map(String::from).unwrap_or_default()
    }

    fn folders(&self) -> Value {
        json!([{"uri": self.uri(Path::new("")), "name": "project"}])
    }
}
