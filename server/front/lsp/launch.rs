//! Turns a command into a task, and starts its run.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::arguments::{self, Arguments};
use super::client::Client;
use super::sessions::{Sessions, Start};
use super::snapshot::Snapshot;
use super::view::{Kind, Request};
use super::{check, findings, questions};
use crate::run::{Attachments, Diagnostic, FileChange, Goal, Scope, Span, Task};
use crate::session::{compose, tasks};
use crate::shadow::View;
use crate::text::Lines;

pub fn start_check(sessions: &'static Sessions, mut arguments: Arguments) -> Result<()> {
    let client = sessions.client;
    let files = client.snapshot(&arguments.locate(client)?);
    client
        .spawn(move || check::run(client, &files, arguments.instruction.take(), arguments.flags()));
    Ok(())
}

pub fn start(sessions: &'static Sessions, kind: Kind, mut arguments: Arguments) -> Result<()> {
    let client = sessions.client;
    let project = arguments.locate(client)?;
    // Positions in the arguments refer to the text as it is now.
    let files = client.snapshot(&project);
    if let Some(path) = arguments.uri.as_ref().and_then(|uri| project.path(uri)) {
        files.ensure_tracked(&path)?;
        if !matches!(kind, Kind::Ask | Kind::Explain | Kind::Review)
            && files.document(&path).is_some()
        {
            files.saved(&path)?;
        }
    }
    // A run that must first ask for its instruction has not started.
    let must_ask = matches!(kind, Kind::Do | Kind::Ask) && arguments.instruction.is_none();
    let expected = (!must_ask).then(|| sessions.expect_run());
    client.spawn(move || {
        let flags = arguments.flags();
        let config = client.config(&project, &flags)?;
        crate::context::warm(&config);
        let mut reader =
            TaskReader { files: &files, arguments: &arguments, typed: None, comment_removal: None };
        let task = match kind {
            Kind::Fix => reader.fix()?,
            Kind::FixAll => Task::Fix { scope: Scope::File(reader.path()?), goal: reader.goal()? },
            Kind::Do => reader.instruction(client)?,
            Kind::Ask => reader.question(client)?,
            Kind::Explain => reader.explain(client)?,
            Kind::Test => tasks::test(reader.place()?, &reader.first_line()),
            Kind::Document => tasks::document(reader.place()?, &reader.first_line()),
            Kind::Review => match tasks::review(&config, files.unsaved())? {
                Some(task) => task,
                None => {
                    findings::nothing_to_review(client, &project);
                    return Ok(());
                }
            },
        };
        let TaskReader { typed, comment_removal, .. } = reader;
        let opened = (|| {
            // A ready-made task says all that it is about.
            let attachments = match &typed {
                Some(words) => {
                    compose::with_images(&project.root, words, arguments.attachments(&files)?)?
                }
                None => Attachments::default(),
            };
            let request = Request { kind, task, project, origin: arguments.uri.clone(), flags };
            sessions.start(Start { request, attachments, comment_removal, files, expected })
        })();
        let entry = opened.inspect_err(|_| typed.iter().for_each(|it| client.keep_draft(it)))?;
        entry.session.work().map(drop)
    });
    Ok(())
}

/// Reads a task out of a command's arguments.
struct TaskReader<'a> {
    files: &'a Snapshot,
    arguments: &'a Arguments,
    /// The user's own words, where they have typed the task.
    typed: Option<String>,
    comment_removal: Option<FileChange>,
}

impl TaskReader<'_> {
    fn fix(&self) -> Result<Task> {
        if self.arguments.test == Some(true) {
            let view = View::new(&self.files.project.root, self.files.unsaved());
            return tasks::fix_test(&view, &self.place()?);
        }
        if let Some(goal) = self.goal()? {
            let scope = self.path().map_or(Scope::Package(PathBuf::new()), Scope::File);
            return Ok(Task::Fix { scope, goal: Some(goal) });
        }
        let scope = match (&self.arguments.diagnostic, self.selection()) {
            (Some(it), _) if findings::is_finding(it) => {
                return Ok(check::task_for(self.diagnostic()?, it.data.as_ref()));
            }
            (Some(_), _) => Scope::Diagnostic(Box::new(self.diagnostic()?)),
            (None, Some(span)) => Scope::Line { path: span.path, line: span.start.line },
            (None, None) => Scope::File(self.path()?),
        };
        let is_everywhere = self.arguments.everywhere == Some(true);
        Ok(Task::Fix {
            scope: if is_everywhere { Scope::Everywhere(scope.into()) } else { scope },
            goal: None,
        })
    }

    fn goal(&self) -> Result<Option<Goal>> {
        self.arguments.check.as_ref().map(|it| Goal::typed(it, PathBuf::new())).transpose()
    }

    fn instruction(&mut self, client: &Client) -> Result<Task> {
        let selection = self.selection();
        if self.arguments.instruction.is_none()
            && let Some(span) = &selection
            && let Some(before) = self.files.text(&span.path)
            && let Some((instruction, after)) = tasks::take_comment(&before, span.start.line)
        {
            let (before, after) = (Some(Arc::from(before)), Some(Arc::from(after)));
            self.comment_removal = Some(FileChange::new(&span.path, before, after));
            let selection = Some(Span::line(&span.path, span.start.line));
            return Ok(Task::Do { instruction, selection });
        }
        Ok(Task::Do { instruction: self.words(client, "What should Rein do?")?, selection })
    }

    fn question(&mut self, client: &Client) -> Result<Task> {
        let question = self.words(client, "What do you want to know?")?;
        Ok(Task::Ask { question, selection: self.selection() })
    }

    fn words(&mut self, client: &Client, prompt: &str) -> Result<String> {
        let given = self.arguments.instruction.clone();
        let words = given.map_or_else(|| questions::instruction(client, prompt), Ok)?;
        Ok(self.typed.insert(words).clone())
    }

    fn explain(&mut self, client: &Client) -> Result<Task> {
        Ok(match (&self.arguments.instruction, &self.arguments.diagnostic) {
            (Some(_), _) => self.question(client)?,
            (None, Some(_)) => tasks::explain_diagnostic(self.diagnostic()?),
            (None, None) => tasks::explain(self.place()?, &self.first_line()),
        })
    }

    fn path(&self) -> Result<PathBuf> {
        self.arguments
            .uri
            .as_ref()
            .and_then(|uri| self.files.project.path(uri))
            .context("open a file first")
    }

    fn selection(&self) -> Option<Span> {
        self.arguments.selection(self.files)
    }

    fn place(&self) -> Result<Span> {
        self.selection()
            .context("this command needs a cursor position, so choose it from the code actions")
    }

    fn first_line(&self) -> String {
        let line = self.selection().and_then(|span| {
            Some(Lines::new(&self.files.text(&span.path)?).line(span.start.line).to_owned())
        });
        line.unwrap_or_default()
    }

    fn diagnostic(&self) -> Result<Diagnostic> {
        let (uri, diagnostic) = self
            .arguments
            .uri
            .as_ref()
            .zip(self.arguments.diagnostic.as_ref())
            .context("open a file first")?;
        arguments::diagnostic(self.files, uri, diagnostic)
    }
}
