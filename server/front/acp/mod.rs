//! `rein acp`: Rein as an agent of the Agent Client Protocol, version 1.
//!
//! Messages are handled in order, and each prompt has a thread of its own. The protocol's session
//! is a Rein session, and has the id of its run.

mod client;
mod conversation;
mod files;
mod history;
mod progress;
mod prompt;
mod requests;
mod review;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::acp::{self, Outgoing};
use crate::run::Reporter;
use crate::text::json_rpc::Incoming;
use client::Client;
use requests::Server;

/// Returns when the input ends, or `reporter` is cancelled. `root` is the project that Rein was
/// started in, and `flags` are settings from the command line.
pub fn serve(root: PathBuf, flags: Map<String, Value>, reporter: &Reporter) {
    let (outgoing, writer) = Outgoing::new(io::stdout());
    let client = Arc::new(Client::new(outgoing.clone()));
    let mut server = Server::new(client.clone(), root, flags, reporter.clone());
    let mut messages = acp::listen(io::stdin(), 16);
    while let Ok(Some(message)) = reporter.wait(messages.recv()) {
        match message {
            Ok(Incoming::Request { id, method, params }) => server.on_request(id, &method, params),
            Ok(Incoming::Notification { method, params }) => {
                server.on_notification(&method, &params)
            }
            Ok(Incoming::Response { id, result }) => client.on_response(&id, result),
            Err(stray) => outgoing.respond(Value::Null, Err(stray.error)),
        }
    }
    reporter.cancel();
    client.disconnect();
    server.wait_for_prompts();
    outgoing.close();
    _ = writer.join();
}
