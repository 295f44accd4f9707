//! The client's side of the Agent Client Protocol, for one process of an agent.

use std::process::{ChildStdin, ChildStdout};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::activity::Activity;
use crate::acp::{self, Outgoing};
use crate::run::Reporter;
use crate::text::json_rpc::{Incoming, RpcError};

/// Some agents print a banner before their first message.
const MAX_STRAY_LINES: usize = 20;
/// An agent that is silent for this long before its first prompt will not start.
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// The agent has closed its output, so its exit status and its stderr tell why.
#[derive(Debug, thiserror::Error)]
#[error("it ended in the middle of its work")]
pub struct Ended;

/// Dropping it closes the agent's input.
pub struct Link<'a> {
    pub activity: Activity<'a>,
    pub session: Option<String>,
    reporter: &'a Reporter,
    outgoing: Outgoing,
    incoming: mpsc::Receiver<acp::Line>,
    stall_timeout: Duration,
    capabilities: Value,
    requests: u64,
    stray_lines: Vec<String>,
}

impl<'a> Link<'a> {
    pub fn new(
        (stdin, stdout): (ChildStdin, ChildStdout),
        activity: Activity<'a>,
        stall_timeout: Duration,
        reporter: &'a Reporter,
    ) -> Self {
        Self {
            activity,
            session: None,
            reporter,
            outgoing: Outgoing::new(stdin).0,
            incoming: acp::listen(stdout, 4),
            stall_timeout,
            capabilities: Value::Null,
            requests: 0,
            stray_lines: Vec::new(),
        }
    }

    /// Opens a session in `folder`. Returns whether that is `earlier`, with its history.
    pub fn open(&mut self, folder: &str, earlier: Option<&str>) -> Result<bool> {
        // The agent works on the shadow's files directly, so it is offered neither files nor a terminal.
        let offer = json!({"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false, "session": {"notices": {}}});
        let hello = json!({"protocolVersion": acp::VERSION, "clientCapabilities": offer, "clientInfo": acp::implementation()});
        let answer = self.call("initialize", hello)?;
        let version = &answer["protocolVersion"];
        ensure!(
            *version == acp::VERSION,
            "it uses version {version} of the Agent Client Protocol, and Rein supports only version 1"
        );
        self.capabilities = answer["agentCapabilities"].clone();

        let method = match &self.capabilities {
            it if it["sessionCapabilities"]["resume"].is_object() => Some("session/resume"),
            it if it["loadSession"] == true => Some("session/load"),
            _ => None,
        };
        if let Some((method, id)) = method.zip(earlier) {
            match self.call(method, json!({"sessionId": id, "cwd": folder, "mcpServers": []})) {
                Ok(_) => self.session = Some(id.to_owned()),
                Err(error) if error.is::<RpcError>() => {
                    tracing::info!("the session is gone: {error}")
                }
                Err(error) => return Err(error),
            }
        }
        if self.session.is_some() {
            return Ok(true);
        }
        let answer = self.call("session/new", json!({"cwd": folder, "mcpServers": []}))?;
        let id = answer["sessionId"].as_str().ok_or(anyhow!("it did not return a session id"))?;
        self.session = Some(id.to_owned());
        Ok(false)
    }

    pub fn takes_images(&self) -> bool {
        self.capabilities["promptCapabilities"]["image"] == true
    }

    /// Gives the agent's answer when its turn ends.
    pub fn prompt(&mut self, blocks: Vec<Value>) -> Result<Value> {
        let answer =
            self.call("session/prompt", json!({"sessionId": self.session, "prompt": blocks}));
        if answer.as_ref().is_err_and(|it| !it.is::<RpcError>()) {
            self.outgoing.notify("session/cancel", json!({"sessionId": self.session}));
        }
        answer
    }

    /// The start of the last line that was no message.
    pub fn stray_line(&self) -> Option<&str> {
        self.stray_lines.last().map(String::as_str)
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        self.outgoing.request(self.requests, method, params);
        // What an agent sends while it loads a session is history.
        let is_prompt = method == "session/prompt";
        let patience =
            if is_prompt { self.stall_timeout } else { self.stall_timeout.min(START_TIMEOUT) };
        let mut last_heard = Instant::now();
        loop {
            let left = patience.saturating_sub(last_heard.elapsed());
            let next = async { tokio::time::timeout(left, self.incoming.recv()).await };
            let Some(message) = self.reporter.wait(next)?.ok().filter(|_| !left.is_zero()) else {
                bail!("it sent no message for {} s (`stall_timeout`)", patience.as_secs())
            };
            let message = match message.ok_or(Ended)? {
                Ok(message) => message,
                Err(stray) => {
                    self.stray_lines.push(stray.start);
                    ensure!(
                        self.stray_lines.len() <= MAX_STRAY_LINES,
                        "what it prints is not the Agent Client Protocol"
                    );
                    continue;
                }
            };
            match message {
                Incoming::Response { id, result } if id == self.requests => return Ok(result?),
                Incoming::Notification { method, params }
                    if method == "session/update" && is_prompt =>
                {
                    self.activity.update(&params["update"])?;
                }
                Incoming::Request { id, method, params }
                    if method == "session/request_permission" =>
                {
                    let outcome = self.activity.ask_permission(&params);
                    let answer =
                        outcome.as_ref().map_or(json!({"outcome": "cancelled"}), Value::clone);
                    self.outgoing.respond(id, Ok(json!({"outcome": answer})));
                    outcome?;
                }
                Incoming::Request { id, method, .. } => {
                    self.outgoing.respond(id, Err(RpcError::unknown_method(&method)));
                    continue;
                }
                Incoming::Response { .. } | Incoming::Notification { .. } => continue,
            }
            last_heard = Instant::now();
        }
    }
}
