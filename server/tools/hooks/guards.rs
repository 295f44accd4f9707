//! The built-in guards.

use std::path::Path;

use super::{Approval, Call, Hook, Ruling};
use crate::shadow::{Content, REDACTED, Sandbox, Shadow, View};
use crate::tools::shell::{self, Judgement};
use crate::tools::tool::{Reach, reject};
use crate::tools::{Effect, ToolError, Workspace, files, output, paths, reach};

/// Spells a path in its one true way, so that `./a/../b` or a link cannot get past a user's hook.
pub struct RealPaths;

impl Hook for RealPaths {
    fn before_tool(&self, workspace: &Workspace, call: &mut Call) -> Ruling {
        let written = call.argument("path");
        let is_link = || workspace.view.root().join(written).is_symlink();
        if (call.tool.reach == Reach::Path || call.tool.reach == Reach::Entry && !is_link())
            && !written.is_empty()
            && let Ok(path) = paths::resolve(workspace.view.root(), written)
            && path.to_str().is_some()
        {
            let slash = if written.ends_with('/') { "/" } else { "" };
            call.arguments["path"] = (files::shown(&path) + slash).into();
        }
        Ok(())
    }
}

/// Refuses a call, or has the user asked, by what its arguments reach.
pub struct Arguments;

impl Hook for Arguments {
    fn before_tool(&self, workspace: &Workspace, call: &mut Call) -> Ruling {
        let approval = match call.tool.reach {
            Reach::Nothing => None,
            Reach::Path | Reach::Entry => {
                let path = paths::resolve(workspace.view.root(), call.argument("path"))?;
                return check_path(workspace.shadow, &path, call.tool.effect);
            }
            Reach::Command => check_command(workspace.shadow, call.argument("command"))?,
            Reach::Url => {
                let url = call.argument("url");
                reach::unlisted_host(&workspace.shadow.config.settings.web, url)?.map(|host| {
                    let question = format!("Let the model fetch pages from {host}? First: {url}");
                    Approval { question, grant: Some(format!("host {host}")) }
                })
            }
            Reach::Server => {
                let name = &call.tool.spec.name;
                let first = output::clip(&call.arguments.to_string(), 400);
                let question = format!(
                    "Let the model use {name}, which runs outside the sandbox? First: {first}"
                );
                Some(Approval { question, grant: Some(format!("tool {name}")) })
            }
        };
        call.approvals.extend(approval);
        Ok(())
    }
}

fn check_path(shadow: &Shadow, path: &Path, effect: Effect) -> Ruling {
    let shown = path.display();
    if shadow.secrets().is_secret_file(path) {
        reject!("{shown} holds secrets, and is out of every tool's reach. Go on without it.");
    }
    if effect == Effect::Writes && path.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        reject!("{shown} is part of .git, which is read-only. Change the project's own files.");
    }
    Ok(())
}

fn check_command(shadow: &Shadow, command: &str) -> Result<Option<Approval>, ToolError> {
    let question = match shell::judge(&shadow.config.settings.tools, &shadow.config.root, command) {
        Judgement::Refused(reason) => reject!("Refused, and none of it ran: {reason}"),
        Judgement::Ask => format!("Run this command? {command}"),
        Judgement::Ordinary if shadow.isolation()?.sandbox == Sandbox::None => {
            format!("There is no sandbox here. Run this command? {command}")
        }
        Judgement::Ordinary | Judgement::Allowed => return Ok(None),
    };
    Ok(Some(Approval { question, grant: None }))
}

/// Holds every file that a call changed to the rules for paths, whichever tool changed it.
pub struct Changes;

impl Hook for Changes {
    fn after_tool(&self, workspace: &mut Workspace, before: &View, call: &mut Call) -> Ruling {
        for change in files::changes(before, &workspace.view).changes {
            let holds_mark =
                |text: &Content| text.as_deref().is_some_and(|it| it.contains(REDACTED));
            let ruling = paths::resolve(before.root(), &change.path.to_string_lossy())
                .and_then(|path| check_path(workspace.shadow, &path, Effect::Writes));
            if let Err(ToolError::Rejected(reason)) = ruling {
                workspace.view.set(&change.path, change.before)?;
                call.remarks.push(format!("[A change was dropped: {reason}]"));
            } else if holds_mark(&change.after)
                && change
                    .before
                    .as_deref()
                    .is_some_and(|text| workspace.shadow.secrets().redact(text) != text)
                && !holds_mark(&change.before)
            {
                reject!(
                    "Not done: {} holds a secret that you were shown redacted, and this would write the mark in its place. Use edit_file, and leave that value out.",
                    change.path.display()
                );
            } else if call.tool.reach == Reach::Command {
                let verb = if change.after.is_some() { "Changed" } else { "Deleted" };
                call.remarks.push(format!("[{verb} {}]", change.path.display()));
            }
        }
        Ok(())
    }
}

/// Keeps the values of secrets from the hooks that follow.
pub struct Redaction;

impl Hook for Redaction {
    fn after_tool(&self, workspace: &mut Workspace, _: &View, call: &mut Call) -> Ruling {
        call.text = workspace.shadow.secrets().redact(&call.text);
        Ok(())
    }
}
