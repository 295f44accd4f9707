//! The wire format of the Agent Client Protocol, version 1: JSON-RPC, with one message on each line.
//!
//! Rein speaks both sides: `agent/external` is a client, and `front/acp` is an agent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tokio::sync::mpsc::Receiver;

use crate::text;
use crate::text::json_rpc::{self, Incoming, RpcError};

pub const VERSION: u64 = 1;
pub const MAX_MESSAGE_MIB: usize = 64;

/// A line that is no message.
#[derive(Debug)]
pub struct StrayLine {
    pub error: RpcError,
    pub start: String,
}

pub type Line = Result<Incoming, StrayLine>;

/// Reads on a thread of its own, at most `backlog` messages ahead. It reads on when nobody
/// listens, since a broken pipe would keep the peer from ending well.
pub fn listen(input: impl Read + Send + 'static, backlog: usize) -> Receiver<Line> {
    let (sender, messages) = tokio::sync::mpsc::channel(backlog);
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        while let Ok(Some(message)) = read(&mut input) {
            _ = sender.blocking_send(message);
        }
    });
    messages
}

/// The next message, or `None` at the end of the input.
fn read(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let (mut line, limit) = (Vec::new(), MAX_MESSAGE_MIB << 20);
    while line.trim_ascii().is_empty() {
        line.clear();
        if input.take(limit as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    let parsed = if line.len() == limit && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        let why = format!("a message is over the limit of {MAX_MESSAGE_MIB} MiB");
        Err(RpcError::new(RpcError::INVALID_REQUEST, why))
    } else {
        parse(&line)
    };
    Ok(Some(parsed.map_err(|error| {
        let start = text::cut(String::from_utf8_lossy(&line[..line.len().min(400)]).trim(), 100);
        StrayLine { error, start }
    })))
}

fn parse(line: &[u8]) -> Result<Incoming, RpcError> {
    let message = serde_json::from_slice(line).map_err(|error| {
        RpcError::new(RpcError::NOT_JSON, format!("a line is not JSON: {error}"))
    })?;
    Incoming::parse(message)
        .ok_or_else(|| RpcError::new(RpcError::INVALID_REQUEST, "a line is not a JSON-RPC message"))
}

/// Writes on a thread of its own, so that a peer which stops reading blocks nobody. The output
/// closes when the last clone is dropped.
#[derive(Clone)]
pub struct Outgoing(mpsc::Sender<Option<Value>>);

impl Outgoing {
    pub fn new(mut output: impl Write + Send + 'static) -> (Self, JoinHandle<io::Result<()>>) {
        let (sender, messages) = mpsc::channel::<Option<Value>>();
        let writer = thread::spawn(move || {
            messages.into_iter().map_while(|it| it).try_for_each(|message| {
                output.write_all(format!("{message}\n").as_bytes())?;
                output.flush()
            })
        });
        (Self(sender), writer)
    }

    pub fn request(&self, id: u64, method: &str, params: Value) {
        self.send(json_rpc::request(id, method, params));
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json_rpc::notification(method, params));
    }

    pub fn respond(&self, id: Value, result: Result<Value, RpcError>) {
        self.send(json_rpc::response(id, result));
    }

    /// Ends the writer after what has been sent so far.
    pub fn close(&self) {
        _ = self.0.send(None);
    }

    fn send(&self, message: Value) {
        // The reading side finds out that the peer has gone.
        _ = self.0.send(Some(message));
    }
}

/// What Rein calls itself in `initialize`.
pub fn implementation() -> Value {
    json!({"name": "rein", "title": "Rein", "version": env!("CARGO_PKG_VERSION")})
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[test]
fn a_bad_line_does_not_hide_the_next_message() {
    let lines =
        b"hello\n\r\n[1]\n{\"id\":1}\n\xff\n{\"id\":1,\"result\":null}\r\n{\"method\":\"m\"}";
    let mut input = &lines[..];
    let kinds = std::iter::from_fn(|| read(&mut input).unwrap()).map(|it| match it {
        Err(stray) => stray.error.code,
        Ok(Incoming::Response { .. }) => 1,
        Ok(_) => 2,
    });
    assert_eq!(Vec::from_iter(kinds), [-32700, -32600, -32600, -32700, 1, 2]);
}
