//! Puts a proposal or an answer before the user, in the way that their editor has.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::capabilities::Preview;
use super::presenter::Presenter;
use super::view::View;
use super::{details, findings, thread};
use crate::run::Evidence;
use crate::session::{Applied, ApplyMode};

/// For `rein.show`. It brings back a proposal that was discarded or undone, too.
pub fn on_request(presenter: &Arc<Presenter>) -> Result<()> {
    presenter.session()?.reopen();
    presenter.update(|view| {
        let outcome = view.outcome().context("this run has nothing to show yet")?;
        if outcome.proposal.is_empty() && outcome.answer.is_none() {
            view.announce("");
            return Ok(());
        }
        view.is_offered = true;
        show(presenter, view, Prompted::ByUser)
    })?;
    presenter.introduce();
    Ok(())
}

pub fn unasked(presenter: &Arc<Presenter>, view: &mut View) -> Result<()> {
    show(presenter, view, Prompted::ByRun)
}

/// A user who is still reading the diff gets the page anew, if that would tell them something.
pub fn refresh(presenter: &Arc<Presenter>, view: &mut View) -> Result<()> {
    let gist = view.outcome().map(|it| gist(&it.evidence));
    let is_news = view.status.is_pending() && view.is_page_in_front() && gist != view.shown;
    if is_news { unasked(presenter, view) } else { Ok(()) }
}

fn gist(evidence: &Evidence) -> (String, usize) {
    (evidence.word(), evidence.concerns.len())
}

/// Shows it once the user pauses, unless they have decided on it by then.
pub fn after_typing(presenter: &Arc<Presenter>, view: &View) {
    let state_changes = view.state_changes;
    presenter.later(Duration::ZERO, move |presenter| {
        presenter.update(|view| match view.state_changes == state_changes {
            true => unasked(presenter, view),
            false => Ok(()),
        })
    });
}

/// Shows an answer or a plan.
pub fn text(view: &mut View, markdown: &str) -> Result<()> {
    if view.client.capabilities().options.preview == Preview::Diff {
        return thread::open_page(view, "answer.md");
    }
    // A client with a chat shows the thread, so that must have the text by now.
    if view.thread.told.is_some() {
        thread::refresh(view, false)?;
    }
    let mut details = details::of(view);
    details["answer"] = markdown.into();
    view.client.connection.notify("rein/show", details);
    Ok(())
}

/// Takes a user who is reading this run's diff back to the chat, or else to the code.
pub fn leave_page(view: &View) {
    let chat = view
        .chat_page
        .as_ref()
        .and_then(|it| Some(view.client.documents.lock().at(&it.path)?.uri.clone()));
    if let Some(uri) =
        chat.as_ref().or(view.request.origin.as_ref()).filter(|_| view.is_page_in_front())
    {
        view.client.focus(uri);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Prompted {
    ByUser,
    ByRun,
}

fn show(presenter: &Arc<Presenter>, view: &mut View, prompted: Prompted) -> Result<()> {
    let Some(outcome) = view.outcome() else { return Ok(()) };
    if outcome.proposal.is_empty() {
        return text(view, outcome.answer.as_deref().unwrap_or_default());
    }
    let (client, is_pending) = (view.client, view.status.is_pending());
    match client.capabilities().options.preview {
        _ if !is_pending && !view.status.is_written() => {}
        Preview::Diff => {
            let name = format!("{}.diff", view.label(&outcome).replace(' ', "-").to_lowercase());
            let text = view.page(&outcome);
            let page = client.open_page(&name, &text, view.request.origin.clone())?;
            findings::mark_page(client, &page, &text, &outcome);
            view.shown = Some(gist(&outcome.evidence));
            view.pages.extend(is_pending.then_some(page));
        }
        Preview::Native if is_pending => {
            let is_open = client.preview.lock().as_ref().is_some_and(|it| it.0 == view.id);
            if !(is_open && view.status.is_in_preview) {
                view.state_changes += 1;
                let (presenter, state_changes) = (presenter.clone(), view.state_changes);
                client.spawn(move || in_native_preview(&presenter, state_changes, prompted));
            }
        }
        Preview::Native | Preview::Client => {
            client.connection.notify("rein/show", details::of(view))
        }
    }
    Ok(())
}

/// A proposal that the user asks for takes the place of the one in the preview. Any other waits,
/// since it could appear just as they click Apply.
fn in_native_preview(presenter: &Presenter, state_changes: u64, prompted: Prompted) -> Result<()> {
    let client = presenter.client;
    let own = Some((presenter.read(|view| view.id.clone()), state_changes));
    client.preview.wait_until(Duration::MAX, |shown| {
        let is_free = shown.is_none() || prompted == Prompted::ByUser;
        if is_free {
            shown.clone_from(&own);
        }
        is_free
    });
    let is_wanted =
        presenter.read(|it| it.state_changes == state_changes && it.status.is_pending());
    let apply = || presenter.session()?.apply(&ApplyMode::Preview).context("not applied");
    let applied = is_wanted.then(apply).transpose();
    client.preview.update(|shown| shown.take_if(|it| Some(&*it) == own.as_ref()));
    if applied? == Some(Applied::Discarded) {
        // VS Code gives the same answer when it refuses Apply because a file has changed.
        let has_typed = presenter.read(|view| {
            let files = client.snapshot(&view.request.project);
            view.outcome().is_some_and(|outcome| !files.is_base_of(&outcome.proposal))
        });
        let advice = ". Showing the proposal again merges it with your edits";
        let advice = if has_typed { advice } else { "" };
        client.connection.info(format!("discarded; nothing was changed{advice}"));
    }
    Ok(())
}
