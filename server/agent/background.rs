//! What an engineer would know before they touched the problem: the other errors, what has just
//! been changed, and the versions in use.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::attachments;
use super::role::Role;
use super::run::Run;
use crate::context;
use crate::project::summary::{Summary, summary};
use crate::project::{MANIFESTS, skim};
use crate::run::{Cancelled, Diagnostic, Scope, Task};
use crate::shadow::Listing;
use crate::text::{self, Lines, words};

const MAX_ERRORS: usize = 20;
/// In a larger project, finding all of its errors would keep the model waiting for minutes.
const MAX_SURVEYED_FILES: usize = 10_000;

/// For a fix, the errors with the same cause. For an instruction, those that the project has now,
/// unless the editor has listed them.
pub fn other_errors(run: &mut Run) -> Result<String> {
    let (view, task) = (run.view.clone(), run.task().clone());
    let is_wanted = run.assignment.attachments.errors.is_empty() && !run.conversation.has_begun();
    let scope = match &task {
        _ if !is_wanted => None,
        Task::Do { selection: Some(place), .. } => Some(Scope::File(place.path.clone())),
        Task::Do { instruction, .. }
            if Listing::of(view.root()).files.len() > MAX_SURVEYED_FILES =>
        {
            let named = attachments::places(run, instruction, &run.assignment.attachments);
            named.into_iter().next().map(|it| Scope::File(it.path))
        }
        Task::Do { .. } => Some(Scope::Package("".into())),
        _ => None,
    };
    let verifier = run.checks.verifier()?;
    let errors = match (task, scope) {
        (Task::Fix { goal: None, .. }, _) => verifier.related_errors(&view)?,
        (_, Some(scope)) => {
            match verifier.errors_in(&scope) {
                Err(error) if error.is::<Cancelled>() => return Err(error),
                // A check that cannot run is reported with the verdict.
                errors => errors.unwrap_or_default(),
            }
        }
        _ => Vec::new(),
    };
    let mut lines =
        Vec::from_iter(errors.iter().take(MAX_ERRORS).map(|it| it.diagnostic.to_string()));
    lines.extend(
        (errors.len() > MAX_ERRORS).then(|| format!("and {} more", errors.len() - MAX_ERRORS)),
    );
    Ok(lines.join("\n"))
}

/// The hunks of the user's uncommitted change that hold a name from an error or from its line. A
/// manifest's count if they name something that the error's file uses.
pub fn explaining_change(run: &Run, targets: &[Diagnostic]) -> String {
    let (mut in_errors, mut in_files) = (HashSet::new(), HashSet::new());
    for target in targets.iter().take(MAX_ERRORS).filter(|it| it.span.path.is_relative()) {
        let code = skim(&run.view, &target.span.path);
        let quoted = target.message.split(['`', '"', '\'']).skip(1).step_by(2);
        let called = Lines::new(&code).line(target.span.start.line).split_inclusive('(');
        let called = called.filter_map(|it| words(it.strip_suffix('(')?).last());
        in_errors.extend(
            quoted.flat_map(words).chain(called).filter(|it| it.len() > 2).map(str::to_owned),
        );
        in_files.extend(words(&code).map(str::to_owned));
    }
    if targets.is_empty() {
        return String::new();
    }
    let mut shown = String::new();
    for change in context::uncommitted(&run.view) {
        let (diff, is_manifest) =
            (change.diff(), MANIFESTS.iter().any(|it| change.path.ends_with(it)));
        let has_target = targets.iter().any(|it| it.span.path == change.path);
        let explains = |hunk: &&str| {
            let mut changed = hunk.lines().filter_map(|it| it.strip_prefix(['+', '-']));
            changed.any(|line| match is_manifest {
                true => {
                    words(&line.replace('-', "_")).next().is_some_and(|it| in_files.contains(it))
                }
                false => words(line).any(|it| in_errors.contains(it)),
            })
        };
        let is_source = context::syntax::Language::of(&change.path).is_some() || has_target;
        let mut parts = diff.split("\n@@");
        let head = parts.next().unwrap_or_default();
        let hunks = Vec::from_iter(parts.filter(explains));
        if (is_source || is_manifest) && !hunks.is_empty() {
            shown += &format!("{head}\n@@{}\n", hunks.join("\n@@").trim_end());
        }
    }
    run.shadow.secrets().redact(&shown)
}

/// `path` is a file of the package at hand, and `code` the task with its problem.
pub fn project(run: &Run, path: Option<&Path>, code: &str) -> String {
    let with_file = |it: &Path| summary(&run.view, it, &format!("{code}{}", skim(&run.view, it)));
    let Some(Summary { versions, dependencies, manifest_for_new }) = path.and_then(with_file)
    else {
        return String::new();
    };
    let mut lines =
        Vec::from_iter((!versions.is_empty()).then(|| format!("{}.", versions.join("; "))));
    lines.extend(dependencies.iter().map(|it| format!("- {}", text::cut(it, 300))));
    if run.role == Role::Editor && !run.config.settings.sandbox.network {
        lines.push(match manifest_for_new {
            Some(manifest) => format!("Commands have no network. To add a dependency, write it into {manifest}: Rein asks the user, and downloads it."),
            None => "Commands have no network, so you cannot install a dependency. If one is needed, declare it and tell the user to install it.".to_owned(),
        });
    }
    run.shadow.secrets().redact(&lines.join("\n"))
}
