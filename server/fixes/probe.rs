//! Asks a Python project's own interpreter, in the sandbox, what no linter knows: where a name can
//! be imported from, and whether an import resolves.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::project::command;
use crate::project::python::{Environment, Program};
use crate::shadow::{Shadow, View};

const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Probe {
    shadow: Arc<Shadow>,
    answers: HashMap<String, String>,
}

#[derive(Default, Deserialize)]
pub struct Lookup {
    /// Outside the project. Each was imported, and has the attributes that the file uses.
    pub found: Vec<Found>,
    /// The built-in names or, for a member, those of its module or of the built-in types.
    pub near_names: Vec<String>,
    /// Of the modules that the file imports or might, those in the standard library.
    pub standard: Vec<String>,
}

/// `import module`, or `from module import item`. The module's name is absolute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub module: String,
    pub item: Option<String>,
}

#[derive(Deserialize)]
pub struct Found {
    pub source: Source,
    /// The same for every path to one object.
    pub definition: String,
    /// The module only has it because it imports it.
    pub is_incidental: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct ProjectImport {
    pub file: PathBuf,
    pub statement: String,
    /// Expressions such as `json.dumps`, which must exist after the statement.
    pub uses: Vec<String>,
}

impl Probe {
    pub fn new(shadow: Arc<Shadow>) -> Self {
        Self { shadow, answers: HashMap::new() }
    }

    /// Whether the import that `view` adds works, and closes no cycle.
    pub fn resolves(&mut self, view: &View, import: &ProjectImport) -> Result<bool> {
        let text = view.fingerprint().to_string();
        let question = json!({"statement": import.statement, "uses": import.uses, "text": text});
        Ok(self.ask(view, &import.file, question)?.unwrap_or(false))
    }

    pub fn ask<Answer: DeserializeOwned>(
        &mut self,
        view: &View,
        file: &Path,
        mut question: Value,
    ) -> Result<Option<Answer>> {
        question["file"] = json!(view.root().join(file).to_string_lossy());
        let question = question.to_string();
        if !self.answers.contains_key(&question) {
            let environment = Environment::find(view, file);
            let Some(python) = Program::interpreter(&environment).path else { return Ok(None) };
            let mut command = command(&self.shadow, &environment.folder, [python]);
            let options = ["-B", "-W", "ignore", "-c", include_str!("probe.py")];
            command.argv.extend(options.map(Into::into));
            command.env = environment.variables();
            command.stdin = question.clone().into();
            command.timeout = command.timeout.min(TIMEOUT);
            self.answers.insert(question.clone(), self.shadow.run(view, &command)?.stdout);
        }
        let answer = self.answers[&question].lines().next_back().unwrap_or_default();
        Ok(serde_json::from_str(answer).ok())
    }
}
