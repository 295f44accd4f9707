//! A proposal as a `WorkspaceEdit`: minimal edits, against the versions that the editor has.

use std::path::Path;

use anyhow::{Result, ensure};
use ls_types::ResourceOperationKind::{Create, Delete, Rename};
use ls_types::{Position, Range};
use serde_json::{Map, Value, json};

use super::client::Client;
use super::documents::lsp_range;
use super::snapshot::Snapshot;
use crate::run::{FileChange, Proposal};
use crate::text::{self, Buffer, Encoding};

const EVIDENCE: &str = "evidence";
const CONFIRM: &str = "confirm";

pub fn build(client: &Client, snapshot: &Snapshot, proposal: &Proposal) -> Result<Value> {
    let capabilities = client.capabilities();
    ensure!(capabilities.apply_edit, "this editor does not let Rein apply edits");
    let uri = |path: &Path| client.uri(&snapshot.project, path);
    let edit = |path: &Path, before: &str, after: &str| {
        let version = snapshot.document(path).map(|document| document.version);
        let edits = text_edits(before, after, capabilities.encoding);
        json!({"textDocument": {"uri": uri(path), "version": version}, "edits": edits})
    };
    let can = |operation| capabilities.file_operations.contains(&operation);
    let mut deleted: Vec<&FileChange> = proposal.deletions().collect();
    // File operations reach the disk at once, so they follow the edits that can be refused.
    let (mut changes, mut operations) = (Vec::new(), Vec::new());
    for FileChange { path, before, after, .. } in &proposal.changes {
        snapshot.ensure_tracked(path)?;
        let Some(text) = after else { continue };
        if let Some(before) = before {
            // A byte-order mark that is new must go into the buffer, or it would not be saved.
            let shown = snapshot.as_shown(path, before);
            let is_marked = shown.len() < before.len();
            changes.push(edit(
                path,
                shown,
                if is_marked { snapshot.as_shown(path, text) } else { text },
            ));
        } else if let Some(index) = deleted.iter().position(|it| it.before == *after && can(Rename))
        {
            let old_uri = uri(&deleted.remove(index).path);
            operations.push(json!({"kind": "rename", "oldUri": old_uri, "newUri": uri(path)}));
        } else {
            ensure!(can(Create), "this editor does not let Rein create files");
            operations.extend([json!({"kind": "create", "uri": uri(path)}), edit(path, "", text)]);
        }
    }
    ensure!(deleted.is_empty() || can(Delete), "this editor does not let Rein delete files");
    operations.extend(deleted.iter().map(|it| json!({"kind": "delete", "uri": uri(&it.path)})));
    changes.extend(operations);
    if capabilities.document_changes {
        return Ok(json!({"documentChanges": changes}));
    }
    let by_uri = changes.iter().filter_map(|change| {
        Some((change["textDocument"]["uri"].as_str()?.to_owned(), change["edits"].clone()))
    });
    Ok(json!({"changes": by_uri.collect::<Map<_, _>>()}))
}

/// Makes the editor open its own preview. Only what needs confirmation starts unticked: an empty
/// edit, and the operations that remove a file.
pub fn annotate(edit: &mut Value, label: &str, description: &str) {
    let Some(changes) = edit.get_mut("documentChanges").and_then(Value::as_array_mut) else {
        return;
    };
    let mut is_opened = false;
    for change in changes.iter_mut() {
        if let Some(edits) = change.get_mut("edits").and_then(Value::as_array_mut) {
            edits.iter_mut().for_each(|edit| edit["annotationId"] = EVIDENCE.into());
            if !std::mem::replace(&mut is_opened, true) {
                let start = json!({"line": 0, "character": 0});
                let range = json!({"start": start, "end": start});
                edits.insert(0, json!({"range": range, "newText": "", "annotationId": CONFIRM}));
            }
        } else {
            change["annotationId"] =
                if change["kind"] == "create" { EVIDENCE } else { CONFIRM }.into();
        }
    }
    let removes = changes.iter().any(|it| it["kind"] == "delete" || it["kind"] == "rename");
    let confirm = match removes {
        true => "Tick the files to delete or rename",
        false => "Nothing changes until you apply",
    };
    edit["changeAnnotations"] = json!({
        EVIDENCE: {"label": label, "description": description},
        CONFIRM: {"label": confirm, "needsConfirmation": true},
    });
}

fn text_edits(before: &str, after: &str, encoding: Encoding) -> Vec<Value> {
    if before.is_empty() {
        // Neovim's empty buffer has one line, which would be left over after a mere insertion.
        let range = Range::new(Position::new(0, 0), Position::new(1, 0));
        return vec![json!({"range": range, "newText": after})];
    }
    let buffer = Buffer::new(before, encoding);
    let mut edits = text::minimal_edits(before, after);
    // Neovim adds a blank line to text that is inserted after the last line's end, so the same
    // lines go in before it.
    let ending = if before.ends_with("\r\n") { "\r\n" } else { "\n" };
    if let (Some(place), [earlier @ .., last]) =
        (before.strip_suffix(ending).map(str::len), &mut edits[..])
        && last.byte_range.start == before.len()
        && earlier.last().is_none_or(|it| it.byte_range.end <= place)
        && let Some(lines) = last.new_text.strip_suffix(ending)
    {
        (last.byte_range, last.new_text) = (place..place, format!("{ending}{lines}"));
    }
    edits
        .into_iter()
        .map(|it| json!({"range": lsp_range(&buffer, it.byte_range), "newText": it.new_text}))
        .collect()
}
