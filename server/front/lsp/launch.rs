//! Turns a command into a task, and starts its run.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use tower_lsp_server::ls_types::{self as lsp, DiagnosticSeverity, NumberOrString, Uri};

use super::commands::Arguments;
use super::documents::Snapshot;
use super::job::Job;
use super::workspace::Project;
use super::{Server, findings, jobs, questions, report};
use crate::run::{Diagnostic, FileChange, Note, Proposal, RunId, Scope, Severity, Span, Task};
use crate::session::tasks;
use crate::text::Lines;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Fix,
    FixAll,
    Do,
    Explain,
    Test,
    Document,
    Review,
}

/// What the user asked for, and from where.
#[derive(Clone)]
pub struct Errand {
    pub kind: Kind,
    pub task: Task,
    pub project: Project,
    pub origin: Option<Uri>,
    /// Settings for this run alone.
    pub flags: Map<String, Value>,
    /// The removal of the `rein:` comment. The run starts from the text without it, so that the
    /// text that it checks is the text that is applied.
    pub comment_removal: Option<FileChange>,
}

impl Errand {
    /// Makes a run's proposal one against the text that still has the comment.
    pub fn complete(&self, proposal: &mut Proposal) {
        let Some(removal) = self.comment_removal.as_ref().filter(|_| !proposal.is_empty()) else {
            return;
        };
        match proposal.changes.iter_mut().find(|change| change.path == removal.path) {
            Some(change) => change.before = removal.before.clone(),
            None => proposal.changes.push(removal.clone()),
        }
    }
}

pub fn start(server: &'static Server, kind: Kind, mut arguments: Arguments) -> Result<()> {
    let active = server.documents.lock().active.clone();
    let origin = arguments.uri.take().or(active).map(|uri| server.pages.lock().origin_of(uri));
    let origin = origin.flatten();
    let project = match &origin {
        Some(uri) => server.workspace.lock().project_of(uri)?,
        None => {
            server.workspace.lock().projects().into_iter().next().context("open a file first")?
        }
    };
    // Positions in the arguments refer to the text as it is now.
    let snapshot = Snapshot::take(server, &project);
    if let Some(path) = origin.as_ref().and_then(|uri| project.path(uri)) {
        snapshot.ensure_followed(&path)?;
        if !matches!(kind, Kind::Explain | Kind::Review) && snapshot.document(&path).is_some() {
            snapshot.saved(&path)?;
        }
    }
    server.spawn(move || {
        let flags = [
            ("plan", json!(arguments.plan)),
            ("review", json!(arguments.review)),
            ("attempts", json!(arguments.attempts)),
            ("add_test", json!(arguments.add_test)),
        ];
        let flags = flags.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let config = project.config(server, &flags)?;
        crate::context::warm(&config);
        let request = Request { snapshot: &snapshot, origin: origin.as_ref(), arguments };
        let mut comment_removal = None;
        let task = match kind {
            Kind::Fix => request.fix()?,
            Kind::FixAll => Task::Fix { scope: Scope::File(request.path()?), goal: None },
            Kind::Do => request.carry_out(server, &mut comment_removal)?,
            Kind::Explain => request.explain()?,
            Kind::Test => tasks::test(request.place()?, &request.first_line()),
            Kind::Document => tasks::document(request.place()?, &request.first_line()),
            Kind::Review => match tasks::review(&config, snapshot.unsaved())? {
                Some(task) => task,
                None => {
                    findings::nothing_to_review(server, &project);
                    return Ok(());
                }
            },
        };
        let errand = Errand { kind, task, project, origin, flags, comment_removal };
        jobs::start(server, errand, config, snapshot)
    });
    Ok(())
}

pub fn again_with_model(server: &'static Server, id: RunId) -> Result<()> {
    let mut errand = server.jobs.try_with(&id, |job| Ok(job.errand.clone()))?;
    errand.flags.insert("quick_fix".to_owned(), false.into());
    server.spawn(move || {
        let config = errand.project.config(server, &errand.flags)?;
        ensure!(
            config.settings.model.is_some(),
            "no model is named, so the quick fix stays. {}",
            report::HOW_TO_NAME_A_MODEL
        );
        _ = server.jobs.try_with(&id, Job::discard);
        let snapshot = Snapshot::take(server, &errand.project);
        jobs::start(server, errand, config, snapshot)
    });
    Ok(())
}

struct Request<'a> {
    snapshot: &'a Snapshot,
    origin: Option<&'a Uri>,
    arguments: Arguments,
}

impl Request<'_> {
    fn fix(&self) -> Result<Task> {
        let scope = match (&self.arguments.diagnostic, self.selection()) {
            (Some(it), _) if findings::is_finding(it) => {
                return Ok(tasks::address(self.diagnostic(it)?));
            }
            (Some(it), _) => Scope::Diagnostic(Box::new(self.diagnostic(it)?)),
            (None, Some(span)) => Scope::Line { path: span.path, line: span.start.line },
            (None, None) => Scope::File(self.path()?),
        };
        Ok(Task::Fix { scope, goal: None })
    }

    fn carry_out(&self, server: &Server, removal: &mut Option<FileChange>) -> Result<Task> {
        let selection = self.selection();
        if let Some(instruction) = self.arguments.instruction.clone() {
            return Ok(Task::Do { instruction, selection });
        }
        if let Some(span) = &selection
            && let Some(before) = self.snapshot.text(&span.path)
            && let Some((instruction, after)) = tasks::take_comment(&before, span.start.line)
        {
            let (before, after) = (Some(Arc::from(before)), Some(Arc::from(after)));
            *removal = Some(FileChange { path: span.path.clone(), before, after });
            let selection = Some(Span::line(&span.path, span.start.line));
            return Ok(Task::Do { instruction, selection });
        }
        let instruction = questions::instruction(server, "What should Rein do?")?;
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
