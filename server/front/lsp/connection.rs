//! The line to the editor. Any thread can send on it without waiting, and the order is kept.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::Write;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ls_types::MessageType;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::text::Frame;
use crate::text::json_rpc::{self, RpcError};

/// The editor's result, or the message of its error.
pub type Reply = Result<Value, String>;

pub struct Connection {
    outbox: mpsc::Sender<Outgoing>,
    requests: Mutex<Requests>,
}

enum Outgoing {
    Message(Value),
    /// Answered once all that came before it is written.
    Flush(mpsc::Sender<()>),
}

#[derive(Default)]
struct Requests {
    count: u64,
    unanswered: HashMap<u64, Box<dyn FnOnce(Reply) + Send>>,
    is_closed: bool,
}

impl Connection {
    pub fn new(mut output: impl Write + Send + 'static) -> Self {
        let (outbox, queue) = mpsc::channel();
        thread::spawn(move || {
            for outgoing in queue {
                match outgoing {
                    Outgoing::Message(message) => {
                        let frame = Frame::around(&message);
                        _ = output.write_all(frame.as_bytes()).and_then(|()| output.flush());
                    }
                    Outgoing::Flush(done) => _ = done.send(()),
                }
            }
        });
        Self { outbox, requests: Mutex::default() }
    }

    pub fn respond(&self, id: Value, result: Result<Value, RpcError>) {
        _ = self.outbox.send(Outgoing::Message(json_rpc::response(id, result)));
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        let message = json_rpc::notification(method, json!(params));
        _ = self.outbox.send(Outgoing::Message(message));
    }

    /// `then` runs on the thread that reads messages, so it must not wait.
    pub fn request_then(
        &self,
        method: &str,
        params: impl Serialize,
        then: impl FnOnce(Reply) + Send + 'static,
    ) {
        let mut requests = self.requests.lock();
        if requests.is_closed {
            return;
        }
        requests.count += 1;
        let id = requests.count;
        requests.unanswered.insert(id, Box::new(then));
        let message = json_rpc::request(id, method, json!(params));
        _ = self.outbox.send(Outgoing::Message(message));
    }

    /// The receiver fails if the editor goes away first.
    pub fn request(&self, method: &str, params: impl Serialize) -> oneshot::Receiver<Reply> {
        let (sender, receiver) = oneshot::channel();
        self.request_then(method, params, move |reply| _ = sender.send(reply));
        receiver
    }

    pub fn receive(&self, id: &Value, result: Result<Value, RpcError>) {
        let then = id.as_u64().and_then(|id| self.requests.lock().unanswered.remove(&id));
        if let Some(then) = then {
            then(result.map_err(|error| error.message));
        }
    }

    /// Gives up on every answer, and writes out what is queued.
    pub fn close(&self) {
        *self.requests.lock() = Requests { is_closed: true, ..Requests::default() };
        let (done, flushed) = mpsc::channel();
        _ = self.outbox.send(Outgoing::Flush(done));
        _ = flushed.recv_timeout(Duration::from_secs(1));
    }

    pub fn info(&self, text: impl Display) {
        self.show(MessageType::INFO, text);
    }

    pub fn warn(&self, text: impl Display) {
        self.show(MessageType::WARNING, text);
    }

    pub fn error(&self, text: impl Display) {
        self.show(MessageType::ERROR, text);
    }

    /// On one line, since a status line shows no more.
    pub fn show(&self, kind: MessageType, text: impl Display) {
        let line = text.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        self.notify(
            "window/showMessage",
            json!({"type": kind, "message": format!("Rein: {line}")}),
        );
    }
}
