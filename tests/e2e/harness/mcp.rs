//! Both of MCP's handshakes, and its transport over HTTP.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::support::kept_aside;

/// Speaks one handshake alone. Before `initialize`, the old one hangs up on any other request.
const ONE_HANDSHAKE: &str = r#"
import json, sys
is_current, has_begun = sys.argv[1] == "current", False
for request in map(json.loads, sys.stdin):
    method, about = request["method"], {"capabilities": {"tools": {}}, "serverInfo": {"name": "one", "version": "1"}}
    has_begun |= method == ("server/discover" if is_current else "initialize")
    if not has_begun:
        sys.exit("wrong handshake")
    results = {
        "initialize": {"protocolVersion": "2024-11-05", **about},
        "server/discover": {"supportedVersions": ["2026-07-28"], **about},
        "tools/list": {"tools": [{"name": "which", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "I am " + sys.argv[1]}]},
    }
    if "id" in request:
        extra = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if is_current else {}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[method] | extra}), flush=True)
"#;

const OVER_HTTP: &str = r#"
import socket, uvicorn
app = server.streamable_http_app()
async def guarded(scope, receive, send):
    assert scope["type"] != "http" or (b"x-team-key", b"team-key") in scope["headers"]
    await app(scope, receive, send)
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([listener])
"#;

#[test]
fn a_server_may_know_either_handshake() {
    let table = |name: &str| {
        format!(
            "[[mcp]]\nname = '{name}'\ncommand = 'python3 ../one.py {name}'\nallow = ['*']\ntimeout = 240\n"
        )
    };
    let project = Project::new("").with_user_settings(&(table("old") + &table("current")));
    project.write("../one.py", ONE_HANDSHAKE);
    check(
        &project,
        &[
            ("old__which", json!({}), &["I am old"]),
            ("current__which", json!({}), &["I am current"]),
        ],
    );
}

#[test]
fn a_server_is_reached_over_http_with_its_headers() {
    let Some(python) = kept_aside("mcp/bin/python") else { return };
    let project = Project::new("").with_env("TEAM", "team-key");
    let mut command = project.command(python);
    command.args(["-c", &format!("{}{OVER_HTTP}", include_str!("mcp_server.py"))]);
    let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let table = |name: &str, more: &str| {
        format!(
            "[[mcp]]\nname = '{name}'\nurl = 'http://127.0.0.1:{port}/mcp'\nallow = ['*']\ntimeout = 240\n{more}\n"
        )
    };
    let project = project.with_user_settings(
        &(table("demo", "headers_env.X-Team-Key = 'TEAM'") + &table("keyless", "")),
    );
    let session = Session::start(
        &project,
        &["do", "Divide."],
        vec![calls(&[("demo__divide", json!({"a": 6, "b": 4}))]), done(3)],
    );
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_contains(&session.results(1)[0], "1.5");
    assert_contains(&session.ran.stderr, "keyless did not start");
}
