//! `rein.check`: judges the uncommitted change, and puts what is wrong with it on its lines.

use std::sync::Arc;

use anyhow::Result;
use ls_types::MessageType;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::client::Client;
use super::findings;
use super::progress::Progress;
use super::snapshot::Snapshot;
use crate::run::{
    Cancelled, Diagnostic, Event, Goal, Reporter, RunId, Scope, Span, Task, Verdict, Watcher,
};
use crate::session::check::{self, Problem, Request, Source, Subject};
use crate::session::tasks;
use crate::text::clip;

const MAX_DETAIL_BYTES: usize = 1000;

/// Travels in a diagnostic's `data`, so that fixing it starts the right kind of run.
#[derive(Serialize, Deserialize)]
struct Origin {
    source: Source,
    message: String,
}

/// `task` is what the user says that the change is for.
pub fn run(
    client: &'static Client,
    files: &Snapshot,
    task: Option<String>,
    flags: Map<String, Value>,
) -> Result<()> {
    let id = RunId::generate();
    let progress = Progress::begin(client, &id, "Checking the uncommitted change");
    let reporter = Reporter::default().with(Arc::new(Steps { client, progress }));
    // An earlier check's result would be out of date.
    client.check.lock().replace((id.clone(), reporter.clone())).inspect(|it| it.1.cancel());
    files.warnings().iter().for_each(|warning| client.connection.warn(warning));
    let request = Request {
        subject: Subject { buffers: files.unsaved(), ..Subject::default() },
        task,
        overrides: client.overrides(&flags),
        ..Request::default()
    };
    let judged = check::run(&files.project.root, &request, &reporter);
    let is_latest = client.check.lock().take_if(|it| it.0 == id).is_some();
    drop(reporter);
    if is_latest && judged.as_ref().is_err_and(|it| it.is::<Cancelled>()) {
        client.connection.info(format!("cancelled: {Cancelled}"));
    }
    let judged = judged?;
    if is_latest {
        findings::replace(client, files, &Vec::from_iter(judged.problems.iter().map(finding)));
        let (kind, text) = match judged.evidence.verdict {
            Verdict::Clean => (MessageType::INFO, judged.evidence.reason),
            Verdict::Verified => (MessageType::INFO, format!("your change is {}", judged.evidence)),
            _ => (
                MessageType::WARNING,
                format!("your change is not verified: {}", judged.evidence.reason),
            ),
        };
        client.connection.show(kind, text);
    }
    Ok(())
}

/// Stops the check that is running, or only the one with this id. Returns whether there was one.
pub fn cancel(client: &Client, id: Option<&str>) -> bool {
    let running = client.check.lock();
    running
        .as_ref()
        .filter(|it| id.is_none_or(|id| it.0.to_string() == id))
        .inspect(|it| it.1.cancel())
        .is_some()
}

/// The run that fixes one of Rein's own diagnostics. `data` is as the editor handed it back.
pub fn task_for(diagnostic: Diagnostic, data: Option<&Value>) -> Task {
    let Some(Origin { source, message }) = data.and_then(|it| Origin::deserialize(it).ok()) else {
        return tasks::address(diagnostic);
    };
    match source {
        Source::Tool { name, code } => {
            let own = Diagnostic { source: name, code, message, ..diagnostic };
            Task::Fix { scope: Scope::Diagnostic(Box::new(own)), goal: None }
        }
        Source::Command(command) => {
            let goal = Goal { command, folder: Default::default() };
            Task::Fix { scope: Scope::File(diagnostic.span.path), goal: Some(goal) }
        }
        Source::Flag | Source::Concern => tasks::address(Diagnostic { message, ..diagnostic }),
    }
}

fn finding(problem: &Problem) -> findings::Finding {
    let message = format!(
        "{}: {}\n{}",
        problem.label(),
        problem.message,
        clip(&problem.detail, MAX_DETAIL_BYTES)
    );
    let diagnostic = Diagnostic {
        span: Span::line(&problem.path, problem.line.unwrap_or(1)),
        severity: problem.severity(),
        source: None,
        code: Some(problem.kind.clone()),
        message: message.trim_end().to_owned(),
        notes: Vec::new(),
        rendered: None,
    };
    let origin = Origin { source: problem.source.clone(), message: problem.message.clone() };
    findings::Finding { diagnostic, data: Some(json!(origin)) }
}

struct Steps {
    client: &'static Client,
    progress: Option<Progress>,
}

impl Watcher for Steps {
    fn on_event(&self, event: &Event) {
        match (event, &self.progress, event.headline()) {
            (Event::Notice { text }, ..) => self.client.connection.warn(text),
            (_, Some(progress), Some(line)) => progress.report(&line),
            _ => {}
        }
    }
}
