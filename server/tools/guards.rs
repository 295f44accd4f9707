//! The built-in guards.

use std::path::Path;

use super::call::{Approval, Call};
use super::error::{ToolError, reject};
use super::shell::{self, Decision};
use super::tool::{Effect, Target, Workspace};
use super::{external, files, output, paths};
use crate::run::{FileChange, renames};
use crate::shadow::{Content, REDACTED, Sandbox, Shadow, View};

/// Rewrites a path to its real form, so that `./a/../b` or a link cannot get past a user's hook.
pub fn normalize_path(workspace: &Workspace, call: &mut Call) {
    let written = call.argument("path");
    let is_link = || workspace.view.root().join(written).is_symlink();
    if (call.tool.target == Target::Path || call.tool.target == Target::Entry && !is_link())
        && !written.is_empty()
        && let Ok(path) = paths::resolve(workspace.view.root(), written)
        && path.to_str().is_some()
    {
        let slash = if written.ends_with('/') { "/" } else { "" };
        call.arguments["path"] = (files::shown(&path) + slash).into();
    }
}

/// Refuses a call, or notes that it needs approval, by what its arguments point at.
pub fn check_arguments(workspace: &Workspace, call: &mut Call) -> Result<(), ToolError> {
    let approval = match call.tool.target {
        Target::Nothing | Target::ApprovedServer => None,
        Target::Path | Target::Entry => {
            let resolve = if call.tool.effect == Effect::Reads {
                paths::resolve_for_reading
            } else {
                paths::resolve
            };
            let path = resolve(workspace.view.root(), call.argument("path"))?;
            return check_path(&workspace.shadow, &path, call.tool.effect);
        }
        Target::Command => check_command(workspace, call.argument("command"))?,
        Target::Url => {
            let url = call.argument("url");
            external::unlisted_host(&workspace.config.settings.web, url)?.map(|host| {
                let question = format!("Let the model fetch pages from {host}? First: {url}");
                Approval { question, grant: Some(format!("host {host}")) }
            })
        }
        Target::Server => {
            let name = &call.tool.spec.name;
            let first = output::clip(&call.arguments.to_string(), 400);
            let question =
                format!("Let the model use {name}, which runs outside the sandbox? First: {first}");
            Some(Approval { question, grant: Some(format!("tool {name}")) })
        }
    };
    call.approvals.extend(approval);
    Ok(())
}

fn check_path(shadow: &Shadow, path: &Path, effect: Effect) -> Result<(), ToolError> {
    let shown = path.display();
    if shadow.secrets().is_secret_file(path) {
        reject!("{shown} holds secrets, and is out of every tool's reach. Go on without it.");
    }
    if effect == Effect::Writes && path.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        reject!("{shown} is part of .git, which is read-only. Change the project's own files.");
    }
    Ok(())
}

fn check_command(workspace: &Workspace, command: &str) -> Result<Option<Approval>, ToolError> {
    let question =
        match shell::decide(&workspace.config.settings.tools, &workspace.config.root, command) {
            Decision::Refused(reason) => reject!("Refused, and none of it ran: {reason}"),
            Decision::Ask => format!("Run this command? {command}"),
            Decision::Ordinary if workspace.shadow.isolation()?.sandbox == Sandbox::None => {
                format!("There is no sandbox here. Run this command? {command}")
            }
            Decision::Ordinary | Decision::Allowed => return Ok(None),
        };
    Ok(Some(Approval { question, grant: None }))
}

/// A model moves a script by writing it anew and deleting it, which would cost it its run bit.
fn keep_run_bits(view: &mut View, latest: &[FileChange]) -> anyhow::Result<()> {
    let is_latest = |file: &FileChange| {
        latest.iter().any(|it| it.path == file.path && (it.before.is_none() || it.after.is_none()))
    };
    for (old, new) in renames(&view.proposal().changes) {
        if old.run_bit == Some(false) && (is_latest(old) || is_latest(new)) {
            view.set_run_bit(&new.path, true)?;
        }
    }
    Ok(())
}

/// Holds every file that a call changed to the rules for paths, whichever tool changed it.
pub fn check_changes(
    workspace: &mut Workspace,
    before: &View,
    call: &mut Call,
) -> Result<(), ToolError> {
    let changes = files::changes(before, &workspace.view).changes;
    keep_run_bits(&mut workspace.view, &changes)?;
    for change in changes {
        let holds_mark = |text: &Content| text.as_deref().is_some_and(|it| it.contains(REDACTED));
        let allowed = paths::resolve(before.root(), &change.path.to_string_lossy())
            .and_then(|path| check_path(&workspace.shadow, &path, Effect::Writes));
        if let Err(ToolError::Rejected(reason)) = allowed {
            workspace.view.set_as_in(&change.clone().reversed(), change.before)?;
            call.remarks.push(format!("[A change was dropped: {reason}]"));
        } else if holds_mark(&change.after)
            && change.before.as_deref().is_some_and(|text| workspace.redact(text) != text)
            && !holds_mark(&change.before)
        {
            reject!(
                "Not done: {} holds a secret that you were shown redacted, and this would write the mark in its place. Use edit_file, and leave that value out.",
                change.path.display()
            );
        } else if call.tool.target == Target::Command {
            let verb = if change.after.is_some() { "Changed" } else { "Deleted" };
            call.remarks.push(format!("[{verb} {}]", change.path.display()));
        }
    }
    Ok(())
}
