//! The user's own changes to a pending proposal: hunks that they drop, and text that they edit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::agent::rebase;
use crate::run::{FileChange, Proposal, hunks, without_hunks};
use crate::shadow::{Content, MAX_FILE_BYTES};
use crate::text;

pub enum Amendment {
    /// By their ids.
    DropHunks(Vec<String>),
    EditFiles(Vec<EditedFile>),
}

pub struct EditedFile {
    pub path: PathBuf,
    pub text: String,
    /// The proposed text that the user started from. Whatever has changed since then is kept.
    pub base: Option<String>,
}

/// `proposal` on the files as `read` gives them, and the files in which the two conflict. Those keep
/// the proposed text.
pub fn on_present_files(
    proposal: &Proposal,
    read: impl Fn(&Path) -> Content,
) -> (Proposal, Vec<PathBuf>) {
    let mut conflicts = Vec::new();
    let carry = |change: &FileChange| {
        let before = read(&change.path);
        let after = rebase::merge(change, before.clone()).unwrap_or_else(|| {
            conflicts.push(change.path.clone());
            change.after.clone()
        });
        FileChange { before, after, ..change.clone() }
    };
    (Proposal { changes: proposal.changes.iter().map(carry).collect() }, conflicts)
}

pub fn amended(
    proposal: &Proposal,
    amendment: &Amendment,
    read: impl Fn(&Path) -> Content,
) -> Result<Proposal> {
    let (mut proposal, conflicts) = on_present_files(proposal, read);
    match amendment {
        Amendment::DropHunks(ids) => {
            let known = hunks(&proposal);
            let are_known = ids.iter().all(|id| known.iter().any(|hunk| hunk.id == *id));
            ensure!(are_known, "the proposal no longer has that hunk; open the proposal again");
            proposal = without_hunks(&proposal, ids);
        }
        Amendment::EditFiles(files) => files.iter().try_for_each(|it| edit(&mut proposal, it))?,
    }
    proposal.changes.retain(|it| it.before != it.after || it.run_bit.is_some());
    // Its text would overwrite what the user has typed, unless they have just written that text themselves.
    let is_edited = |path: &PathBuf| matches!(amendment, Amendment::EditFiles(files) if files.iter().any(|it| it.path == *path));
    if let Some(change) =
        proposal.changes.iter().find(|it| conflicts.contains(&it.path) && !is_edited(&it.path))
    {
        anyhow::bail!(
            "{} has changed since the run, and that conflicts with the proposal; edit the proposed text of that file first",
            change.path.display()
        );
    }
    Ok(proposal)
}

/// An editor's buffer has neither the byte-order mark nor, always, the line endings of its file.
fn edit(proposal: &mut Proposal, EditedFile { path, text, base }: &EditedFile) -> Result<()> {
    let name = path.display();
    ensure!(
        text.len() as u64 <= MAX_FILE_BYTES,
        "{name} is over the limit of {} MiB",
        MAX_FILE_BYTES >> 20
    );
    let change = proposal.changes.iter_mut().find(|it| it.path == *path);
    let change = change.with_context(|| format!("the proposal does not change {name}"))?;
    let Some(proposed) = change.after.clone().or(change.before.clone()) else { return Ok(()) };
    let text = text::in_form_of(&proposed, text);
    let merged = match base.as_deref().filter(|_| change.after.is_some()) {
        Some(base) => text::merge(&text::in_form_of(&proposed, base), &text, &proposed),
        None => Some(text),
    };
    let merged = merged.with_context(|| {
        format!("the proposal for {name} changed while you edited it; open the proposal again")
    })?;
    // The empty side of a file that is created or deleted stands for no file.
    let has_empty_side = change.before.is_none() || change.after.is_none();
    change.after = (!merged.is_empty() || !has_empty_side).then(|| merged.into());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(file: &str, text: &str, base: &str) -> Result<Content> {
        let [before, after] =
            ["\u{feff}a\r\nb\r\nc\r\n", "\u{feff}A\r\nb\r\nc\r\n"].map(|it| Some(it.into()));
        let proposal = Proposal { changes: vec![FileChange::new("f", before, after)] };
        let edit = EditedFile { path: "f".into(), text: text.into(), base: Some(base.into()) };
        let mut amended =
            amended(&proposal, &Amendment::EditFiles(vec![edit]), |_| Some(file.into()))?;
        Ok(amended.changes.pop().and_then(|it| it.after))
    }

    #[test]
    fn an_edit_keeps_the_files_form_and_what_was_typed_in_the_file_meanwhile() {
        let typed = "\u{feff}a\r\nb\r\ntyped\r\n";
        let text = edited(typed, "mine\nb\nc\n", "A\nb\nc\n").unwrap();
        assert_eq!(text.as_deref(), Some("\u{feff}mine\r\nb\r\ntyped\r\n"));
        assert_eq!(edited(typed, "a\nb\nc\n", "A\nb\nc\n").unwrap(), None);
        let refusal = edited(typed, "A\nb\nmine\n", "A\nb\nc\n").unwrap_err();
        assert!(refusal.to_string().contains("changed while you edited it"));
    }
}
