//! Reads the editor's messages, and hands them to the service one at a time.
//!
//! The library's own loop ends at the first malformed message, and lets handlers overlap.

use std::io::{self, BufRead, Read};
use std::process::ExitCode;

use futures_util::FutureExt;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{LanguageServer, LspService};
use tower_service::Service;

use super::editor::Editor;

const MAX_MESSAGE_BYTES: u64 = 256 << 20;
const MAX_HEADER_BYTES: u64 = 64 << 10;

pub fn serve(
    editor: &Editor,
    mut service: LspService<impl LanguageServer>,
    mut input: impl BufRead,
) -> ExitCode {
    let mut exit_code = ExitCode::FAILURE;
    while let Ok(message) = read_message(&mut input) {
        match message.map_or_else(|error| Message::Malformed(Id::Null, error), classify) {
            Message::Response(response) => editor.receive(response),
            Message::Request(request) if request.method() == "exit" => return exit_code,
            Message::Request(request) => {
                if request.method() == "shutdown" {
                    exit_code = ExitCode::SUCCESS;
                }
                handle(editor, &mut service, request);
            }
            Message::Malformed(id, error) => editor.respond(Response::from_error(id, error)),
        }
    }
    ExitCode::SUCCESS
}

fn handle(editor: &Editor, service: &mut LspService<impl LanguageServer>, request: Request) {
    let id = request.id().cloned();
    // No handler awaits anything, so one poll finishes it.
    let error = match super::contain(|| Ok(service.call(request).now_or_never())) {
        Ok(Some(Ok(Some(response)))) => return editor.respond(response),
        Ok(_) => Error::method_not_found(),
        Err(error) => {
            editor.error(&error);
            Error { message: error.to_string().into(), ..Error::internal_error() }
        }
    };
    if let Some(id) = id {
        editor.respond(Response::from_error(id, error));
    }
}

enum Message {
    Request(Request),
    Response(Response),
    Malformed(Id, Error),
}

fn classify(mut value: Value) -> Message {
    escape_uris(&mut value);
    let id = value.get("id").and_then(|id| serde_json::from_value(id.clone()).ok());
    let message = match value.get("method") {
        Some(_) => serde_json::from_value(value).map(Message::Request),
        None => serde_json::from_value(value).map(Message::Response),
    };
    message.unwrap_or_else(|error| {
        let message = format!("not a JSON-RPC 2.0 message: {error}").into();
        Message::Malformed(id.unwrap_or_default(), Error { message, ..Error::invalid_request() })
    })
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

/// The outer error is the end of the input.
fn read_message(input: &mut impl BufRead) -> io::Result<Result<Value, Error>> {
    let refuse = |text: String| Ok(Err(Error { message: text.into(), ..Error::parse_error() }));
    let mut headers = String::new();
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if line.trim_ascii().is_empty() && !headers.is_empty() {
            break;
        }
        // The body of a broken message runs into the next header, so that can start anywhere.
        if !headers.contains("content-length:") {
            headers = String::from_utf8_lossy(line.trim_ascii()).to_lowercase();
        }
    }
    let length = headers.rsplit_once("content-length:").and_then(|it| it.1.trim().parse().ok());
    let Some(length): Option<u64> = length else {
        return refuse("a message needs a Content-Length header with a number".into());
    };
    if length > MAX_MESSAGE_BYTES {
        return refuse(format!("a message can be {} MiB long", MAX_MESSAGE_BYTES >> 20));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body)?;
    serde_json::from_slice(&body)
        .map_or_else(|it| refuse(format!("not JSON: {it}")), |it| Ok(Ok(it)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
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
        .map(|it| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len()))
        .concat();
        let (reader, writer) = io::pipe().unwrap();
        let editor = Editor::new(writer);
        serve(&editor, LspService::new(|_| Faulty).0, input.as_bytes());
        let mut reader = io::BufReader::new(reader);
        let [_, message, failed, next] =
            [(); 4].map(|()| read_message(&mut reader).unwrap().unwrap());
        assert!(message["params"]["message"].as_str().unwrap().contains("a bug"));
        assert_eq!((&failed["id"], &failed["error"]["code"]), (&json!(2), &json!(-32603)));
        assert_eq!(next, json!({"jsonrpc": "2.0", "result": null, "id": 3}));
    }
}
