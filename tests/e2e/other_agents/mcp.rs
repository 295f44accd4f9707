//! `rein mcp`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::check::checked_by;
use crate::support::{Project, assert_contains, assert_lacks, installed};

struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Client {
    fn start(project: &Project) -> Self {
        let mut command = project.rein_command(&["mcp"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, lines };
        let about = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
        assert_eq!(client.request("initialize", params)["result"]["serverInfo"]["name"], "rein");
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn wait(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        self.lines
            .by_ref()
            .map(|it| serde_json::from_str(&it.unwrap()).unwrap())
            .find(fits)
            .unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let id = fastrand::u32(..);
        self.send(json!({"id": id, "method": method, "params": params}));
        self.wait(|it| it["id"] == id)
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = self.server.wait();
    }
}

fn said(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn the_three_tools_answer_and_write_nothing() {
    if !installed(&["ruff"]) {
        return;
    }
    let files = "//- ruff.toml\n//- a.py\ndef separator():\n    return '/'\n";
    let project = Project::new(files).committed();
    project.write(".env", "TOKEN=swordfish-1234\n");
    project.replace("a.py", "'/'", "os.sep");
    let (disk, mut client) = (project.snapshot(), Client::start(&project));
    let listed = client.request("tools/list", json!({}));
    let names = listed["result"]["tools"].as_array().unwrap().iter().map(|it| &it["name"]);
    assert_eq!(Vec::from_iter(names), ["verify_change", "quick_fix", "find_context"]);

    let judged = client.call("verify_change", json!({}));
    assert_eq!(judged["structuredContent"]["verdict"], "failed");
    assert_contains(said(&judged), "a.py:2");
    let fixed = client.call("quick_fix", json!({}));
    assert_eq!(fixed["structuredContent"]["verdict"], "verified");
    assert_contains(said(&fixed), "+import os");
    assert_contains(said(&client.call("find_context", json!({"query": "separator"}))), "os.sep");
    assert_eq!(project.snapshot(), disk);

    for (name, arguments, cause) in [
        ("find_context", json!({}), "`query` or a `path`"),
        ("find_context", json!({"path": ".."}), "outside the project"),
        ("find_context", json!({"path": ".env"}), ".env"),
        ("quick_fix", json!({"line": -1}), "bad arguments"),
        ("quick_fix", json!({"path": "a.py", "line": 9}), "lines 1 to 2"),
        ("verify_change", json!({"base": "absent"}), "no commit or branch"),
    ] {
        let result = client.call(name, arguments);
        assert_eq!(result["isError"], true, "{result}");
        assert_contains(said(&result), cause);
        assert_lacks(said(&result), "swordfish");
    }
    let unknown = client.request("tools/call", json!({"name": "apply"}));
    assert_contains(&unknown["error"].to_string(), "there is no tool apply");
}

#[test]
fn a_long_call_reports_progress_and_a_cancel_ends_its_check() {
    let project = checked_by(
        "if grep -q endless word; then tail -f word; fi; grep -q good word",
        "//- word\ngood\n",
    )
    .committed();
    project.write("word", "endless\n");
    let mut client = Client::start(&project);
    let params = json!({"name": "verify_change", "_meta": {"progressToken": "p"}});
    client.send(json!({"id": "slow", "method": "tools/call", "params": params}));
    let progress = client.wait(|it| it["params"]["message"].to_string().contains("tail -f"));
    assert_eq!(progress["params"]["progressToken"], "p");
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": "slow"}}));
    project.write("word", "very good\n");
    assert_eq!(client.call("verify_change", json!({}))["structuredContent"]["verdict"], "verified");
}
