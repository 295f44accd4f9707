//! JSON-RPC with a language server that runs in the shadow.
//!
//! Invariant: no call blocks past the deadline, or past the run's cancellation.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::Value;
use tokio::sync::mpsc::{Receiver, channel};

use crate::run::Reporter;
use crate::shadow::Process;
use crate::text::{Frame, MAX_FRAME_MIB, json_rpc};

pub struct Connection {
    /// Where the server sees the project.
    pub root: PathBuf,
    outgoing: mpsc::Sender<String>,
    incoming: Receiver<Result<Value, ServerError>>,
    reporter: Reporter,
    began: Instant,
    timeout: Duration,
    last_id: u64,
    _process: Process,
}

/// Why a server has not answered.
pub enum ServerError {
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
        // A kept server must be able to go on while no run reads what it says.
        let (was_read, incoming) = channel(4096);
        thread::spawn(move || to_write.iter().try_for_each(|it| stdin.write_all(it.as_bytes())));
        thread::spawn(move || {
            let mut stdout = BufReader::new(stdout);
            loop {
                let message = read_message(&mut stdout);
                let has_ended = matches!(message, Err(ServerError::Ended));
                if was_read.blocking_send(message).is_err() || has_ended {
                    break;
                }
            }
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

    /// Gives it to another run, with a new deadline.
    pub fn renew(&mut self, reporter: Reporter, timeout: Duration) {
        (self.reporter, self.began, self.timeout) = (reporter, Instant::now(), timeout);
    }

    fn send(&self, message: Value) {
        // A server that has gone shows in what it fails to answer.
        _ = self.outgoing.send(Frame::around(&message));
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json_rpc::notification(method, params));
    }

    pub fn respond(&self, id: Value, result: Value) {
        self.send(json_rpc::response(id, Ok(result)));
    }

    /// Returns the id that the answer will have.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json_rpc::request(self.last_id, method, params));
        self.last_id
    }

    pub fn receive(&mut self) -> Result<Value, ServerError> {
        self.receive_within(Duration::MAX)?.ok_or(ServerError::TimedOut)
    }

    /// `None` if the server says nothing for that long.
    pub fn receive_within(&mut self, patience: Duration) -> Result<Option<Value>, ServerError> {
        let left = self.timeout.checked_sub(self.began.elapsed()).ok_or(ServerError::TimedOut)?;
        let next = async { tokio::time::timeout(left.min(patience), self.incoming.recv()).await };
        match self.reporter.wait(next).map_err(|_| ServerError::Cancelled)? {
            Ok(message) => message.unwrap_or(Err(ServerError::Ended)).map(Some),
            Err(_) if patience < left => Ok(None),
            Err(_) => Err(ServerError::TimedOut),
        }
    }
}

fn read_message(input: &mut impl BufRead) -> Result<Value, ServerError> {
    match Frame::read(input) {
        Ok(Frame::Body(body)) => {
            serde_json::from_slice(&body).ok().filter(Value::is_object).ok_or(ServerError::Ended)
        }
        Ok(Frame::TooLarge { .. }) => Err(ServerError::Refused(format!(
            "it sent a message over the limit of {MAX_FRAME_MIB} MiB"
        ))),
        Ok(Frame::NoLength) | Err(_) => Err(ServerError::Ended),
    }
}
