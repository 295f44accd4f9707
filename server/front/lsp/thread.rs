//! Keeps the editor's copy of a conversation up to date: through `rein/thread`, or on a chat page.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::chat_page::{self, ChatPage};
use super::documents::lsp_range;
use super::entries;
use super::presenter::Presenter;
use super::view::View;
use crate::run::runtime;
use crate::session::thread::{Entry, Thread};
use crate::text;

/// A reply streams in many small pieces, and the editor is told of them together.
const BATCH_TIME: Duration = Duration::from_millis(40);
/// Past this, an edit of the page is taken to be lost.
const ECHO_PATIENCE: Duration = Duration::from_secs(2);

/// Sends the whole thread now, and each change from here on.
pub fn watch(view: &mut View, is_new: bool) -> Result<()> {
    view.thread.told = Some(Vec::new());
    refresh(view, is_new)
}

pub fn schedule(presenter: &Arc<Presenter>, view: &mut View) {
    let is_shown = view.thread.told.is_some() || view.chat_page.is_some();
    if is_shown && !std::mem::replace(&mut view.thread.is_due, true) {
        let presenter = presenter.clone();
        runtime().spawn(async move {
            tokio::time::sleep(BATCH_TIME).await;
            runtime().spawn_blocking(move || {
                presenter.update(|view| {
                    view.thread.is_due = false;
                    // A journal that cannot be read is reported with the turn's outcome.
                    _ = refresh(view, false);
                });
            });
        });
    }
}

/// Shows the conversation in an editor that has no plugin.
pub fn open_page(view: &mut View, name: &str) -> Result<()> {
    let open = view
        .chat_page
        .as_ref()
        .and_then(|it| Some(view.client.documents.lock().at(&it.path)?.uri.clone()));
    match open {
        Some(uri) => view.client.focus(&uri),
        None => {
            let entries = read(view)?;
            let text = page_text(view, &entries) + "\n";
            let path = view.client.open_page(name, &text, view.request.origin.clone())?;
            view.chat_page = Some(ChatPage::new(path));
        }
    }
    Ok(())
}

fn read(view: &mut View) -> Result<Vec<Arc<Entry>>> {
    let thread = match &mut view.thread.source {
        Some(thread) => thread,
        none => none.insert(Thread::open(&view.id)?),
    };
    thread.entries(&view.status, &view.thread.streamed)
}

pub fn refresh(view: &mut View, is_new: bool) -> Result<()> {
    let entries = read(view)?;
    update_page(view, &entries);
    let Some(told) = &view.thread.told else { return Ok(()) };
    let current = entries::with_actions(view, entries);
    let is_same = |(old, new): &(&(Arc<Entry>, _), &(Arc<Entry>, _))| {
        (Arc::ptr_eq(&old.0, &new.0) || old.0 == new.0) && old.1 == new.1
    };
    let from = told.iter().zip(&current).take_while(is_same).count();
    if from < told.len().max(current.len()) {
        let changed = Vec::from_iter(
            current[from..].iter().map(|(it, actions)| entries::as_json(view, it, actions)),
        );
        let params = json!({"run": view.id, "isNew": is_new, "from": from, "entries": changed});
        view.client.connection.notify("rein/thread", params);
    }
    view.thread.told = Some(current);
    Ok(())
}

fn page_text(view: &View, entries: &[Arc<Entry>]) -> String {
    let activity = view.log.last().filter(|_| view.status.is_working);
    chat_page::render(&view.id, entries, activity.map(String::as_str))
}

/// The edit names no version, since it leaves alone the end of the page, where the user may be typing.
fn update_page(view: &mut View, entries: &[Arc<Entry>]) {
    let Some(path) = view.chat_page.as_ref().map(|it| it.path.clone()) else { return };
    let (client, wanted) = (view.client, page_text(view, entries));
    let Some(document) = client.documents.lock().at(&path).cloned() else { return };
    let shown = document.buffer.to_string();
    let Some((parts, page)) = chat_page::parse(&shown).zip(view.chat_page.as_mut()) else { return };
    // The positions of another edit would be wrong until the last one has arrived.
    if page
        .in_flight
        .take_if(|(sent, time)| sent == parts.thread || time.elapsed() > ECHO_PATIENCE)
        .is_none()
        && page.in_flight.is_some()
    {
        return;
    }
    let mut draft = parts.draft.to_owned();
    if let Some(sent) = page.sent_draft.take() {
        draft = draft.replacen(&sent, "", 1).trim().to_owned() + "\n";
    }
    if let Some(returned) = page.returned_draft.take() {
        draft = format!("{returned}\n{}", draft.trim_start());
    }
    let mut edits = text::minimal_edits(parts.thread, &wanted);
    if draft != parts.draft {
        edits.push(text::Edit { byte_range: parts.thread.len()..shown.len(), new_text: draft });
    }
    if edits.is_empty() || !client.capabilities().apply_edit {
        return;
    }
    let edits = edits.into_iter().map(
        |it| json!({"range": lsp_range(&document.buffer, it.byte_range), "newText": it.new_text}),
    );
    let edit = json!({"changes": {document.uri.as_str(): Vec::from_iter(edits)}});
    page.in_flight = Some((wanted, Instant::now()));
    client.connection.request_then(
        "workspace/applyEdit",
        json!({"label": "Rein", "edit": edit}),
        drop,
    );
}
