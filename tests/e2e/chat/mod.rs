//! Conversations: their turns, what goes with a message, the review of a proposal, and the terminal.

mod amending;
mod attachments;
mod fixes;
mod page;
mod terminal;
mod turns;

use serde_json::{Value, json};

use crate::lsp::client::{Client, Switches};
use crate::support::{Project, ScriptedModel, Step, calls};

/// Its check passes unless a file holds "wrong", or `b.txt` has "TWO" and `a.txt` lacks "ONE".
fn words(model: &ScriptedModel) -> Project {
    let check = "! grep -qE 'wrong|probed' *.txt && { ! grep -q TWO b.txt || grep -q ONE a.txt; }";
    Project::new("//- .git/HEAD\n//- a.txt\none\n\n\n\nlast\n//- b.txt\ntwo\n")
        .with_model(model)
        .with_user_settings(&format!("[[check]]\ncommand = \"{check}\""))
}

/// Three hunks. The third needs the first.
fn capitals() -> Step {
    let edit = |path, old: &str| {
        ("edit_file", json!({"path": path, "old_text": old, "new_text": old.to_uppercase()}))
    };
    calls(&[edit("a.txt", "one"), edit("a.txt", "last"), edit("b.txt", "two")])
}

/// A client with a chat of its own.
struct Chat {
    client: Client,
    run: Value,
    entries: Vec<Value>,
}

impl Chat {
    fn start(project: &Project) -> Self {
        let options = json!({"events": true, "chat": true, "preview": "client"});
        let client =
            Client::with(project, &project.root, Switches { options, ..Switches::default() });
        Self { client, run: Value::Null, entries: Vec::new() }
    }

    fn send(&mut self, text: &str) {
        self.client.execute("rein.chat", json!({"run": self.run, "instruction": text}));
    }

    /// Waits until the thread has an entry that fits, and gives the last such.
    #[track_caller]
    fn see(&mut self, what: &str, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(entry) = self.entries.iter().rfind(|it| fits(it)) {
                return entry.clone();
            }
            let change =
                self.client.wait(what, |it| it["method"] == "rein/thread")["params"].take();
            self.run = change["run"].clone();
            self.entries.truncate(change["from"].as_u64().unwrap() as usize);
            self.entries.extend(change["entries"].as_array().unwrap().iter().cloned());
        }
    }

    /// Waits for these words of the model's, and for the end of their turn.
    #[track_caller]
    fn hear(&mut self, text: &str) -> Value {
        self.see(text, |it| it["kind"] == "model" && it["text"] == text);
        let is_over =
            |it: &Value| it["params"]["answer"] == text && it["params"]["working"] == false;
        let run =
            self.client.wait(text, |it| it["method"] == "rein/run" && is_over(it))["params"].take();
        self.client.unread.retain(|it| it["method"] == "rein/thread");
        run
    }

    /// Waits for the current proposal to have this state and this verdict.
    #[track_caller]
    fn card(&mut self, state: &str, word: &str) -> Value {
        self.see(state, |it| it["isCurrent"] == true && it["state"] == state && it["word"] == word)
    }

    fn apply(&mut self) {
        self.client.execute("rein.apply", json!({"run": self.run}));
        self.client.accept_edit();
        self.client.message("applied; ");
    }

    fn states(&self) -> Vec<&str> {
        self.entries.iter().filter_map(|it| it["state"].as_str()).collect()
    }
}
