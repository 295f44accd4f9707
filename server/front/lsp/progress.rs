//! One piece of work in the editor's progress display. Dropping it ends it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Server;
use super::shared::Shared;
use crate::run::RunId;

pub struct Progress(Arc<Line>);

struct Line {
    server: &'static Server,
    token: String,
    /// What waits for the editor to accept the token. `None` once it has.
    held: Shared<Option<Vec<Value>>>,
}

impl Progress {
    /// The token starts with the run's id, so that cancelling it finds the run.
    pub fn begin(server: &'static Server, run: &RunId, message: &str) -> Option<Self> {
        if !server.capabilities().progress {
            return None;
        }
        let token = format!("{run}/{}", fastrand::u32(..));
        let line = Arc::new(Line { server, token, held: Shared::default() });
        let begin =
            json!({"kind": "begin", "title": "Rein", "message": message, "cancellable": true});
        *line.held.lock() = Some(vec![begin]);
        let (params, progress) = (json!({"token": line.token}), Self(line.clone()));
        server.editor.request_then("window/workDoneProgress/create", params, move |reply| {
            let mut held = line.held.lock();
            held.take_if(|_| reply.is_ok()).into_iter().flatten().for_each(|it| line.notify(it));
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

impl Line {
    fn send(&self, value: Value) {
        match &mut *self.held.lock() {
            Some(held) => held.push(value),
            None => self.notify(value),
        }
    }

    fn notify(&self, value: Value) {
        self.server.editor.notify("$/progress", json!({"token": self.token, "value": value}));
    }
}
