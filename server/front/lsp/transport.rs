//! Reads the editor's messages, keeps the protocol's life cycle, and hands each message to its
//! handler, one at a time.

use std::io::BufRead;
use std::process::ExitCode;
use std::sync::LazyLock;

use ls_types::Uri;
use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::Connection;
use crate::run::catch_panic;
use crate::text::json_rpc::{Incoming, RpcError};
use crate::text::{Frame, MAX_FRAME_MIB};

const NOT_INITIALIZED: i64 = -32002;

pub trait Server {
    fn request(&self, method: &str, params: Value) -> Result<Value, RpcError>;

    fn notification(&self, method: &str, params: Value) -> Result<(), RpcError>;

    /// The text of this document was in a message that could not be read.
    fn lose(&self, uri: &Uri, cause: &str);
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    New,
    Running,
    ShutDown,
}

pub fn serve(connection: &Connection, server: &dyn Server, mut input: impl BufRead) -> ExitCode {
    let mut phase = Phase::New;
    while let Ok(frame) = Frame::read(&mut input) {
        let refuse = |id, error: RpcError| {
            edited_document(&frame).inspect(|uri| server.lose(uri, &error.message));
            connection.respond(id, Err(error));
        };
        match parse(&frame) {
            Ok(Incoming::Request { method, .. } | Incoming::Notification { method, .. })
                if method == "exit" =>
            {
                return ExitCode::from(u8::from(phase != Phase::ShutDown));
            }
            Ok(Incoming::Request { id, method, params }) => {
                let result = next_phase(phase, &method).and_then(|next| {
                    let result = contain(connection, || server.request(&method, params))?;
                    phase = next;
                    Ok(result)
                });
                connection.respond(id, result);
            }
            Ok(Incoming::Notification { method, params }) if phase == Phase::Running => {
                let result = contain(connection, || server.notification(&method, params));
                // Every later change would land in the wrong text.
                if let (Err(error), "textDocument/didChange") = (result, method.as_str()) {
                    let message = format!("not a valid change: {error}");
                    refuse(Value::Null, RpcError::new(RpcError::INVALID_REQUEST, message));
                }
            }
            Ok(Incoming::Response { id, result }) => connection.receive(&id, result),
            Ok(Incoming::Notification { .. }) => {}
            Err((id, error)) => refuse(id, *error),
        }
    }
    ExitCode::SUCCESS
}

/// The phase after a request that succeeds, or the reason why it may not be made now.
fn next_phase(phase: Phase, method: &str) -> Result<Phase, RpcError> {
    let refuse = |why| Err(RpcError::new(RpcError::INVALID_REQUEST, why));
    match (phase, method) {
        (Phase::New, "initialize") => Ok(Phase::Running),
        (Phase::New, _) => Err(RpcError::new(NOT_INITIALIZED, "send `initialize` first")),
        (Phase::Running, "initialize") => refuse("the server is already initialized"),
        (Phase::Running, "shutdown") => Ok(Phase::ShutDown),
        (Phase::Running, _) => Ok(Phase::Running),
        (Phase::ShutDown, _) => refuse("the server has been shut down"),
    }
}

/// A panic fails its message alone, and the user is told.
fn contain<T>(
    connection: &Connection,
    handle: impl FnOnce() -> Result<T, RpcError>,
) -> Result<T, RpcError> {
    catch_panic(|| Ok(handle())).unwrap_or_else(|error| {
        connection.error(&error);
        Err(RpcError::new(RpcError::INTERNAL, error.to_string()))
    })
}

/// An error comes with the id to answer it under.
fn parse(frame: &Frame) -> Result<Incoming, (Value, Box<RpcError>)> {
    let parsed = match frame {
        Frame::Body(body) => serde_json::from_slice(body).map_err(|it| format!("not JSON: {it}")),
        Frame::TooLarge { .. } => {
            Err(format!("a message is over the limit of {MAX_FRAME_MIB} MiB"))
        }
        Frame::NoLength => Err("a message needs a Content-Length header with a number".to_owned()),
    };
    let mut message: Value =
        parsed.map_err(|why| (Value::Null, RpcError::new(RpcError::NOT_JSON, why).into()))?;
    escape_uris(&mut message);
    let id = Some(&message["id"]).filter(|it| it.is_number() || it.is_string()).cloned();
    let has_version = message["jsonrpc"] == "2.0";
    Incoming::parse(message).filter(|_| has_version).ok_or_else(|| {
        let error = RpcError::new(RpcError::INVALID_REQUEST, "not a JSON-RPC 2.0 message");
        (id.unwrap_or_default(), error.into())
    })
}

/// The document that a message which is no good JSON was to open or change.
fn edited_document(frame: &Frame) -> Option<Uri> {
    // Inside a document's text the quotes are escaped, so neither matches there.
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r#""textDocument\\?/did(Open|Change)""#, r#""uri"\s*:\s*("[^"]*")"#]
            .map(|it| Regex::new(it).expect("the pattern is valid"))
    });
    let (Frame::Body(bytes) | Frame::TooLarge { ends: bytes }) = frame else { return None };
    let [method, uri] = &*PATTERNS;
    let quoted = uri.captures(bytes).filter(|_| method.is_match(bytes))?;
    let mut document = json!({"uri": serde_json::from_slice::<Value>(&quoted[1]).ok()?});
    escape_uris(&mut document);
    Uri::deserialize(&document["uri"]).ok()
}

/// Helix leaves these letters of a path as they are, and `ls_types` refuses such a URI.
fn escape_uris(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(escape_uris),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field {
                    Value::String(uri) if matches!(key.as_str(), "uri" | "rootUri") => {
                        for letter in ['[', ']', '^', '|'] {
                            *uri = uri.replace(letter, &format!("%{:02X}", letter as u8));
                        }
                    }
                    _ => escape_uris(field),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    struct Faulty;

    impl Server for Faulty {
        fn request(&self, method: &str, _: Value) -> Result<Value, RpcError> {
            assert_ne!(method, "textDocument/hover", "a bug");
            Ok(Value::Null)
        }

        fn notification(&self, _: &str, _: Value) -> Result<(), RpcError> {
            Ok(())
        }

        fn lose(&self, _: &Uri, _: &str) {}
    }

    /// The first `N` messages that the server sends for these requests.
    fn exchange<const N: usize>(methods: &[&str]) -> [Value; N] {
        let request = |(id, method)| json!({"jsonrpc": "2.0", "id": id, "method": method});
        let input: String = (1..).zip(methods).map(|it| Frame::around(&request(it))).collect();
        let (reader, writer) = io::pipe().unwrap();
        serve(&Connection::new(writer), &Faulty, input.as_bytes());
        let mut reader = io::BufReader::new(reader);
        [(); N].map(|()| match Frame::read(&mut reader) {
            Ok(Frame::Body(body)) => serde_json::from_slice::<Value>(&body).unwrap(),
            other => panic!("{other:?}"),
        })
    }

    #[test]
    fn a_panic_fails_its_request_alone() {
        let [_, message, failed, next] =
            exchange(&["initialize", "textDocument/hover", "shutdown"]);
        assert!(message["params"]["message"].as_str().unwrap().contains("a bug"));
        assert_eq!((&failed["id"], &failed["error"]["code"]), (&json!(2), &json!(-32603)));
        assert_eq!(next, json!({"jsonrpc": "2.0", "result": null, "id": 3}));
    }

    #[test]
    fn requests_are_served_only_between_initialize_and_shutdown() {
        let methods = ["shutdown", "initialize", "initialize", "any", "shutdown", "any"];
        let codes = exchange(&methods).map(|it| it["error"]["code"].as_i64());
        assert_eq!(codes, [Some(-32002), None, Some(-32600), None, None, Some(-32600)]);
    }
}
