//! Sends an edit to the editor, and finds out how much of it arrived.
//!
//! Editors answer "applied" after skipping an edit, so only their later texts are believed.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::client::Client;
use super::presenter::Presenter;
use super::snapshot::Snapshot;
use super::view::{View, shorten};
use super::workspace_edit;
use crate::run::{Cancelled, FileChange, Outcome, Proposal, Reporter};
use crate::session::{Delivery, State};
use crate::text::normalized;

/// Only an edit that did not arrive whole is waited for this long.
const ECHO_PATIENCE: Duration = Duration::from_secs(3);

pub fn send(
    presenter: &Presenter,
    changes: &Proposal,
    preview: Option<&Outcome>,
    reporter: &Reporter,
) -> Result<Delivery> {
    let client = presenter.client;
    let (id, project) = presenter.read(|view| (view.id.clone(), view.request.project.clone()));
    let files = client.snapshot(&project);
    if !files.is_base_of(changes) {
        return Ok(Delivery::Outdated);
    }
    let params = presenter.read(|view| parameters(view, &files, changes, preview))?;
    let has_lost_preview =
        || preview.is_some() && client.preview.lock().as_ref().is_none_or(|it| it.0 != id);
    reporter.ensure_running()?;
    ensure!(!has_lost_preview(), Cancelled);
    // Once it is sent it cannot be called back, so this wait is not cancelled.
    let reply = client.connection.request("workspace/applyEdit", params).blocking_recv();
    let refusal = match reply.ok().context(Cancelled)? {
        Ok(result) if result["applied"] == true => None,
        Ok(result) => Some(result["failureReason"].as_str().unwrap_or("no reason").to_owned()),
        Err(reason) => Some(reason),
    };
    if refusal.is_some() && preview.is_some() {
        // A preview that closed to make room for another says nothing of the user's wish.
        ensure!(!has_lost_preview(), Cancelled);
        // What is in the files now may come from the apply that replaced it.
        if reporter.ensure_running().is_err() {
            return Ok(Delivery::Declined);
        }
    }

    let is_untouched = || client.snapshot(&project).is_base_of(changes);
    let arrived = match &refusal {
        Some(_) if is_untouched() => 0,
        Some(_) => count_arrivals(client, &files, changes, Duration::ZERO, false),
        None => count_arrivals(client, &files, changes, ECHO_PATIENCE, preview.is_none()),
    };
    let delivery = match refusal {
        _ if arrived == changes.changes.len() => Delivery::Whole,
        _ if arrived > 0 => Delivery::Part,
        None if !is_untouched() => Delivery::Part,
        _ if preview.is_some() => return Ok(Delivery::Declined),
        None => bail!("the editor accepted the edit, but changed nothing"),
        Some(reason) if is_untouched() => bail!("the editor refused the edit: {reason}"),
        Some(_) => return Ok(Delivery::Outdated),
    };
    *client.last_edit.lock() = Some(id);
    Ok(delivery)
}

fn parameters(
    view: &View,
    files: &Snapshot,
    changes: &Proposal,
    preview: Option<&Outcome>,
) -> Result<Value> {
    changes.changes.iter().try_for_each(|change| files.ensure_up_to_date(&change.path))?;
    let command = if view.status.state == Some(State::Applied) { "undo" } else { "apply" };
    let mut edit = workspace_edit::build(view.client, files, changes).map_err(|error| {
        anyhow!("{error}. Save, and run `rein {command} {}` in a terminal", view.id)
    })?;
    let mut params = json!({"label": format!("Rein: {}", view.title())});
    if let Some(outcome) = preview {
        params["preview"] = json!(view.id);
        let remarks = outcome.evidence.remarks().map(|(word, it)| format!("; {word}: {it}"));
        let evidence = remarks.fold(outcome.evidence.headline(), |text, remark| text + &remark);
        // VS Code shows the edit's own label nowhere, so the title stands here too.
        let words = outcome
            .answer
            .as_ref()
            .map(|it| format!(" · The model says: {}", it.replace('\n', " ")));
        let description =
            format!("{evidence} · {}{}", shorten(&view.title()), words.unwrap_or_default());
        workspace_edit::annotate(
            &mut edit,
            &format!("Rein: {}", view.label(outcome)),
            &description,
        );
    }
    params["edit"] = edit;
    Ok(params)
}

/// How many files come to hold their new text within `patience`. An editor can change a file in a
/// buffer that it does not report, so its word is taken for those if `trusts_editor`.
fn count_arrivals(
    client: &Client,
    files: &Snapshot,
    changes: &Proposal,
    patience: Duration,
    trusts_editor: bool,
) -> usize {
    let mut arrived = BTreeSet::new();
    client.documents.wait_until(patience, |documents| {
        for FileChange { path, after, .. } in &changes.changes {
            let absolute_path = files.project.root.join(path);
            let has_arrived = match (after.as_deref().map(normalized), documents.at(&absolute_path))
            {
                (None, _) => !absolute_path.exists(),
                (Some(after), Some(open)) => normalized(&open.buffer.to_string()) == after,
                _ if trusts_editor => true,
                (Some(after), None) => {
                    files.on_disk(path).is_some_and(|it| normalized(&it) == after)
                }
            };
            arrived.extend(has_arrived.then_some(path));
        }
        arrived.len() == changes.changes.len()
    });
    arrived.len()
}
