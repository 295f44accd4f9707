//! A proposal in full, for a client that draws it.

use serde_json::{Value, json};

use super::view::{View, hunk_as_json};
use crate::run::{FileChange, Proposal, file_hunks};
use crate::session::on_present_files;
use crate::text::{self, Lines, Point, list};

/// A pending proposal is shown on the buffers as they are now, which is how it would be applied.
pub fn of(view: &View) -> Value {
    let outcome = view.status.outcome.as_ref();
    let checked = outcome.map(|it| it.proposal.clone()).unwrap_or_default();
    let files = view.client.snapshot(&view.request.project);
    let (shown, conflicts) = match view.status.is_pending() {
        true => on_present_files(&checked, |path| files.text(path).map(Into::into)),
        false => (checked.clone(), Vec::new()),
    };
    let changes = shown.changes.iter().map(|change @ FileChange { path, before, after, .. }| {
        let (uri, hunks) = (view.client.uri(&view.request.project, path), file_hunks(change));
        let hunks = Vec::from_iter(hunks.iter().map(hunk_as_json));
        json!({"uri": uri, "path": path.to_string_lossy(), "before": before, "after": after, "hunks": hunks})
    });
    let mut details = json!(view.info());
    details["changes"] = changes.collect();
    details["diff"] = shown.diff().into();
    details["log"] = view.log.clone().into();
    details["warning"] = warning(&checked, &shown, &conflicts).into();
    for remark in details["remarks"].as_array_mut().into_iter().flatten() {
        let mut pairs = checked.changes.iter().zip(&shown.changes);
        let pair = pairs.find(|it| remark["path"] == *it.0.path.to_string_lossy());
        if let Some((pair, line)) = pair.zip(remark["line"].as_u64()) {
            remark["line"] = moved_line(pair, line as usize).into();
        }
    }
    details
}

/// What `rein/written` says of each file that an apply or an undo has changed.
pub fn written_files(view: &View, written: &Proposal) -> Vec<Value> {
    let file = |change: &FileChange| {
        json!({
            "uri": view.client.uri(&view.request.project, &change.path),
            "path": change.path.to_string_lossy(),
            "isNew": change.before.is_none(),
            "isDeleted": change.after.is_none(),
            "hunks": Vec::from_iter(file_hunks(change).iter().map(hunk_as_json)),
        })
    };
    written.changes.iter().map(file).collect()
}

fn warning(
    checked: &Proposal,
    shown: &Proposal,
    conflicts: &[std::path::PathBuf],
) -> Option<String> {
    if !conflicts.is_empty() {
        let names = list(&Vec::from_iter(conflicts.iter().map(|it| it.display())));
        return Some(format!(
            "Your edits to {names} conflict with the proposal, so it cannot be applied as it is."
        ));
    }
    let changed =
        checked.changes.iter().zip(&shown.changes).filter(|(old, new)| old.before != new.before);
    let names = Vec::from_iter(changed.map(|it| it.0.path.display()));
    (!names.is_empty()).then(|| {
        format!("You have edited {} since the checks ran. Apply runs them again.", list(&names))
    })
}

fn moved_line((old, new): (&FileChange, &FileChange), line: usize) -> usize {
    let Some((old, new)) = old.after.as_ref().zip(new.after.as_ref()).filter(|it| it.0 != it.1)
    else {
        return line;
    };
    let offset = Lines::new(old).offset(Point { line, byte_column: 0 });
    Lines::new(new).point(text::map_offset(&text::minimal_edits(old, new), offset)).line
}
