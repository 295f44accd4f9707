//! The editor at the other end: what it can do, and the requests that it has yet to answer.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::acp::{Outgoing, text_block};
use crate::run::{Cancelled, Reporter, RunId, runtime};
use crate::text::json_rpc::RpcError;
use crate::text::{fence, printable};

const CANCEL_GRACE: Duration = Duration::from_secs(2);

type Response = Result<Value, RpcError>;

pub struct Client {
    pub outgoing: Outgoing,
    pub capabilities: OnceLock<Value>,
    /// `None` once the client has gone.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<Response>>>>,
    last_id: AtomicU64,
}

impl Client {
    pub fn new(outgoing: Outgoing) -> Self {
        let waiting = Mutex::new(Some(HashMap::new()));
        Self { outgoing, capabilities: OnceLock::new(), waiting, last_id: 0.into() }
    }

    pub fn on_response(&self, id: &Value, response: Response) {
        let sender =
            self.waiting.lock().as_mut().zip(id.as_u64()).and_then(|it| it.0.remove(&it.1));
        sender.map(|it| it.send(response));
    }

    pub fn disconnect(&self) {
        self.waiting.lock().take();
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }
}

/// The client, as one session addresses it.
#[derive(Clone)]
pub struct Channel {
    pub client: Arc<Client>,
    pub session: RunId,
}

/// An answer that a request for permission offers: its id, its label and its kind.
pub type Choice<'a> = (&'a str, &'a str, &'a str);

impl Channel {
    /// `ability` is `readTextFile` or `writeTextFile`.
    pub fn offers(&self, ability: &str) -> bool {
        self.client.capabilities.get().is_some_and(|it| it["fs"][ability] == true)
    }

    pub fn update(&self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = kind.into();
        let params = json!({"sessionId": self.session, "update": update});
        self.client.outgoing.notify("session/update", params);
    }

    pub fn stream(&self, text: &str) {
        self.update("agent_message_chunk", json!({"content": text_block(text)}));
    }

    /// A paragraph of Rein's own.
    pub fn say(&self, markdown: &str) {
        self.stream(&format!("\n\n{}\n\n", markdown.trim_end()));
    }

    /// Announces a tool call, and returns it with its id.
    pub fn begin_call(&self, mut call: Value) -> Value {
        // A session can be loaded by another process, whose ids must not repeat these.
        call["toolCallId"] = format!("{}-{}", std::process::id(), self.client.next_id()).into();
        self.update("tool_call", call.clone());
        call
    }

    pub fn end_call(&self, call: &Value, succeeded: bool, output: Option<&str>) {
        let mut update = json!({"toolCallId": call["toolCallId"], "status": status(succeeded)});
        output.inspect(|text| update["content"] = json!([as_content(&code_block(text))]));
        self.update("tool_call_update", update);
    }

    /// The id of the user's choice. `None` if the client has withdrawn the question.
    pub fn ask(
        &self,
        reporter: &Reporter,
        call: &Value,
        choices: &[Choice],
    ) -> Result<Option<String>> {
        let options = choices
            .iter()
            .map(|(id, name, kind)| json!({"optionId": id, "name": name, "kind": kind}));
        let params = json!({"toolCall": call, "options": Vec::from_iter(options)});
        let response = reporter.wait(self.send("session/request_permission", params)?)?;
        let outcome = &response.ok().context(Cancelled)??["outcome"];
        Ok(outcome["optionId"]
            .as_str()
            .filter(|_| outcome["outcome"] == "selected")
            .map(str::to_owned))
    }

    /// For files: half a change is worse than all of it, so the client gets a moment after a cancel.
    pub fn request_despite_cancel(
        &self,
        reporter: &Reporter,
        method: &str,
        params: Value,
    ) -> Result<Value> {
        let mut response = self.send(method, params)?;
        let response = match reporter.wait(&mut response) {
            Ok(response) => response,
            Err(Cancelled) => {
                let last_chance = async { tokio::time::timeout(CANCEL_GRACE, response).await };
                runtime().block_on(last_chance).ok().context(Cancelled)?
            }
        };
        Ok(response.ok().context(Cancelled)??)
    }

    fn send(&self, method: &str, mut params: Value) -> Result<oneshot::Receiver<Response>> {
        let (id, (sender, response)) = (self.client.next_id(), oneshot::channel());
        self.client.waiting.lock().as_mut().context(Cancelled)?.insert(id, sender);
        params["sessionId"] = json!(self.session);
        self.client.outgoing.request(id, method, params);
        Ok(response)
    }
}

pub fn status(succeeded: bool) -> &'static str {
    if succeeded { "completed" } else { "failed" }
}

pub fn as_content(markdown: &str) -> Value {
    json!({"type": "content", "content": text_block(markdown)})
}

/// Clients draw all text as Markdown. Nothing in `text` can end this block.
pub fn code_block(text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}text\n{}\n{fence}", printable(text.trim_end()))
}
