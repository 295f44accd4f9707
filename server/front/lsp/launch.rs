//! Turns a command into a task, and starts its run.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tower_lsp_server::ls_types::{self as lsp, DiagnosticSeverity, NumberOrString, Uri};

use super::client::Client;
use super::sessions::Sessions;
use super::snapshot::Snapshot;
use super::view::{Kind, Request};
use super::workspace::Project;
use super::{check, findings, questions};
use crate::run::{Diagnostic, FileChange, Note, Scope, Severity, Span, Task};
use crate::session::tasks;
use crate::text::Lines;

/// The argument of any command.
#[derive(Deserialize)]
pub struct Arguments {
    uri: Option<Uri>,
    range: Option<lsp::Range>,
    diagnostic: Option<lsp::Diagnostic>,
    pub instruction: Option<String>,
    plan: Option<bool>,
    review: Option<bool>,
    attempts: Option<u32>,
    add_test: Option<bool>,
    cross_check: Option<bool>,
    strict: Option<bool>,
    pub run: Option<String>,
    pub answer: Option<String>,
}

impl Arguments {
    /// The settings for this run alone.
    fn flags(&self) -> Map<String, Value> {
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
}

pub fn start_check(sessions: &'static Sessions, mut arguments: Arguments) -> Result<()> {
    let client = sessions.client;
    let files = client.snapshot(&locate(client, &mut arguments)?.1);
    client
        .spawn(move || check::run(client, &files, arguments.instruction.take(), arguments.flags()));
    Ok(())
}

/// The file that the command came from, and its project.
fn locate(client: &Client, arguments: &mut Arguments) -> Result<(Option<Uri>, Project)> {
    let active = client.documents.lock().active.clone();
    let origin = arguments.uri.take().or(active).map(|uri| client.pages.lock().origin_of(uri));
    let origin = origin.flatten();
    let project = match &origin {
        Some(uri) => client.workspace.lock().project_of(uri)?,
        None => {
            client.workspace.lock().projects().into_iter().next().context("open a file first")?
        }
    };
    Ok((origin, project))
}

pub fn start(sessions: &'static Sessions, kind: Kind, mut arguments: Arguments) -> Result<()> {
    let client = sessions.client;
    let (origin, project) = locate(client, &mut arguments)?;
    // Positions in the arguments refer to the text as it is now.
    let snapshot = client.snapshot(&project);
    if let Some(path) = origin.as_ref().and_then(|uri| project.path(uri)) {
        snapshot.ensure_tracked(&path)?;
        if !matches!(kind, Kind::Explain | Kind::Review) && snapshot.document(&path).is_some() {
            snapshot.saved(&path)?;
        }
    }
    // A run that must first ask for its instruction has not started.
    let expected =
        (kind != Kind::Do || arguments.instruction.is_some()).then(|| sessions.expect_run());
    client.spawn(move || {
        let flags = arguments.flags();
        let config = client.config(&project, &flags)?;
        crate::context::warm(&config);
        let reader = TaskReader { snapshot: &snapshot, origin: origin.as_ref(), arguments };
        let mut comment_removal = None;
        let task = match kind {
            Kind::Fix => reader.fix()?,
            Kind::FixAll => Task::Fix { scope: Scope::File(reader.path()?), goal: None },
            Kind::Do => reader.instruction(client, &mut comment_removal)?,
            Kind::Explain => reader.explain()?,
            Kind::Test => tasks::test(reader.place()?, &reader.first_line()),
            Kind::Document => tasks::document(reader.place()?, &reader.first_line()),
            Kind::Review => match tasks::review(&config, snapshot.unsaved())? {
                Some(task) => task,
                None => {
                    findings::nothing_to_review(client, &project);
                    return Ok(());
                }
            },
        };
        sessions.run(
            Request { kind, task, project, origin, flags },
            comment_removal,
            snapshot,
            expected,
        )
    });
    Ok(())
}

/// Reads a task out of a command's arguments.
struct TaskReader<'a> {
    snapshot: &'a Snapshot,
    origin: Option<&'a Uri>,
    arguments: Arguments,
}

impl TaskReader<'_> {
    fn fix(&self) -> Result<Task> {
        let scope = match (&self.arguments.diagnostic, self.selection()) {
            (Some(it), _) if findings::is_finding(it) => {
                return Ok(check::task_for(self.diagnostic(it)?, it.data.as_ref()));
            }
            (Some(it), _) => Scope::Diagnostic(Box::new(self.diagnostic(it)?)),
            (None, Some(span)) => Scope::Line { path: span.path, line: span.start.line },
            (None, None) => Scope::File(self.path()?),
        };
        Ok(Task::Fix { scope, goal: None })
    }

    fn instruction(&self, client: &Client, removal: &mut Option<FileChange>) -> Result<Task> {
        let selection = self.selection();
        if let Some(instruction) = self.arguments.instruction.clone() {
            return Ok(Task::Do { instruction, selection });
        }
        if let Some(span) = &selection
            && let Some(before) = self.snapshot.text(&span.path)
            && let Some((instruction, after)) = tasks::take_comment(&before, span.start.line)
        {
            let (before, after) = (Some(Arc::from(before)), Some(Arc::from(after)));
            *removal = Some(FileChange::new(&span.path, before, after));
            let selection = Some(Span::line(&span.path, span.start.line));
            return Ok(Task::Do { instruction, selection });
        }
        let instruction = questions::instruction(client, "What should Rein do?")?;
        Ok(Task::Do { instruction, selection })
    }

    fn explain(&self) -> Result<Task> {
        Ok(match (self.arguments.instruction.clone(), &self.arguments.diagnostic) {
            (Some(question), _) => Task::Ask { question, selection: self.selection() },
            (None, Some(it)) => tasks::explain_diagnostic(self.diagnostic(it)?),
            (None, None) => tasks::explain(self.place()?, &self.first_line()),
        })
    }

    fn path(&self) -> Result<PathBuf> {
        self.origin.and_then(|uri| self.snapshot.project.path(uri)).context("open a file first")
    }

    fn selection(&self) -> Option<Span> {
        self.snapshot.span(self.origin?, self.arguments.range?)
    }

    fn place(&self) -> Result<Span> {
        self.selection().context("this needs a place in a file, so pick it from the code actions")
    }

    fn first_line(&self) -> String {
        let line = self.selection().and_then(|span| {
            Some(Lines::new(&self.snapshot.text(&span.path)?).line(span.start.line).to_owned())
        });
        line.unwrap_or_default()
    }

    fn diagnostic(&self, diagnostic: &lsp::Diagnostic) -> Result<Diagnostic> {
        let path = self.path()?;
        let span = self.origin.and_then(|uri| self.snapshot.span(uri, diagnostic.range));
        let notes = diagnostic.related_information.iter().flatten().filter_map(|related| {
            let span = self.snapshot.span(&related.location.uri, related.location.range)?;
            Some(Note { span, message: related.message.clone() })
        });
        // rust-analyzer passes on the compiler's own text.
        let rendered = diagnostic.data.as_ref().and_then(|data| data.get("rendered")?.as_str());
        Ok(Diagnostic {
            span: span.with_context(|| format!("cannot read {}", path.display()))?,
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
}
