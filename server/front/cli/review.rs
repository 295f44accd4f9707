//! Lets the user at a terminal drop hunks of a proposal, or edit its text.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::report::{self, BOLD};
use super::terminal::Terminal;
use crate::run::{Proposal, Reporter, file_hunks, hunks};
use crate::session::{Amendment, EditedFile, Session, on_present_files};
use crate::shadow::View;
use crate::{platform, text};

/// Asks about each hunk in turn. `None` if the user keeps them all.
pub fn pick_hunks(
    terminal: &Terminal,
    reporter: &Reporter,
    session: &Session,
) -> Result<Option<Amendment>> {
    let (all, mut dropped) = (hunks(&pending(session)?), Vec::new());
    'hunks: for (hunk, number) in all.iter().zip(1..) {
        report::output(
            BOLD,
            &format!("{}:{} ({number} of {})", hunk.path.display(), hunk.lines.start, all.len()),
        );
        report::hunk(&hunk.diff);
        loop {
            let typed = terminal
                .prompt(reporter, "Keep this hunk? [Y]es, [n]o, or keep [a]ll the rest:")?;
            match typed.unwrap_or("a".into()).to_lowercase().as_str() {
                "" | "y" | "yes" => {}
                "n" | "no" => dropped.push(hunk.id.clone()),
                "a" | "all" => break 'hunks,
                _ => continue,
            }
            break;
        }
    }
    Ok((!dropped.is_empty()).then_some(Amendment::DropHunks(dropped)))
}

/// As `pick_hunks`, a file at a time.
pub fn pick_files(reporter: &Reporter, session: &Session) -> Result<Option<Amendment>> {
    let mut dropped = Vec::new();
    for change in &pending(session)?.changes {
        if !reporter.approve(format!("Keep the change to {}?", change.path.display()))? {
            dropped.extend(file_hunks(change).into_iter().map(|hunk| hunk.id));
        }
    }
    Ok((!dropped.is_empty()).then_some(Amendment::DropHunks(dropped)))
}

/// Opens copies of the proposed files in the user's editor. `None` if they change nothing.
pub fn edit(session: &Session) -> Result<Option<Amendment>> {
    let (proposal, folder) =
        (pending(session)?, tempfile::Builder::new().prefix("rein-proposal-").tempdir()?);
    let files = Vec::from_iter(
        proposal.changes.iter().filter_map(|it| Some((&it.path, it.after.as_deref()?))),
    );
    ensure!(!files.is_empty(), "the proposal only deletes files, so there is no text to edit");
    for (path, text) in &files {
        let copy = folder.path().join(path);
        fs::create_dir_all(copy.parent().unwrap_or(&copy)).and_then(|()| fs::write(&copy, text))?;
    }
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|it| std::env::var(it).ok().filter(|it| !it.is_empty()));
    let editor = named.unwrap_or_else(|| "vi".to_owned());
    // As git does it: the setting may hold options, and the names stay arguments.
    let mut command = Command::new(platform::shell("sh"));
    command
        .args(["-c", &format!("{editor} \"$@\""), "sh"])
        .args(files.iter().map(|it| folder.path().join(it.0)));
    let status = command.status().with_context(|| format!("cannot start `{editor}`"))?;
    ensure!(
        status.success(),
        "`{editor}` failed ({status}), so the proposal is unchanged; set EDITOR to use another editor"
    );

    let mut edited = Vec::new();
    for (path, base) in files {
        let saved = fs::read(folder.path().join(path)).map_err(Into::into).and_then(text::exactly);
        let text = match saved {
            Ok(text) => text,
            Err(error) => {
                let (path, kept) = (path.display(), folder.keep());
                let what = format!(
                    "your edits are kept in {}, since {path} cannot be read",
                    kept.display()
                );
                return Err(error.context(what));
            }
        };
        edited.extend((text != base).then(|| EditedFile {
            path: path.clone(),
            text,
            base: Some(base.to_owned()),
        }));
    }
    Ok((!edited.is_empty()).then_some(Amendment::EditFiles(edited)))
}

fn pending(session: &Session) -> Result<Proposal> {
    let outcome = session.proposed().filter(|_| session.status().is_pending());
    let disk = View::new(session.root(), Default::default());
    let outcome = outcome.context("no proposal is pending")?;
    Ok(on_present_files(&outcome.proposal, |path| disk.read(path).ok().flatten()).0)
}
