//! What Rein asks of a kept server: fixes, the names that fit a place, references and renames.
//!
//! Invariant: an answer holds only text edits to the project's own files.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::client::Client;
use super::connection::ServerError;
use super::pool::{Patience, ask};
use super::positions::Positions;
use crate::project::text_of;
use crate::run::Cancelled;
use crate::shadow::{Shadow, View};
use crate::text::{self, Edit, is_word};

const MAX_ACTIONS: usize = 12;

pub type Edits = Vec<(PathBuf, Edit)>;
type Places = Vec<(PathBuf, Range<usize>)>;

/// A place in a view.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub shadow: &'a Shadow,
    pub view: &'a View,
    pub path: &'a Path,
    pub bytes: &'a Range<usize>,
    pub patience: Patience,
}

impl At<'_> {
    /// The title and the edits of each quick fix for a problem here, in the server's order.
    pub fn quick_fixes(&self) -> Result<Vec<(String, Edits)>, Cancelled> {
        let range = self.positions().range(self.bytes);
        let line = |range: &Value, end: &str| range[end]["line"].as_u64();
        let is_here = |it: &Value| {
            line(&it["range"], "start") <= line(&range, "end")
                && line(&range, "start") <= line(&it["range"], "end")
        };
        let fixes = self.ask(|client| {
            // Most servers offer a fix only for a diagnostic of their own.
            let own = client.await_diagnostics(self.path, is_here)?;
            let mut asked = Vec::from_iter(own.iter().map(|it| (&it["range"], vec![it])));
            asked.push((&range, own.iter().collect()));
            let mut fixes: Vec<(String, Edits)> = Vec::new();
            for (range, diagnostics) in asked {
                let context = json!({"diagnostics": diagnostics, "only": ["quickfix"], "triggerKind": 1});
                let params = json!({"textDocument": client.document(self.path), "range": range, "context": context});
                let actions = client.call("textDocument/codeAction", params)?;
                for action in list(&actions).filter(|it| it["disabled"].is_null()) {
                    let title = action["title"].as_str().unwrap_or_default();
                    if fixes.len() < MAX_ACTIONS && fixes.iter().all(|it| it.0 != title) {
                        fixes.extend(self.edits_of_action(client, action)?.map(|it| (title.to_owned(), it)));
                    }
                }
            }
            Ok(fixes)
        });
        Ok(fixes?.unwrap_or_default())
    }

    /// The names that the server would complete at the start of this place.
    pub fn names(&self) -> Result<Vec<String>, Cancelled> {
        let answer =
            self.ask(|client| client.call("textDocument/completion", self.params(client)))?;
        let answer = answer.unwrap_or_default();
        let labels =
            list(&answer).chain(list(&answer["items"])).filter_map(|it| it["label"].as_str());
        Ok(labels
            .filter_map(|it| it.trim_start().split(|it| !is_word(it)).next())
            .map(Into::into)
            .collect())
    }

    /// Of the name here, with its definition. `None` where no server knows it.
    pub fn references(&self) -> Result<Option<Places>, Cancelled> {
        let found = self.ask(|client| {
            let mut params = self.params(client);
            params["context"] = json!({"includeDeclaration": true});
            let locations = client.call("textDocument/references", params)?;
            let place = |it: &Value| {
                let path = client.path_of(&it["uri"])?;
                let bytes = Positions::new(&text_of(self.view, &path)).bytes(&it["range"]);
                Some((path, bytes))
            };
            Ok(Vec::from_iter(list(&locations).filter_map(place)))
        });
        Ok(found?.filter(|it| !it.is_empty()))
    }

    /// `None` where no server can do it with text edits alone.
    pub fn rename(&self, new_name: &str) -> Result<Option<Edits>, Cancelled> {
        let edits = self.ask(|client| {
            let mut params = self.params(client);
            params["newName"] = new_name.into();
            let edit = client.call("textDocument/rename", params)?;
            Ok(self.edits(client, &edit))
        });
        Ok(edits?.flatten())
    }

    fn edits_of_action(
        &self,
        client: &mut Client,
        action: &Value,
    ) -> Result<Option<Edits>, ServerError> {
        // Some servers wrap an edit in a command that only their own plugin knows.
        let wrapped = list(&action["command"]["arguments"]).chain(list(&action["arguments"]));
        if let Some(edits) =
            [&action["edit"]].into_iter().chain(wrapped).find_map(|it| self.edits(client, it))
        {
            return Ok(Some(edits));
        }
        match client.call("codeAction/resolve", action.clone()) {
            Ok(resolved) => Ok(self.edits(client, &resolved["edit"])),
            Err(ServerError::Refused(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Those of a `WorkspaceEdit`.
    fn edits(&self, client: &Client, edit: &Value) -> Option<Edits> {
        let mut files = Vec::from_iter(
            list(&edit["documentChanges"])
                .map(|it| (it["textDocument"]["uri"].clone(), &it["edits"])),
        );
        if files.is_empty() {
            files.extend(
                edit["changes"].as_object()?.iter().map(|(uri, edits)| (json!(uri), edits)),
            );
        }
        let mut all = Edits::new();
        for (uri, edits) in files {
            let path =
                client.path_of(&uri).filter(|it| !self.shadow.secrets().is_secret_file(it))?;
            let text = self.view.read(&path).ok()??;
            let positions = Positions::new(&text);
            for edit in list(edits) {
                let new_text =
                    text::with_line_ending(edit["newText"].as_str()?, text::line_ending(&text));
                all.push((
                    path.clone(),
                    Edit { byte_range: positions.bytes(&edit["range"]), new_text },
                ));
            }
        }
        Some(all).filter(|it| !it.is_empty())
    }

    fn params(&self, client: &Client) -> Value {
        json!({"textDocument": client.document(self.path), "position": self.positions().position(self.bytes.start)})
    }

    fn positions(&self) -> Positions {
        Positions::new(&text_of(self.view, self.path))
    }

    fn ask<Answer>(
        &self,
        question: impl Fn(&mut Client) -> Result<Answer, ServerError>,
    ) -> Result<Option<Answer>, Cancelled> {
        ask(self.shadow, self.view, self.path, self.patience, question)
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
