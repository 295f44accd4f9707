//! The argument of a command, and the task and the attachments that it stands for.

use std::path::PathBuf;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use ls_types::{self as lsp, DiagnosticSeverity, NumberOrString, Uri};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::client::Client;
use super::snapshot::Snapshot;
use super::workspace::Project;
use crate::run::{Attachments, Diagnostic, Image, Note, Severity, Span};

/// The model is shown fewer still, and each costs a look at its file.
const MAX_ERRORS: usize = 100;

/// The argument of any command.
#[derive(Default, Deserialize)]
pub struct Arguments {
    pub uri: Option<Uri>,
    pub range: Option<lsp::Range>,
    /// Where the user is, if the command is not about that place.
    cursor: Option<lsp::Range>,
    pub diagnostic: Option<lsp::Diagnostic>,
    errors: Option<Vec<ErrorInFile>>,
    images: Option<Vec<EncodedImage>>,
    pub instruction: Option<String>,
    pub check: Option<String>,
    pub test: Option<bool>,
    pub everywhere: Option<bool>,
    plan: Option<bool>,
    review: Option<bool>,
    attempts: Option<u32>,
    add_test: Option<bool>,
    cross_check: Option<bool>,
    strict: Option<bool>,
    pub run: Option<String>,
    pub answer: Option<String>,
    pub hunks: Option<Vec<String>>,
    pub files: Option<Vec<EditedText>>,
}

#[derive(Deserialize)]
struct ErrorInFile {
    uri: Uri,
    #[serde(flatten)]
    diagnostic: lsp::Diagnostic,
}

#[derive(Deserialize)]
struct EncodedImage {
    name: String,
    base64: String,
}

#[derive(Deserialize)]
pub struct EditedText {
    pub path: PathBuf,
    pub text: String,
    pub base: Option<String>,
}

impl Arguments {
    pub fn from_file(uri: Option<Uri>) -> Self {
        Self { uri, ..Self::default() }
    }

    /// The settings for this run alone.
    pub fn flags(&self) -> Map<String, Value> {
        let flags = [
            ("plan", json!(self.plan)),
            ("review", json!(self.review)),
            ("attempts", json!(self.attempts)),
            ("add_test", json!(self.add_test)),
            ("cross_check", json!(self.cross_check)),
            ("strict", json!(self.strict)),
        ];
        flags.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// Sets `uri` to the file that the command came from, and gives that file's project. What the
    /// client has left out is filled in from the user's last place.
    pub fn locate(&mut self, client: &Client) -> Result<Project> {
        let (active, last) = {
            let documents = client.documents.lock();
            (documents.active.clone(), documents.last_place.clone())
        };
        let named = self.uri.take().or(active);
        self.uri = named.clone().and_then(|uri| client.pages.lock().origin_of(uri));
        if self.uri != named {
            // The user is on one of Rein's pages, so they have been in the last place since.
            self.uri = last.as_ref().map(|it| it.uri.clone()).or(self.uri.take());
            (self.range, self.cursor) = (None, last.as_ref().map(|it| it.range));
        }
        if let Some(last) =
            last.filter(|it| self.range.is_none() && Some(&it.uri) == self.uri.as_ref())
        {
            self.cursor.get_or_insert(lsp::Range::new(last.range.start, last.range.start));
            let errors = last
                .diagnostics
                .into_iter()
                .map(|diagnostic| ErrorInFile { uri: last.uri.clone(), diagnostic });
            self.errors.get_or_insert(errors.collect());
        }
        let workspace = client.workspace.lock();
        match &self.uri {
            Some(uri) => workspace.project_of(uri),
            None => workspace.projects().into_iter().next().context("open a file first"),
        }
    }

    /// The place that the command is about.
    pub fn selection(&self, files: &Snapshot) -> Option<Span> {
        files.span(self.uri.as_ref()?, self.range?)
    }

    pub fn attachments(&self, files: &Snapshot) -> Result<Attachments> {
        let is_inside = |uri: &Uri| files.project.path(uri).is_some_and(|it| it.is_relative());
        let uri = self.uri.as_ref().filter(|uri| is_inside(uri));
        let place =
            uri.and_then(|uri| files.span(uri, self.range.or(self.cursor).unwrap_or_default()));
        let errors = self.errors.iter().flatten().filter(|it| is_inside(&it.uri)).take(MAX_ERRORS);
        let errors = errors.filter_map(|it| diagnostic(files, &it.uri, &it.diagnostic).ok());
        let image = |it: &EncodedImage| {
            let bytes = BASE64_STANDARD
                .decode(&it.base64)
                .with_context(|| format!("{} is not base64", it.name))?;
            Image::new(&it.name, &bytes)
        };
        Ok(Attachments {
            place,
            // The model gets one line of each.
            errors: errors
                .map(|it| Diagnostic { notes: Vec::new(), rendered: None, ..it })
                .collect(),
            images: self.images.iter().flatten().map(image).collect::<Result<_>>()?,
            prompt: None,
        })
    }
}

pub fn diagnostic(files: &Snapshot, uri: &Uri, diagnostic: &lsp::Diagnostic) -> Result<Diagnostic> {
    let path = files.project.path(uri).context("open a file first")?;
    let notes = diagnostic.related_information.iter().flatten().filter_map(|related| {
        let span = files.span(&related.location.uri, related.location.range)?;
        Some(Note { span, message: related.message.clone() })
    });
    // rust-analyzer passes on the compiler's own text.
    let rendered = diagnostic.data.as_ref().and_then(|data| data.get("rendered")?.as_str());
    Ok(Diagnostic {
        span: files
            .span(uri, diagnostic.range)
            .with_context(|| format!("cannot read {}", path.display()))?,
        severity: match diagnostic.severity {
            None | Some(DiagnosticSeverity::ERROR) => Severity::Error,
            Some(DiagnosticSeverity::WARNING) => Severity::Warning,
            Some(_) => Severity::Hint,
        },
        source: diagnostic.source.clone(),
        code: diagnostic.code.clone().map(|code| match code {
            NumberOrString::Number(number) => number.to_string(),
            NumberOrString::String(text) => text,
        }),
        message: diagnostic.message.clone(),
        notes: notes.collect(),
        rendered: rendered.map(|text| anstream::adapter::strip_str(text).to_string()),
    })
}
