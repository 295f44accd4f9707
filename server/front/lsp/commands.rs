//! The commands and their arguments. Each returns at once.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::launch::{self, Arguments};
use super::sessions::{Entry, Sessions};
use super::view::{Kind, View};
use super::{questions, show};
use crate::session::{Applied, ApplyMode, State};
use crate::text::count;

const HOW_TO_NAME_A_MODEL: &str = "Set `model` in Rein's settings, as PROVIDER/NAME";
const DISCARDED: &str = "discarded; nothing was changed";

type Handler = fn(&'static Sessions, Arguments) -> Result<()>;

/// Each command's name, the field that a plain string stands for, and its handler.
pub const ALL: [(&str, &str, Handler); 16] = [
    ("rein.fix", "run", fix),
    ("rein.fixAll", "uri", |sessions, it| launch::start(sessions, Kind::FixAll, it)),
    ("rein.do", "instruction", |sessions, it| launch::start(sessions, Kind::Do, it)),
    ("rein.explain", "instruction", |sessions, it| launch::start(sessions, Kind::Explain, it)),
    ("rein.test", "uri", |sessions, it| launch::start(sessions, Kind::Test, it)),
    ("rein.document", "uri", |sessions, it| launch::start(sessions, Kind::Document, it)),
    ("rein.review", "uri", |sessions, it| launch::start(sessions, Kind::Review, it)),
    ("rein.check", "instruction", launch::start_check),
    ("rein.show", "run", show),
    ("rein.apply", "run", apply),
    ("rein.revise", "instruction", revise),
    ("rein.allow", "run", |sessions, it| pending(sessions, &it)?.session.allow_flags()),
    ("rein.discard", "run", discard),
    ("rein.cancel", "run", cancel),
    ("rein.answer", "answer", answer),
    ("rein.undo", "run", undo),
];

pub fn parse(
    name: &str,
    values: Vec<Value>,
) -> Result<impl FnOnce(&'static Sessions) -> Result<()> + use<>> {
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
    Ok(move |sessions: &'static Sessions| {
        let is_trusted = sessions.client.capabilities().is_trusted();
        ensure!(is_trusted, "checks run the project's code, so trust this workspace first");
        handler(sessions, arguments)
    })
}

fn fix(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    let Some(run) = &arguments.run else { return launch::start(sessions, Kind::Fix, arguments) };
    let Entry { session, presenter } = sessions.find(run)?;
    let mut request = presenter.read(|view| view.request.clone());
    request.flags.insert("quick_fix".to_owned(), false.into());
    let expected = sessions.expect_run();
    sessions.client.spawn(move || {
        ensure!(
            session.has_model()?,
            "no model is named, so the quick fix stays. {HOW_TO_NAME_A_MODEL}"
        );
        if session.discard().is_ok() {
            sessions.client.connection.info(DISCARDED);
        }
        drop((session, presenter));
        let files = sessions.client.snapshot(&request.project);
        sessions.run(request, None, files, Some(expected))
    });
    Ok(())
}

fn show(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    let entry = match &arguments.run {
        Some(run) => sessions.find(run)?,
        None => match sessions.last_past() {
            Some(id) => sessions.find(&id.to_string())?,
            None => (sessions.newest(|view| view.status.is_pending()))
                .or_else(|| sessions.newest(|view| view.status.outcome.is_some()))
                .context("there is nothing to show yet")?,
        },
    };
    show::on_request(&entry.presenter)
}

fn apply(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    let (client, Entry { session, presenter }) = (sessions.client, pending(sessions, &arguments)?);
    let is_open = matches!(session.status().state, Some(State::Pending | State::PartlyApplied));
    ensure!(is_open, "this run has no pending proposal");
    let is_from_page = client.page_in_front().is_some();
    client.spawn(move || {
        match session.apply(&ApplyMode::Whole).context("not applied")? {
            Applied::Written { .. } if is_from_page => presenter.read(focus_change),
            Applied::Written { .. } => {}
            _ => client.connection.info("nothing was changed, and the proposal is still pending"),
        }
        Ok(())
    });
    Ok(())
}

/// The editor's undo works in the buffer that changed, so the user is taken there.
fn focus_change(view: &View) {
    let kept = view.changes().filter(|change| change.after.is_some());
    let uris: Vec<_> = kept.map(|it| view.client.uri(&view.request.project, &it.path)).collect();
    let origin = view.request.origin.as_ref().filter(|origin| uris.contains(origin));
    if let Some(uri) = origin.or(uris.first()).filter(|_| view.status.state == Some(State::Applied))
    {
        view.client.focus(uri);
    }
}

fn undo(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    let entry = chosen(sessions, &arguments, |it| it.status.is_applied, "no proposal is applied")?;
    sessions.client.spawn(move || {
        let undone = entry.session.undo().context("not undone")?;
        let files = count(undone.changes.changes.len(), "file");
        let kept = if undone.was_merged { ", and your later changes are kept" } else { "" };
        sessions.client.connection.info(format!("undone in {files}{kept}"));
        Ok(())
    });
    Ok(())
}

fn discard(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    pending(sessions, &arguments)?.session.discard()?;
    sessions.client.connection.info(DISCARDED);
    Ok(())
}

fn revise(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    let (client, Entry { session, presenter }) = (sessions.client, pending(sessions, &arguments)?);
    client.spawn(move || {
        let instruction = match arguments.instruction {
            Some(instruction) => instruction,
            None => questions::instruction(client, "What should be different?")?,
        };
        ensure!(session.has_model()?, "revising needs a model. {HOW_TO_NAME_A_MODEL}");
        let files = presenter.update(|view| {
            view.log.extend(view.status.can_revise.then(|| format!("Revising: {instruction}")));
            client.snapshot(&view.request.project)
        });
        files.warnings().iter().for_each(|warning| client.connection.warn(warning));
        session.revise(instruction).map(drop)
    });
    Ok(())
}

fn cancel(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    let was_busy = match &arguments.run {
        Some(run) => sessions.find(run)?.session.cancel(),
        None => sessions.cancel_all(),
    };
    if !was_busy {
        sessions.client.connection.info("there is no run to cancel");
    }
    Ok(())
}

fn answer(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    const NONE_WAITS: &str = "no run is waiting for an answer";
    let entry = chosen(sessions, &arguments, |view| view.question.is_some(), NONE_WAITS)?;
    let answer = arguments.answer.context("rein.answer needs the answer as its argument")?;
    let question = entry.presenter.update(|view| view.question.take()).context(NONE_WAITS)?;
    _ = question.reply.send(answer);
    Ok(())
}

fn pending(sessions: &Sessions, arguments: &Arguments) -> Result<Entry> {
    chosen(sessions, arguments, |view| view.status.is_pending(), "no proposal is pending")
}

/// The run that is named, or else the newest that fits.
fn chosen(
    sessions: &Sessions,
    arguments: &Arguments,
    fits: impl Fn(&View) -> bool,
    otherwise: &'static str,
) -> Result<Entry> {
    let Some(run) = &arguments.run else { return sessions.newest(fits).context(otherwise) };
    let entry = sessions.find(run)?;
    entry.presenter.update(|view| view.is_offered = true);
    Ok(entry)
}
