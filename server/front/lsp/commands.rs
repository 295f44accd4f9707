//! The commands and their arguments. Each returns at once.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Diagnostic, Range, Uri};

use super::job::{Job, State};
use super::launch::{self, Kind};
use super::{Server, jobs, questions};
use crate::run::RunId;

type Handler = fn(&'static Server, Arguments) -> Result<()>;

/// Each command's name, the field that a plain string stands for, and its handler.
pub const ALL: [(&str, &str, Handler); 13] = [
    ("rein.fix", "run", fix),
    ("rein.fixAll", "uri", |server, it| launch::start(server, Kind::FixAll, it)),
    ("rein.do", "instruction", |server, it| launch::start(server, Kind::Do, it)),
    ("rein.explain", "instruction", |server, it| launch::start(server, Kind::Explain, it)),
    ("rein.test", "uri", |server, it| launch::start(server, Kind::Test, it)),
    ("rein.document", "uri", |server, it| launch::start(server, Kind::Document, it)),
    ("rein.review", "uri", |server, it| launch::start(server, Kind::Review, it)),
    ("rein.show", "run", show),
    ("rein.apply", "run", apply),
    ("rein.revise", "instruction", revise),
    ("rein.discard", "run", discard),
    ("rein.cancel", "run", cancel),
    ("rein.answer", "answer", answer),
];

#[derive(Deserialize)]
pub struct Arguments {
    pub uri: Option<Uri>,
    pub range: Option<Range>,
    pub diagnostic: Option<Diagnostic>,
    pub instruction: Option<String>,
    pub plan: Option<bool>,
    pub review: Option<bool>,
    pub attempts: Option<u32>,
    pub add_test: Option<bool>,
    run: Option<String>,
    answer: Option<String>,
}

pub fn parse(
    name: &str,
    values: Vec<Value>,
) -> Result<impl FnOnce(&'static Server) -> Result<()> + use<>> {
    let Some((_, string_field, handler)) = ALL.into_iter().find(|it| it.0 == name) else {
        bail!("there is no command {name}; there are {}", ALL.map(|it| it.0).join(", "));
    };
    let object = match values.into_iter().next() {
        None | Some(Value::Null) => json!({}),
        Some(Value::String(text)) => json!({string_field: text}),
        Some(object) => object,
    };
    let mut arguments: Arguments =
        serde_json::from_value(object).with_context(|| format!("bad argument for {name}"))?;
    arguments.instruction.take_if(|text| text.trim().is_empty());
    Ok(move |server: &'static Server| {
        let is_trusted = server.capabilities().is_trusted();
        ensure!(is_trusted, "checks run the project's code, so trust this workspace first");
        handler(server, arguments)
    })
}

fn fix(server: &'static Server, arguments: Arguments) -> Result<()> {
    let Some(run) = &arguments.run else { return launch::start(server, Kind::Fix, arguments) };
    launch::again_with_model(server, jobs::recall(server, run)?)
}

fn show(server: &'static Server, arguments: Arguments) -> Result<()> {
    let id = pending(server, &arguments).or_else(|_| {
        chosen(server, &arguments, |job| job.outcome.is_some(), "there is nothing to show yet")
    });
    let id = id.or_else(|error| match jobs::last_past(server) {
        Some(id) if arguments.run.is_none() => jobs::recall(server, &id.to_string()),
        _ => Err(error),
    })?;
    server.jobs.try_with(&id, Job::show_again)
}

fn apply(server: &'static Server, arguments: Arguments) -> Result<()> {
    server.jobs.try_with(&pending(server, &arguments)?, Job::apply)
}

fn discard(server: &'static Server, arguments: Arguments) -> Result<()> {
    server.jobs.try_with(&pending(server, &arguments)?, Job::discard)
}

fn revise(server: &'static Server, arguments: Arguments) -> Result<()> {
    let id = pending(server, &arguments)?;
    server.spawn(move || {
        let instruction = match arguments.instruction {
            Some(instruction) => instruction,
            None => questions::instruction(server, "What should be different?")?,
        };
        server.jobs.try_with(&id, |job| job.revise(instruction))
    });
    Ok(())
}

fn cancel(server: &'static Server, arguments: Arguments) -> Result<()> {
    let was_busy = match &arguments.run {
        Some(run) => server.jobs.with(&jobs::recall(server, run)?, Job::cancel) == Some(true),
        None => server.jobs.cancel_all(),
    };
    if !was_busy {
        server.editor.info("there is no run to cancel");
    }
    Ok(())
}

fn answer(server: &'static Server, arguments: Arguments) -> Result<()> {
    const NONE_WAITS: &str = "no run is waiting for an answer";
    let id = chosen(server, &arguments, |job| job.question.is_some(), NONE_WAITS)?;
    let answer = arguments.answer.context("rein.answer needs the answer as its argument")?;
    server.jobs.try_with(&id, |job| {
        job.question.take().context(NONE_WAITS)?.answer(answer);
        Ok(())
    })
}

fn pending(server: &'static Server, arguments: &Arguments) -> Result<RunId> {
    chosen(server, arguments, |job| job.state == State::Pending, "no proposal is pending")
}

/// The run that is named, or else the newest that fits.
fn chosen(
    server: &'static Server,
    arguments: &Arguments,
    fits: impl Fn(&Job) -> bool,
    otherwise: &'static str,
) -> Result<RunId> {
    if let Some(run) = &arguments.run {
        return jobs::recall(server, run);
    }
    let mut newest = None;
    server.jobs.each_newest_first(|job| {
        if newest.is_none() && fits(job) {
            newest = Some(job.id.clone());
        }
    });
    newest.context(otherwise)
}
