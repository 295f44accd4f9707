//! Finds the changes that no check reads, and the further checks that would.

use std::path::Path;

use anyhow::Result;

use super::Verifier;
use super::case::{Case, list};
use super::changes::Changes;
use super::trial::{Checked, Trial};
use crate::checks::finding::Stage;
use crate::checks::{Check, NONSENSE, Role, SharedCheck};
use crate::project::{has_extension, package_around, text_of};
use crate::run::Scope;
use crate::shadow::View;

/// Each costs a run of the tests.
const MAX_PROBED_FILES: usize = 6;

const PROSE: &[&str] = &["md", "markdown", "rst", "adoc"];
const DOCUMENT_FOLDERS: &[&str] = &["doc", "docs"];
const DOCUMENTS: &[&str] =
    &["README", "CHANGELOG", "CHANGES", "NEWS", "HISTORY", "CONTRIBUTING", "AUTHORS"];

/// These steer later runs.
const INSTRUCTIONS: &[&str] = &["AGENTS", "CLAUDE"];

impl Verifier {
    /// Adds the checks and tests of the features that changed Rust code waits for.
    pub(super) fn reach_gated_changes(&mut self, view: &View) -> Result<()> {
        let changes = Changes::new(view);
        let is_rust =
            |it: &crate::run::FileChange| it.after.is_some() && has_extension(&it.path, &["rs"]);
        for path in view.proposal().changes.into_iter().filter(is_rust).map(|it| it.path) {
            let (text, mut lines) = (text_of(view, &path), changes.written_lines(&path));
            let checked = self.trial(view)?.checked;
            // A build that fails may only have stopped short of the file.
            if checked.iter().any(|it| !it.report.reads(&path) && !it.report.succeeded) {
                continue;
            }
            for reader in checked.iter().filter(|it| it.report.reads(&path)) {
                lines.retain(|line| reader.check.passes_over(&path, &text, *line));
            }
            let Some(&line) = lines.first() else { continue };
            let (scope, mut further) = (Scope::Line { path: path.clone(), line }, Vec::new());
            for toolchain in &mut self.plan.toolchains {
                further.extend(
                    toolchain.for_scope(&self.runner.shadow, &self.origin, &scope)?.further,
                );
            }
            for (check, tests) in further.into_iter().filter_map(|it| Some((it.check, it.tests?))) {
                let is_passed_over = |line: &usize| check.passes_over(&path, &text, *line);
                if !lines.iter().all(is_passed_over)
                    && self.runner.report(&*check, view)?.reads(&path)
                {
                    lines.retain(is_passed_over);
                    self.plan.add(check);
                    self.plan.add(tests);
                }
            }
        }
        Ok(())
    }

    pub(super) fn weigh_unread(
        &mut self,
        case: &mut Case,
        view: &View,
        checks: &[SharedCheck],
        trial: &Trial,
    ) -> Result<()> {
        let (proposal, changes) = (view.proposal(), Changes::new(view));
        // A command that has come to pass can only have done so by reading the one changed file.
        if proposal.changes.len() == 1 && !self.targets.commands.is_empty() {
            return Ok(());
        }
        let (mut unread, mut probes) = (Vec::new(), 0..MAX_PROBED_FILES);
        let has_code = proposal.changes.iter().any(|it| !is_documentation(view, &it.path));
        let mut documents = Vec::new();
        for change in &proposal.changes {
            let (path, text) = (&change.path, text_of(view, &change.path));
            let mut readers = Vec::new();
            for checked in &trial.checked {
                let is_read = match change.after {
                    Some(_) => self.has_examined(checked, path),
                    None => self.runner.report(&*checked.check, &self.origin)?.reads(path),
                };
                readers.extend(is_read.then_some(&checked.check));
            }
            if readers.is_empty() {
                if has_code && is_documentation(view, path) {
                    documents.push(path.display());
                } else if !(probes.next().is_some()
                    && self.is_noticed_by_any(checks, view, path)?)
                {
                    unread.push(path.display().to_string());
                }
                continue;
            }
            let is_passed_over =
                |line: &usize| readers.iter().all(|it| it.passes_over(path, &text, *line));
            if let Some(line) = changes.written_lines(path).into_iter().find(is_passed_over) {
                unread.push(format!("{}:{line}, which is switched off here", path.display()));
            }
        }
        if !documents.is_empty() {
            case.saw(format!("the prose in {} is unchecked", list(&documents)));
        }
        if !unread.is_empty() {
            case.doubt(format!("no check reads {}", list(&unread)));
        }
        let is_new_module = |it: &&crate::run::FileChange| {
            it.before.is_none()
                && has_extension(&it.path, &["rs"])
                && unread.contains(&it.path.display().to_string())
        };
        for change in proposal.changes.iter().filter(is_new_module) {
            case.tell(format!(
                "{} is not compiled: no `mod` line declares it.",
                change.path.display()
            ));
        }
        Ok(())
    }

    /// A tool that stopped at its first pass has only examined a file for the targets of that pass.
    fn has_examined(&self, checked: &Checked, path: &Path) -> bool {
        let is_cut_short = checked.report.stopped_before(Stage::Names);
        let is_targets_file = self
            .targets
            .findings
            .iter()
            .any(|(key, target)| checked.keys.contains(key) && target.path() == path);
        is_targets_file && (checked.report.reads(path) || checked.report.read.is_empty())
            || (checked.report.reads(path) && !is_cut_short)
    }

    fn is_noticed_by_any(
        &mut self,
        checks: &[SharedCheck],
        view: &View,
        path: &Path,
    ) -> Result<bool> {
        for check in checks {
            let is_worth_a_run = match check.about().role {
                Role::Fast => false,
                Role::Tests => !has_extension(path, PROSE) && !has_extension(path, &["rs"]),
                Role::Goal | Role::Configured => true,
            };
            if is_worth_a_run && self.notices(&**check, view, path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a command that does not say what it reads fares worse with nonsense in `path`.
    pub(super) fn notices(&mut self, check: &dyn Check, view: &View, path: &Path) -> Result<bool> {
        let sound = self.runner.report(check, view)?;
        let is_named = check
            .about()
            .command
            .split([' ', '\'', '"'])
            .any(|it| Path::new(it.trim_start_matches("./")) == path);
        if sound.obstacle.is_some() || is_named {
            return Ok(sound.obstacle.is_none());
        }
        let mut spoilt = view.clone();
        spoilt.write(path, NONSENSE)?;
        let status = format!("Testing whether {} reads {}", check.about().tool, path.display());
        self.runner.shadow.reporter.status(status);
        let report = check.run(&self.runner.shadow, &spoilt)?;
        Ok(report.obstacle.is_none() && !report.succeeded && report.summary() != sound.summary())
    }
}

/// Prose that is there for people. Among the sources it may be a template or a prompt, and
/// `history` or `authors.txt` may be a script or data.
fn is_documentation(view: &View, path: &Path) -> bool {
    let (folder, stem) = (path.parent().unwrap_or(path), path.file_stem().unwrap_or_default());
    let is_in_documents = folder.iter().any(|part| DOCUMENT_FOLDERS.iter().any(|it| part == *it));
    let is_apart = is_in_documents || package_around(view, folder) == folder;
    if has_extension(path, PROSE) {
        let is_named = |name: &str| stem.eq_ignore_ascii_case(name);
        return !INSTRUCTIONS.iter().any(|it| is_named(it)) && (is_apart || is_named("README"));
    }
    is_apart
        && DOCUMENTS.iter().any(|name| stem == *name)
        && path.extension().is_none_or(|it| it == "txt")
}
