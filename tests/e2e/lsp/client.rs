//! A scripted editor, with switches for what it can do.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ls_types::Uri;
use serde_json::{Value, json};

use super::texts;
use crate::support::Project;

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(150);

#[derive(Clone)]
pub struct Switches {
    pub encoding: &'static str,
    pub message_requests: bool,
    pub document_changes: bool,
    pub options: Value,
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            encoding: "utf-16",
            message_requests: true,
            document_changes: true,
            options: json!({"events": true}),
        }
    }
}

pub struct Client {
    pub server: Child,
    /// The project, as this editor spells it.
    pub root: PathBuf,
    switches: Switches,
    incoming: Receiver<Value>,
    /// What has come, and that no wait has taken yet.
    pub unread: Vec<Value>,
    /// Each buffer's version and text.
    buffers: BTreeMap<PathBuf, (i64, String)>,
    requests: i64,
}

impl Client {
    pub fn start(project: &Project) -> Self {
        Self::with(project, &project.root, Switches::default())
    }

    pub fn with(project: &Project, root: &Path, switches: Switches) -> Self {
        let mut server = project
            .rein_command(&["lsp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || -> Option<()> {
            loop {
                let mut head = String::new();
                while output.read_line(&mut head).ok()? > 2 {}
                let mut body = vec![0; head.trim().strip_prefix("Content-Length: ")?.parse().ok()?];
                output.read_exact(&mut body).ok()?;
                sender.send(serde_json::from_slice(&body).unwrap()).ok()?;
            }
        });
        let mut capabilities = json!({
            "general": {"positionEncodings": [switches.encoding]},
            "workspace": {"applyEdit": true},
            "window": {"workDoneProgress": true},
        });
        if switches.document_changes {
            capabilities["workspace"]["workspaceEdit"] =
                json!({"resourceOperations": ["create", "rename", "delete"]});
        }
        if switches.message_requests {
            capabilities["window"]["showMessage"] = json!({});
        }
        let params = json!({
            "capabilities": capabilities,
            "initializationOptions": switches.options,
            "workspaceFolders": [{"uri": Uri::from_file_path(root), "name": "project"}],
        });
        let (unread, buffers) = (Vec::new(), BTreeMap::new());
        let mut client = Self {
            server,
            root: root.to_owned(),
            switches,
            incoming,
            unread,
            buffers,
            requests: 0,
        };
        let result = client.request("initialize", params);
        assert_eq!(
            result["result"]["capabilities"]["positionEncoding"], client.switches.encoding,
            "{result}"
        );
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_ref().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        self.send_body(message.to_string().as_bytes());
    }

    pub fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes());
        self.send_bytes(body);
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({"id": id, "method": method, "params": params}));
        // A command goes on in the background, so its error can come before the response.
        self.take(method, |it| it["id"] == id && it.get("method").is_none(), false)
    }

    pub fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({"id": request["id"], "result": result}));
    }

    /// Takes the first message that fits, and fails on an error that comes in its place.
    #[track_caller]
    pub fn wait(&mut self, what: &str, fits: impl Fn(&Value) -> bool) -> Value {
        self.take(what, fits, true)
    }

    #[track_caller]
    fn take(&mut self, what: &str, fits: impl Fn(&Value) -> bool, fails_on_error: bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&fits) {
                return self.unread.remove(index);
            }
            let is_error =
                |it: &&Value| it["method"] == "window/showMessage" && it["params"]["type"] == 1;
            if let Some(error) = self.unread.iter().find(is_error).filter(|_| fails_on_error) {
                panic!("{error} came in place of {what}:\n{}", self.transcript());
            }
            let Ok(message) = self.incoming.recv_timeout(PATIENCE) else {
                panic!("{what} never came; unread:\n{}", self.transcript());
            };
            match message["method"].as_str() {
                Some("window/workDoneProgress/create") => self.reply(&message, Value::Null),
                Some("window/showDocument") => self.reply(&message, json!({"success": true})),
                _ => {}
            }
            self.unread.push(message);
        }
    }

    fn transcript(&self) -> String {
        let told = self.unread.iter().filter(|it| {
            !["$/progress", "rein/run"].contains(&it["method"].as_str().unwrap_or_default())
        });
        told.map(|it| format!("{it}\n")).collect()
    }

    #[track_caller]
    pub fn wait_for(&mut self, method: &str) -> Value {
        self.wait(method, |it| it["method"] == method)
    }

    #[track_caller]
    pub fn message(&mut self, wanted: &str) -> String {
        let text = |it: &Value| it["params"]["message"].as_str().unwrap_or_default().to_owned();
        text(
            &self.wait(wanted, |it| {
                it["method"] == "window/showMessage" && text(it).contains(wanted)
            }),
        )
    }

    /// Waits for a page whose name ends so, and opens it. Gives its path and its text.
    #[track_caller]
    pub fn page(&mut self, ending: &str) -> (String, String) {
        let is_page =
            |it: &Value| it["params"]["uri"].as_str().is_some_and(|uri| uri.contains("/pages/"));
        let request = self.wait(ending, |it| it["method"] == "window/showDocument" && is_page(it));
        let path = path_of(&request["params"]["uri"]).display().to_string();
        // The diff opens while the tests run, and again with its verdict.
        if path.ends_with("checking.diff") && !path.ends_with(ending) {
            return self.page(ending);
        }
        let text = fs::read_to_string(&path).unwrap();
        assert!(path.ends_with(&format!("-{ending}")), "{path}:\n{text}");
        self.open(&path, &text);
        (path, text)
    }

    pub fn uri(&self, path: &str) -> Value {
        json!(Uri::from_file_path(self.root.join(path)))
    }

    pub fn text(&self, path: &str) -> &str {
        &self.buffers[&self.root.join(path)].1
    }

    pub fn open(&mut self, path: &str, text: &str) {
        self.buffers.insert(self.root.join(path), (1, text.to_owned()));
        let document = json!({"uri": self.uri(path), "languageId": "", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn range(&self, path: &str, bytes: Range<usize>) -> Value {
        let position = |at| texts::position(self.text(path), at, self.switches.encoding);
        json!({"start": position(bytes.start), "end": position(bytes.end)})
    }

    pub fn range_of(&self, path: &str, needle: &str) -> Value {
        let start = self.text(path).find(needle).unwrap();
        self.range(path, start..start + needle.len())
    }

    pub fn change(&mut self, path: &str, bytes: Range<usize>, new_text: &str) {
        let change = json!({"range": self.range(path, bytes.clone()), "text": new_text});
        let mut text = self.text(path).to_owned();
        text.replace_range(bytes, new_text);
        self.change_to(path, &text, vec![change]);
    }

    /// Sends `changes`, which give `text`.
    pub fn change_to(&mut self, path: &str, text: &str, changes: Vec<Value>) {
        let buffer = self.buffers.get_mut(&self.root.join(path)).unwrap();
        *buffer = (buffer.0 + 1, text.to_owned());
        let version = buffer.0;
        let document = json!({"uri": self.uri(path), "version": version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    pub fn close(&mut self, path: &str) {
        self.buffers.remove(&self.root.join(path));
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(path)}}));
    }

    /// A file keeps its byte-order mark.
    pub fn save_all(&self) {
        for (path, (_, text)) in &self.buffers {
            let is_marked = fs::read_to_string(path).is_ok_and(|it| it.starts_with('\u{feff}'));
            fs::write(path, format!("{}{text}", if is_marked { "\u{feff}" } else { "" })).unwrap();
        }
    }

    pub fn replace(&mut self, path: &str, old_text: &str, new_text: &str) {
        let start = self.text(path).find(old_text).unwrap();
        self.change(path, start..start + old_text.len(), new_text);
    }

    /// What `ruff server` says of the import in `UNUSED_IMPORT`.
    pub fn unused_import(&self, path: &str) -> Value {
        let message = "`os` imported but unused";
        json!({"range": self.range_of(path, "os"), "severity": 2, "source": "Ruff", "code": "F401", "message": message})
    }

    pub fn actions(&mut self, path: &str, range: Value, context: Value) -> Vec<Value> {
        let params =
            json!({"textDocument": {"uri": self.uri(path)}, "range": range, "context": context});
        let response = self.request("textDocument/codeAction", params);
        response["result"].as_array().unwrap_or_else(|| panic!("{response}")).clone()
    }

    /// Picks an action at the top of a file.
    #[track_caller]
    pub fn pick(&mut self, path: &str, title: &str) {
        self.pick_at(path, self.range(path, 0..0), json!([]), title);
    }

    #[track_caller]
    pub fn pick_at(&mut self, path: &str, range: Value, diagnostics: Value, title: &str) {
        let actions = self.actions(path, range, json!({"diagnostics": diagnostics}));
        let action = actions.iter().find(|it| it["title"].as_str().unwrap().contains(title));
        let command =
            &action.unwrap_or_else(|| panic!("no {title:?} in {:?}", titles(&actions)))["command"];
        self.execute(command["command"].as_str().unwrap(), command["arguments"][0].clone());
    }

    pub fn fix_import(&mut self, path: &str) {
        let diagnostic = self.unused_import(path);
        self.pick_at(path, diagnostic["range"].clone(), json!([diagnostic]), "Fix this diagnostic");
    }

    pub fn execute(&mut self, command: &str, argument: Value) {
        let response = self.request(
            "workspace/executeCommand",
            json!({"command": command, "arguments": [argument]}),
        );
        assert!(response.get("error").is_none(), "{response}");
    }

    /// The newest run, as `rein/runs` lists it.
    pub fn newest_run(&mut self) -> Value {
        self.request("rein/runs", json!({}))["result"][0].clone()
    }

    /// Waits until a run is reported with this `proposalState`, and with no turn at work.
    #[track_caller]
    pub fn reach(&mut self, state: &str) -> Value {
        let fits = |it: &Value| {
            it["method"] == "rein/run"
                && it["params"]["proposalState"] == state
                && it["params"]["working"] == false
        };
        self.wait(state, fits)["params"].take()
    }

    /// Waits for the verdict of a proposal, which is first shown while its tests may still run.
    #[track_caller]
    pub fn proposal(&mut self) -> Value {
        let mut shown = self.wait_for("rein/show")["params"].take();
        for (name, value) in self.reach("pending").as_object().unwrap() {
            shown[name] = value.clone();
        }
        shown
    }

    /// Waits for an edit, applies it, and gives it.
    #[track_caller]
    pub fn accept_edit(&mut self) -> Value {
        let request = self.wait_for("workspace/applyEdit");
        let edit = request["params"]["edit"].clone();
        for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
            self.apply(&json!({"textDocument": {"uri": uri}, "edits": edits}));
        }
        edit["documentChanges"].as_array().into_iter().flatten().for_each(|it| self.apply(it));
        self.reply(&request, json!({"applied": true}));
        edit
    }

    /// Applies one of `documentChanges`.
    pub fn apply(&mut self, change: &Value) {
        match change["kind"].as_str() {
            Some("create") => fs::write(path_of(&change["uri"]), "").unwrap(),
            Some("delete") => {
                fs::remove_file(path_of(&change["uri"])).unwrap();
                self.close(path_of(&change["uri"]).to_str().unwrap());
            }
            Some(_) => {
                let [old, new] = ["oldUri", "newUri"].map(|it| path_of(&change[it]));
                fs::rename(&old, &new).unwrap();
                if let Some((_, text)) = self.buffers.get(&old).cloned() {
                    self.close(old.to_str().unwrap());
                    self.open(new.to_str().unwrap(), &text);
                }
            }
            None => {
                let path = path_of(&change["textDocument"]["uri"]);
                if let Some(version) = change["textDocument"].get("version") {
                    assert_eq!(version.as_i64(), self.buffers.get(&path).map(|it| it.0));
                }
                let name = path.to_str().unwrap();
                if !self.buffers.contains_key(&path) {
                    self.open(
                        name,
                        fs::read_to_string(&path).unwrap().trim_start_matches('\u{feff}'),
                    );
                }
                let text = texts::apply(self.text(name), &change["edits"], self.switches.encoding);
                self.change(name, 0..self.text(name).len(), &text);
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = self.server.wait();
    }
}

pub fn titles(actions: &[Value]) -> Vec<&str> {
    actions.iter().map(|it| it["title"].as_str().unwrap().trim_start_matches("Rein: ")).collect()
}

fn path_of(uri: &Value) -> PathBuf {
    uri.as_str().unwrap().parse::<Uri>().unwrap().to_file_path().unwrap().into_owned()
}
