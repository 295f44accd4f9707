//! The wire: bad input, the end of the process, menus, and positions.

use serde_json::{Value, json};

use super::client::{Client, Switches, titles};
use super::{UNUSED_IMPORT, python};
use crate::support::{Project, ScriptedModel, Step, assert_contains, call, say};

#[test]
fn malformed_messages_get_an_error_and_the_server_goes_on() {
    let project = Project::new("//- a.py\n");
    let mut client = Client::start(&project);
    let cases: [(&[u8], i64); 8] = [
        (b"Content-Length: 5\r\n\r\n{nope", -32700),
        (b"Content-Length: 2\r\n\r\n\xff\xfe", -32700),
        (b"Content-Length: 0\r\n\r\n", -32700),
        (b"Content-Length: many\r\n\r\n{}", -32700),
        (b"Content-Length: 99999999999\r\n\r\n", -32700),
        (b"Hello: there\r\n\r\n{}", -32700),
        (b"Content-Length: 2\r\n\r\n[]", -32600),
        (b"Content-Length: 21\r\n\r\n{\"id\":0,\"method\":\"x\"}", -32600),
    ];
    for (bytes, code) in cases {
        client.send_bytes(bytes);
        assert_eq!(client.wait("an error", |it| it.get("error").is_some())["error"]["code"], code);
        assert_eq!(client.request("rein/runs", json!({}))["result"], json!([]));
    }
    let mut code = |method, params| client.request(method, params)["error"]["code"].clone();
    assert_eq!(code("no/such", json!({})), -32601);
    assert_eq!(code("textDocument/codeAction", json!({"range": 1})), -32602);
    assert_eq!(code("workspace/executeCommand", json!({"command": "rein.nope"})), -32602);
    assert_eq!(
        code(
            "workspace/executeCommand",
            json!({"command": "rein.do", "arguments": [{"range": 7}]})
        ),
        -32602
    );
    assert_eq!(code("rein/details", json!({"run": "../x"})), -32602);
    client.send(json!({"id": 99, "method": "workspace/executeCommand", "params": {"command": "rein.apply"}}));
    client.message("no proposal is pending");
}

#[test]
fn exit_and_a_closed_stdin_end_a_run_and_the_process() {
    for is_orderly in [true, false] {
        let model = ScriptedModel::start([Step::hang()]);
        let project = Project::new("//- a.py\n").with_model(&model);
        let mut client = Client::start(&project);
        client.execute("rein.explain", json!("Why?"));
        model.wait_for_requests(1);
        // `wait` would close stdin, which `exit` must not need.
        let stdin = if is_orderly {
            client.request("shutdown", Value::Null);
            client.notify("exit", Value::Null);
            client.server.stdin.take()
        } else {
            None
        };
        assert!(client.server.wait().unwrap().success());
        drop(stdin);
        let runs = Client::start(&project).request("rein/runs", json!({}));
        assert_eq!(runs["result"][0]["evidence"]["verdict"], "cancelled", "{runs}");
    }
}

#[test]
fn the_menu_offers_the_few_actions_that_fit() {
    let project = python("//- a.py\n");
    let switches = Switches { options: json!({"input": true}), ..Switches::default() };
    let mut client = Client::with(&project, &project.root, switches);
    client.open("a.py", &format!("{UNUSED_IMPORT}# rein: make it two\n"));
    let (diagnostic, none) = (json!([client.unused_import("a.py")]), json!([]));
    const CHECK: &str = "Check this file and fix its problems";
    const JUDGE: &str = "Check my uncommitted change";
    const REVIEW: &str = "Review the uncommitted change";
    let cases: [(&str, Value, &[&str]); 9] = [
        (
            "o",
            json!({"diagnostics": diagnostic}),
            &[
                "Fix this diagnostic",
                "Fix all in this file",
                "Fix this everywhere",
                "Explain this diagnostic",
            ],
        ),
        (
            "d",
            json!({"diagnostics": none}),
            &[CHECK, "Write tests for one", "Document one", "Explain one", "Chat"],
        ),
        ("1", json!({"diagnostics": none}), &[CHECK, JUDGE, REVIEW, "Chat"]),
        (
            "return 1",
            json!({"diagnostics": none}),
            &["Edit the selection…", "Explain the selection", "Chat"],
        ),
        (
            "return 1",
            json!({"diagnostics": none, "only": ["refactor.rewrite"]}),
            &["Edit the selection…"],
        ),
        ("o", json!({"diagnostics": diagnostic, "only": ["source"]}), &[JUDGE, REVIEW, "Chat"]),
        ("o", json!({"diagnostics": diagnostic, "only": ["source.fixAll"]}), &[]),
        ("d", json!({"diagnostics": none, "triggerKind": 2}), &[]),
        ("#", json!({"diagnostics": none, "triggerKind": 2}), &["Do this: make it two"]),
    ];
    for (needle, context, wanted) in cases {
        let actions = client.actions("a.py", client.range_of("a.py", needle), context);
        assert_eq!(titles(&actions), wanted);
        for action in actions {
            assert!(
                action["isPreferred"].is_null()
                    && action["edit"].is_null()
                    && action["command"].is_object()
            );
        }
    }
}

#[test]
fn an_untrusted_workspace_runs_nothing() {
    let project = python("//- a.py\n");
    let switches = Switches { options: json!({"trusted": false}), ..Switches::default() };
    let mut client = Client::with(&project, &project.root, switches);
    client.open("a.py", UNUSED_IMPORT);
    let context = json!({"diagnostics": [client.unused_import("a.py")]});
    assert!(client.actions("a.py", client.range("a.py", 0..0), context).is_empty());
    client.send(json!({"id": 99, "method": "workspace/executeCommand", "params": {"command": "rein.fixAll"}}));
    client.message("trust this workspace");
    assert_eq!(client.request("rein/runs", json!({}))["result"], json!([]));
}

#[test]
fn a_message_or_a_buffer_over_its_limit_is_refused_and_the_server_goes_on() {
    let model = ScriptedModel::start([say("Because.")]);
    let project = Project::new("//- a.txt\na\n//- b.txt\nb\n").with_model(&model);
    let mut client = Client::start(&project);
    client.open("a.txt", "a\n");
    // As some editors order it, with the document last.
    let head = r#"{"params": {"contentChanges": [{"text": "Content-Length: 1"#;
    let document = json!({"uri": client.uri("a.txt"), "version": 2});
    let tail =
        format!(r#""}}], "textDocument": {document}}}, "method": "textDocument/didChange"}}"#);
    client.send_body(&[head.as_bytes(), &vec![b' '; 256 << 20], tail.as_bytes()].concat());
    client.message("a.txt (a message is over the limit of 256 MiB)");
    client.wait("an error", |it| it["error"]["code"] == -32700);

    client.open("b.txt", &"b".repeat((16 << 20) + 1));
    client.message("b.txt (it is over the limit of 16 MiB)");
    let params = json!({"command": "rein.fixAll", "arguments": [{"uri": client.uri("b.txt")}]});
    client.send(json!({"id": 99, "method": "workspace/executeCommand", "params": params}));
    client.message("b.txt (it is over the limit of 16 MiB)");

    client.execute("rein.explain", json!({"instruction": "Why?", "uri": client.uri("c.txt")}));
    assert_contains(&client.page("answer.md").1, "Because.");
}

#[test]
fn a_slow_model_leaves_the_editor_free_and_can_be_cancelled() {
    let model =
        ScriptedModel::start([Step::hang(), Step::hang(), call("list_dir", json!({"path": "."}))]);
    let project = Project::new("//- a.py\n").with_model(&model);
    let mut client = Client::start(&project);
    client.open("a.py", "x = 1\n");
    client.execute("rein.explain", json!("First?"));
    let begun = client.wait("progress", |it| it["params"]["value"]["kind"] == "begin");
    client.execute("rein.explain", json!("Second?"));
    model.wait_for_requests(2);
    let step = client.wait("a step", |it| {
        it["params"]["value"]["message"].as_str().is_some_and(|it| it.starts_with("Asking"))
    });
    assert_contains(&step.to_string(), "scripted");
    client.replace("a.py", "1", "2");

    client.notify("window/workDoneProgress/cancel", json!({"token": begun["params"]["token"]}));
    client.wait("the end", |it| {
        it["params"]["value"]["kind"] == "end" && it["params"]["token"] == begun["params"]["token"]
    });
    client.message("cancelled");
    client.pick("a.py", "Cancel: Second?");
    client.message("cancelled");
    assert_eq!(model.received().len(), 2);
}
