//! The language server. Only this module knows the editor.
//!
//! Invariant: messages are handled one at a time, in order, and no handler waits for the editor or
//! for a run. Nothing here writes to the user's files: the editor does, when it applies an edit.
//!
//! Locks are taken in this order: the list of sessions, a session, its view, the client's own.

mod actions;
mod arguments;
mod bridge;
mod capabilities;
mod chat;
mod chat_page;
mod check;
mod client;
mod commands;
mod completion;
mod connection;
mod details;
mod documents;
mod edits;
mod entries;
mod findings;
mod handlers;
mod launch;
mod monitor;
mod pages;
mod prepare;
mod presenter;
mod progress;
mod questions;
mod sessions;
mod show;
mod snapshot;
mod thread;
mod transport;
mod view;
mod workspace;
mod workspace_edit;

use std::io;
use std::process::ExitCode;

use client::Client;
use connection::Connection;
use handlers::Handlers;
use sessions::Sessions;

/// Serves on stdio until `exit`, or until stdin closes.
pub fn serve() -> ExitCode {
    let client: &'static Client = Box::leak(Box::new(Client::new(Connection::new(io::stdout()))));
    let sessions: &'static Sessions = Box::leak(Box::new(Sessions::new(client)));
    crate::servers::keep_running();
    let handlers = Handlers { client, sessions };
    let code = transport::serve(&client.connection, &handlers, io::stdin().lock());
    client.connection.close();
    let _pause = client.preparer.pause();
    sessions.end_all();
    client.pages.lock().remove_all();
    code
}
