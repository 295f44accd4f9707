//! The commands and their arguments. Each returns at once.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::sessions::{Entry, Sessions, Start};
use super::view::{Kind, View};
use super::{bridge, chat, launch, show};
use crate::session::{Accepted, Amendment, Applied, ApplyMode, EditedFile, State, tasks};
use crate::text::count;

const HOW_TO_NAME_A_MODEL: &str = "Set `model` in Rein's settings, as PROVIDER/NAME";
const DISCARDED: &str = "discarded; nothing was changed";

type Handler = fn(&'static Sessions, Arguments) -> Result<()>;

/// Each command's name, the field that a plain string stands for, and its handler.
pub const ALL: [(&str, &str, Handler); 19] = [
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
    ("rein.ask", "instruction", |sessions, it| launch::start(sessions, Kind::Ask, it)),
    ("rein.chat", "instruction", chat::chat),
    ("rein.amend", "run", amend),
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
    let entry = sessions.find(run)?;
    // A later turn's task is not the one that the session began with.
    if entry.session.status().turn_number > 0 {
        let mut arguments = arguments;
        arguments.instruction = Some(tasks::FIND_A_BETTER_FIX.to_owned());
        return chat::revise(sessions, entry, arguments);
    }
    let Entry { session, presenter } = entry;
    let mut request = presenter.read(|view| view.request.clone());
    request.flags.insert("quick_fix".to_owned(), false.into());
    let expected = sessions.expect_run();
    sessions.client.spawn(move || {
        ensure!(
            session.has_model()?,
            "no model is set, so the quick fix stays. {HOW_TO_NAME_A_MODEL}"
        );
        if session.discard().is_ok() {
            sessions.client.connection.info(DISCARDED);
        }
        drop((session, presenter));
        let files = sessions.client.snapshot(&request.project);
        let start = Start {
            request,
            attachments: Default::default(),
            comment_removal: None,
            files,
            expected: Some(expected),
        };
        sessions.start(start)?.session.work().map(drop)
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
        let advice = entry.presenter.read(|view| bridge::tell_written(view, &undone.changes));
        let advice = advice.map(|it| format!(". {it}")).unwrap_or_default();
        sessions.client.connection.info(format!("undid the change to {files}{kept}{advice}"));
        Ok(())
    });
    Ok(())
}

fn discard(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    pending(sessions, &arguments)?.session.discard()?;
    sessions.client.connection.info(DISCARDED);
    Ok(())
}

/// Without a run it means the pending proposal, or else the latest conversation.
fn revise(sessions: &'static Sessions, arguments: Arguments) -> Result<()> {
    let entry = match pending(sessions, &arguments) {
        Err(_) if arguments.run.is_none() => {
            latest(sessions)?.context("no runs yet in this project")?
        }
        entry => entry?,
    };
    chat::revise(sessions, entry, arguments)
}

fn latest(sessions: &Sessions) -> Result<Option<Entry>> {
    let past = || sessions.last_past().map(|id| sessions.find(&id.to_string()));
    sessions.newest(|_| true).map(Ok).or_else(past).transpose()
}

fn amend(sessions: &'static Sessions, mut arguments: Arguments) -> Result<()> {
    let amendment = match (arguments.hunks.take(), arguments.files.take()) {
        (Some(ids), None) => Amendment::DropHunks(ids),
        (None, Some(files)) => Amendment::EditFiles(
            files
                .into_iter()
                .map(|it| EditedFile { path: it.path, text: it.text, base: it.base })
                .collect(),
        ),
        _ => bail!("rein.amend needs either `hunks` to drop, or edited `files`"),
    };
    // Done here, so that an Apply which follows it cannot overtake it.
    let session = pending(sessions, &arguments)?.session;
    match session.amend(&amendment).context("the proposal is unchanged")? {
        Accepted::Begun => sessions.client.spawn(move || session.work().map(drop)),
        Accepted::Handled if session.status().state == Some(State::Discarded) => {
            sessions.client.connection.info(DISCARDED);
        }
        Accepted::Handled => {}
    }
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
