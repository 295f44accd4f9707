//! An editor that speaks the Agent Client Protocol to `rein acp`.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Project;

type Edit = Box<dyn FnOnce(&mut BTreeMap<PathBuf, String>)>;

pub struct Client<'a> {
    pub project: &'a Project,
    pub session: Value,
    /// The unsaved texts, by absolute path. A write saves the file.
    pub buffers: BTreeMap<PathBuf, String>,
    /// The option to choose at each request for permission.
    pub choices: VecDeque<&'static str>,
    /// What the user types while the next request for permission is open.
    pub meanwhile: Option<Edit>,
    /// Stands for a formatter that runs on each save.
    pub on_save: fn(String) -> String,
    /// It says that it has written a file, and has not.
    pub drops_writes: bool,
    /// Each with its method, and its `params` or its `result`.
    received: Vec<Value>,
    /// Where the last request's messages begin.
    mark: usize,
    method: String,
    process: Child,
    stdin: Option<ChildStdin>,
    stdout: Lines<BufReader<ChildStdout>>,
}

impl<'a> Client<'a> {
    /// With `has_files`, it offers to read and write them.
    pub fn start(project: &'a Project, flags: &[&str], has_files: bool) -> Self {
        let mut command = project.rein_command(&[&["acp"], flags].concat());
        let mut process =
            command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdin, stdout) =
            (process.stdin.take(), BufReader::new(process.stdout.take().unwrap()).lines());
        let (session, buffers, choices, meanwhile, received, mark, method) = Default::default();
        let mut client = Self {
            project,
            session,
            buffers,
            choices,
            meanwhile,
            on_save: |it| it,
            drops_writes: false,
            received,
            mark,
            method,
            process,
            stdin,
            stdout,
        };
        let offer = json!({"fs": {"readTextFile": has_files, "writeTextFile": has_files}});
        let answer = client
            .request("initialize", json!({"protocolVersion": 1, "clientCapabilities": offer}));
        assert_eq!(answer["result"]["protocolVersion"], 1);
        client
    }

    pub fn with_session(mut self) -> Self {
        let answer =
            self.request("session/new", json!({"cwd": self.project.root, "mcpServers": []}));
        self.session = answer["result"]["sessionId"].clone();
        self
    }

    pub fn prompt(&mut self, text: &str, choices: &[&'static str]) -> Value {
        self.prompt_with(json!([{"type": "text", "text": text}]), choices)
    }

    pub fn prompt_with(&mut self, blocks: Value, choices: &[&'static str]) -> Value {
        self.choices = choices.iter().copied().collect();
        let answer =
            self.request("session/prompt", json!({"sessionId": self.session, "prompt": blocks}));
        assert!(self.choices.is_empty(), "nothing was asked: {answer}\n{}", self.text());
        answer
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params);
        self.response()
    }

    pub fn begin(&mut self, method: &str, params: Value) {
        (self.mark, self.method) = (self.received.len(), method.to_owned());
        self.send(json!({"jsonrpc": "2.0", "id": "own", "method": method, "params": params}));
    }

    pub fn send(&mut self, line: impl ToString) {
        writeln!(self.stdin.as_mut().unwrap(), "{}", line.to_string()).unwrap();
    }

    /// Serves Rein's requests until a response comes.
    pub fn response(&mut self) -> Value {
        loop {
            let message: Value =
                serde_json::from_str(&self.stdout.next().expect("Rein has ended").unwrap())
                    .unwrap();
            let Some(method) = message["method"].as_str() else {
                self.received.extend(
                    message.get("result").map(|it| json!({"method": self.method, "result": it})),
                );
                return message;
            };
            if let Some(id) = message.get("id") {
                let mut response = self.serve(method, &message["params"]);
                (response["jsonrpc"], response["id"]) = ("2.0".into(), id.clone());
                self.send(response);
            }
            self.received.push(message);
        }
    }

    /// The parameters of each such message since the last request.
    pub fn got(&self, method: &str) -> Vec<&Value> {
        self.received[self.mark..]
            .iter()
            .filter(|it| it["method"] == method)
            .map(|it| &it["params"])
            .collect()
    }

    pub fn updates(&self, kind: &str) -> Vec<&Value> {
        let updates = self.got("session/update").into_iter().map(|it| &it["update"]);
        updates.filter(|it| it["sessionUpdate"] == kind).collect()
    }

    pub fn text(&self) -> String {
        self.updates("agent_message_chunk")
            .iter()
            .filter_map(|it| it["content"]["text"].as_str())
            .collect()
    }

    /// Rein must end with its input, and all that it has sent must fit the schema.
    pub fn finish(mut self) {
        self.stdin.take();
        assert!(self.process.wait().unwrap().success());
        super::assert_valid(self.project, &self.received);
    }

    fn serve(&mut self, method: &str, params: &Value) -> Value {
        let path = PathBuf::from(params["path"].as_str().unwrap_or_default());
        match method {
            "fs/read_text_file" => {
                match self.buffers.get(&path).cloned().or(std::fs::read_to_string(&path).ok()) {
                    Some(content) => json!({"result": {"content": content}}),
                    None => json!({"error": {"code": -32002, "message": "no such file"}}),
                }
            }
            "fs/write_text_file" if self.drops_writes => json!({"result": {}}),
            "fs/write_text_file" => {
                self.buffers.remove(&path);
                self.project
                    .write(&path, (self.on_save)(params["content"].as_str().unwrap().to_owned()));
                json!({"result": {}})
            }
            _ => {
                self.meanwhile.take().into_iter().for_each(|edit| edit(&mut self.buffers));
                let choice =
                    self.choices.pop_front().unwrap_or_else(|| panic!("unexpected: {params}"));
                json!({"result": {"outcome": {"outcome": "selected", "optionId": choice}}})
            }
        }
    }
}
