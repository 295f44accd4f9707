//! The client's side of the protocol: opens files, and gets the diagnostics of exactly those texts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reqwest::Url;
use serde_json::{Value, json};

use super::connection::{Connection, Fault};
use crate::context::syntax::Language;

const PULL: &str = "textDocument/diagnostic";

/// `RequestCancelled`, `ContentModified` and `ServerCancelled`: the server asks to be asked again.
const TRY_AGAIN: [i64; 3] = [-32800, -32801, -32802];

pub struct Session {
    connection: Connection,
    documents: BTreeMap<PathBuf, Document>,
    can_pull: bool,
    /// It pushed diagnostics without saying which text they are for.
    pub has_omitted_version: bool,
}

#[derive(Default)]
struct Document {
    version: u64,
    pushed: Option<Vec<Value>>,
}

impl Session {
    pub fn new(connection: Connection) -> Self {
        Self { connection, documents: BTreeMap::new(), can_pull: false, has_omitted_version: false }
    }

    pub fn root(&self) -> &Path {
        &self.connection.root
    }

    pub fn initialize(&mut self) -> Result<(), Fault> {
        let capabilities = json!({
            "textDocument": {
                "publishDiagnostics": {"versionSupport": true},
                "diagnostic": {"dynamicRegistration": true},
            },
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

    /// Opens the file, or replaces its text.
    pub fn show(&mut self, path: &Path, text: &str) {
        let uri = self.uri(path);
        let document = self.documents.entry(path.to_owned()).or_default();
        *document = Document { version: document.version + 1, pushed: None };
        let mut item = json!({"uri": uri, "version": document.version});
        if document.version == 1 {
            (item["languageId"], item["text"]) = (language_id(path).into(), text.into());
            self.connection.notify("textDocument/didOpen", json!({"textDocument": item}));
        } else {
            let params = json!({"textDocument": item, "contentChanges": [{"text": text}]});
            self.connection.notify("textDocument/didChange", params);
        }
    }

    /// The diagnostics of each of `paths`, in their order.
    pub fn diagnostics(&mut self, paths: &[PathBuf]) -> Result<Vec<Vec<Value>>, Fault> {
        let has_all =
            |session: &Self| paths.iter().all(|it| session.documents[it].pushed.is_some());
        while !self.can_pull && !has_all(self) {
            let message = self.connection.receive()?;
            self.handle(&message);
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

    fn pull(&mut self, path: &Path) -> Result<Vec<Value>, Fault> {
        let result = self.call(PULL, json!({"textDocument": {"uri": self.uri(path)}}))?;
        let items = result["items"].as_array().cloned();
        items.ok_or_else(|| Fault::Refused(format!("its answer to {PULL} lists no diagnostics")))
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value, Fault> {
        loop {
            let mut answer = self.exchange(method, params.clone())?;
            match &answer["error"] {
                Value::Null => return Ok(answer["result"].take()),
                error if TRY_AGAIN.iter().any(|code| error["code"] == *code) => {}
                error => {
                    return Err(Fault::Refused(format!(
                        "it refused {method}: {}",
                        error["message"]
                    )));
                }
            }
        }
    }

    fn exchange(&mut self, method: &str, params: Value) -> Result<Value, Fault> {
        let id = self.connection.request(method, params);
        loop {
            let message = self.connection.receive()?;
            if message["method"].is_null() && message["id"] == id {
                return Ok(message);
            }
            self.handle(&message);
        }
    }

    fn handle(&mut self, message: &Value) {
        let Some(method) = message["method"].as_str() else { return };
        let list = |name: &str| message["params"][name].as_array().into_iter().flatten();
        let result = match method {
            "textDocument/publishDiagnostics" => return self.take_pushed(&message["params"]),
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
    }

    fn take_pushed(&mut self, params: &Value) {
        let path = params["uri"].as_str().and_then(|it| Url::parse(it).ok()?.to_file_path().ok());
        let path = path.as_ref().and_then(|it| it.strip_prefix(&self.connection.root).ok());
        let Some(document) = path.and_then(|it| self.documents.get_mut(it)) else { return };
        self.has_omitted_version |= params["version"].is_null();
        if params["version"] == document.version {
            document.pushed = params["diagnostics"].as_array().cloned();
        }
    }

    fn uri(&self, path: &Path) -> String {
        let path: PathBuf = self.root().join(path).components().collect();
        Url::from_file_path(path).map(String::from).unwrap_or_default()
    }

    fn folders(&self) -> Value {
        json!([{"uri": self.uri(Path::new("")), "name": "project"}])
    }
}

/// The protocol's name for the file's language, which for most is the extension.
fn language_id(path: &Path) -> &str {
    match path.extension().and_then(|it| it.to_str()).unwrap_or_default() {
        "tsx" => "typescriptreact",
        "jsx" => "javascriptreact",
        "sh" | "bash" => "shellscript",
        "rb" => "ruby",
        "cs" => "csharp",
        "hs" => "haskell",
        "kt" => "kotlin",
        "md" => "markdown",
        "yml" => "yaml",
        extension => Language::of(path).map_or(extension, |it| it.name),
    }
}
