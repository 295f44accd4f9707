//! Reads the editor's messages, and hands them to the service one at a time.
//!
//! The library's own loop ends at the first malformed message, and lets handlers overlap.

use std::io::BufRead;
use std::process::ExitCode;
use std::sync::LazyLock;

use futures_util::FutureExt;
use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::ls_types::{DidChangeTextDocumentParams, Uri};
use tower_lsp_server::{LanguageServer, LspService};
use tower_service::Service;

use super::connection::Connection;
use crate::run::catch_panic;
use crate::text::{Frame, MAX_FRAME_MIB};

/// `on_loss` hears of each document whose text was in a message that could not be read, and why.
pub fn serve(
    connection: &Connection,
    mut service: LspService<impl LanguageServer>,
    mut input: impl BufRead,
    on_loss: impl Fn(&Uri, &str),
) -> ExitCode {
    let mut exit_code = ExitCode::FAILURE;
    while let Ok(frame) = Frame::read(&mut input) {
        match classify(&frame) {
            Message::Response(response) => connection.receive(response),
            Message::Request(request) if request.method() == "exit" => return exit_code,
            Message::Request(request) => {
                if request.method() == "shutdown" {
                    exit_code = ExitCode::SUCCESS;
                }
                handle(connection, &mut service, request);
            }
            Message::Malformed(id, error) => {
                edited_document(&frame).inspect(|uri| on_loss(uri, &error.message));
                connection.respond(Response::from_error(id, error));
            }
        }
    }
    ExitCode::SUCCESS
}

fn handle(
    connection: &Connection,
    service: &mut LspService<impl LanguageServer>,
    request: Request,
) {
    let id = request.id().cloned();
    // No handler awaits anything, so one poll finishes it.
    let error = match catch_panic(|| Ok(service.call(request).now_or_never())) {
        Ok(Some(Ok(Some(response)))) => return connection.respond(response),
        Ok(_) => Error::method_not_found(),
        Err(error) => {
            connection.error(&error);
            Error { message: error.to_string().into(), ..Error::internal_error() }
        }
    };
    if let Some(id) = id {
        connection.respond(Response::from_error(id, error));
    }
}

enum Message {
    Request(Request),
    Response(Response),
    Malformed(Id, Error),
}

fn classify(frame: &Frame) -> Message {
    let refuse =
        |id, text: String, kind| Message::Malformed(id, Error { message: text.into(), ..kind });
    let parsed = match frame {
        Frame::Body(body) => serde_json::from_slice(body).map_err(|it| format!("not JSON: {it}")),
        Frame::TooLarge { .. } => {
            Err(format!("a message is over the limit of {MAX_FRAME_MIB} MiB"))
        }
        Frame::NoLength => Err("a message needs a Content-Length header with a number".to_owned()),
    };
    let mut value: Value = match parsed {
        Ok(value) => value,
        Err(text) => return refuse(Id::Null, text, Error::parse_error()),
    };
    escape_uris(&mut value);
    let id = Id::deserialize(&value["id"]).unwrap_or_default();
    // The library would drop it without a word, and every later change would land in the wrong text.
    if value["method"] == "textDocument/didChange"
        && let Err(error) = DidChangeTextDocumentParams::deserialize(&value["params"])
    {
        return refuse(id, format!("not a valid change: {error}"), Error::invalid_request());
    }
    let message = match value.get("method") {
        Some(_) => serde_json::from_value(value).map(Message::Request),
        None => serde_json::from_value(value).map(Message::Response),
    };
    message.unwrap_or_else(|error| {
        refuse(id, format!("not a JSON-RPC 2.0 message: {error}"), Error::invalid_request())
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

/// Helix leaves these letters of a path as they are, and the library refuses such a URI.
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

    use tower_lsp_server::jsonrpc::Result;
    use tower_lsp_server::ls_types::{Hover, HoverParams, InitializeParams, InitializeResult};

    use super::*;

    struct Faulty;

    impl LanguageServer for Faulty {
        async fn initialize(&self, _: InitializeParams) -> Result<InitializeResult> {
            Ok(InitializeResult::default())
        }

        async fn hover(&self, _: HoverParams) -> Result<Option<Hover>> {
            panic!("a bug")
        }

        async fn shutdown(&self) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_panic_fails_its_request_alone() {
        let place = json!({"textDocument": {"uri": "file:///[id].rs"}, "position": {"line": 0, "character": 0}});
        let input = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "textDocument/hover", "params": place}),
            json!({"jsonrpc": "2.0", "id": 3, "method": "shutdown"}),
        ]
        .map(|it| Frame::around(&it))
        .concat();
        let (reader, writer) = io::pipe().unwrap();
        let connection = Connection::new(writer);
        serve(&connection, LspService::new(|_| Faulty).0, input.as_bytes(), |_, _| {});
        let mut reader = io::BufReader::new(reader);
        let [_, message, failed, next] = [(); 4].map(|()| match Frame::read(&mut reader) {
            Ok(Frame::Body(body)) => serde_json::from_slice::<Value>(&body).unwrap(),
            other => panic!("{other:?}"),
        });
        assert!(message["params"]["message"].as_str().unwrap().contains("a bug"));
        assert_eq!((&failed["id"], &failed["error"]["code"]), (&json!(2), &json!(-32603)));
        assert_eq!(next, json!({"jsonrpc": "2.0", "result": null, "id": 3}));
    }
}
