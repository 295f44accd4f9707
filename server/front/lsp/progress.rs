//! One piece of work in the editor's progress display. Dropping it ends it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::client::Client;
use crate::run::RunId;

pub struct Progress(Arc<Token>);

struct Token {
    client: &'static Client,
    token: String,
    /// What waits for the editor to accept the token. `None` once it has.
    held: Mutex<Option<Vec<Value>>>,
}

impl Progress {
    /// The token starts with the run's id, so that cancelling it finds the run.
    pub fn begin(client: &'static Client, run: &RunId, message: &str) -> Option<Self> {
        if !client.capabilities().progress {
            return None;
        }
        let token = format!("{run}/{}", fastrand::u32(..));
        let shared = Arc::new(Token { client, token, held: Mutex::default() });
        let begin =
            json!({"kind": "begin", "title": "Rein", "message": message, "cancellable": true});
        *shared.held.lock() = Some(vec![begin]);
        let (params, progress) = (json!({"token": shared.token}), Self(shared.clone()));
        client.connection.request_then("window/workDoneProgress/create", params, move |reply| {
            let mut held = shared.held.lock();
            held.take_if(|_| reply.is_ok()).into_iter().flatten().for_each(|it| shared.notify(it));
        });
        Some(progress)
    }

    pub fn report(&self, message: &str) {
        self.0.send(json!({"kind": "report", "message": message, "cancellable": true}));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.send(json!({"kind": "end"}));
    }
}

impl Token {
    fn send(&self, value: Value) {
        match &mut *self.held.lock() {
            Some(held) => held.push(value),
            None => self.notify(value),
        }
    }

    fn notify(&self, value: Value) {
        self.client.connection.notify("$/progress", json!({"token": self.token, "value": value}));
    }
}
