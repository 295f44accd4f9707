//! JSON-RPC with a language server that runs in the shadow.
//!
//! Invariant: no call blocks past the deadline, or past the run's cancellation.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::sync::mpsc::{Receiver, channel};

use crate::run::Reporter;
use crate::shadow::Process;

const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const MAX_HEADER_BYTES: u64 = 4 << 10;

pub struct Connection {
    /// Where the server sees the project.
    pub root: PathBuf,
    outgoing: mpsc::Sender<String>,
    incoming: Receiver<Value>,
    reporter: Reporter,
    began: Instant,
    timeout: Duration,
    last_id: u64,
    _process: Process,
}

/// Why a server has not answered.
pub enum Fault {
    /// It exited, or wrote something that is not the protocol.
    Ended,
    TimedOut,
    Refused(String),
    Cancelled,
}

impl Connection {
    pub fn new(mut process: Process, reporter: Reporter, timeout: Duration) -> Result<Self> {
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (mut stdin, stdout) = pipes.context("the language server has no pipes")?;
        let (outgoing, to_write) = mpsc::channel::<String>();
        let (was_read, incoming) = channel(16);
        thread::spawn(move || to_write.iter().try_for_each(|it| stdin.write_all(it.as_bytes())));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            let mut messages = std::iter::from_fn(|| read_message(&mut stdout));
            messages.try_for_each(|message| was_read.blocking_send(message).ok())
        });
        let (root, began) = (process.root.clone(), Instant::now());
        Ok(Self {
            root,
            outgoing,
            incoming,
            reporter,
            began,
            timeout,
            last_id: 0,
            _process: process,
        })
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        // A server that has gone shows in what it fails to answer.
        _ = self.outgoing.send(format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// Returns the id that the answer will have.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn receive(&mut self) -> Result<Value, Fault> {
        let left = self.timeout.checked_sub(self.began.elapsed()).ok_or(Fault::TimedOut)?;
        let next =
            self.reporter.wait(async { tokio::time::timeout(left, self.incoming.recv()).await });
        next.map_err(|_| Fault::Cancelled)?.map_err(|_| Fault::TimedOut)?.ok_or(Fault::Ended)
    }
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut length = None;
    for line in input.by_ref().take(MAX_HEADER_BYTES).lines() {
        match line.ok()?.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse::<u64>().ok();
            }
            Some(_) => {}
            None => break,
        }
    }
    let mut body = Vec::new();
    input.take(length.filter(|it| *it <= MAX_MESSAGE_BYTES)?).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok().filter(Value::is_object)
}
