//! Which checks a task uses: those of its scope, widened to every file that it changes.
//!
//! Invariant: checks are only ever added, and are chosen from the project without its edits. An
//! existing change can add to them.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::targets::Targets;
use crate::checks::{Chosen, Role, Selection, Selector, SharedCheck, ShellCheck};
use crate::config::Config;
use crate::context::syntax::Language;
use crate::project::{MANIFESTS, nearest_with, package_around};
use crate::run::{FileChange, Goal, Scope, Task};
use crate::shadow::{Shadow, View};

/// What is known of a change that exists already.
#[derive(Debug, Clone)]
pub struct Existing {
    /// What it was meant to do, in the user's own words.
    pub task: Option<String>,
    /// A command that must pass too.
    pub goal: Option<Goal>,
    /// Its parts that cannot be read, each with the cause.
    pub unseen: BTreeMap<PathBuf, String>,
}

pub struct Plan {
    pub task: Task,
    pub existing: Option<Existing>,
    /// The user's own words: the instruction, and any that followed.
    pub request: String,
    /// The project with no edits.
    pub origin: View,
    pub targets: Targets,
    /// It keeps what it has learnt of the project from one plan to the next.
    pub selector: Arc<Mutex<Selector>>,
    /// The checks that run whichever files are changed.
    pub fixed: Vec<SharedCheck>,
    /// The last set of changed files, with their checks.
    widened: Option<(Vec<PathBuf>, Chosen)>,
}

impl Plan {
    pub fn new(config: &Config, view: &View, task: &Task) -> Self {
        Self::with_selector(config, view, task, Arc::new(Mutex::new(Selector::new(view))))
    }

    /// A plan for another task on the same files.
    pub fn next(&self, config: &Config, task: &Task) -> Self {
        Self::with_selector(config, &self.origin, task, self.selector.clone())
    }

    fn with_selector(
        config: &Config,
        view: &View,
        task: &Task,
        selector: Arc<Mutex<Selector>>,
    ) -> Self {
        let (task, origin) = (task.clone(), view.without_edits());
        let goal = match &task {
            Task::Fix { goal: Some(goal), .. } => Some(ShellCheck::goal(&origin, goal, config)),
            _ => None,
        };
        let commands = config.settings.check.iter().filter(|it| it.language_server.is_none());
        let configured: Vec<_> = commands.map(|it| ShellCheck::configured(&origin, it)).collect();
        let (targets, fixed, widened) = Default::default();
        let request = task.instruction().unwrap_or_default().to_owned();
        let mut plan =
            Self { task, existing: None, request, origin, targets, selector, fixed, widened };
        goal.into_iter().chain(configured).for_each(|check| plan.add(Arc::new(check)));
        plan
    }

    pub fn add(&mut self, check: SharedCheck) {
        if !self.is_fixed(&check) {
            self.fixed.push(check);
            self.widened = None;
        }
    }

    pub fn is_fixed(&self, check: &SharedCheck) -> bool {
        self.fixed.iter().any(|it| it.about().key() == check.about().key())
    }

    /// Whether only an example that depends on the change calls for `check`.
    pub fn is_for_example(&self, check: &SharedCheck) -> bool {
        self.widened.iter().any(|(_, chosen)| chosen.for_examples.contains(&check.about().key()))
    }

    pub fn with_role(&self, role: Role) -> Vec<SharedCheck> {
        self.fixed.iter().filter(|check| check.about().role == role).cloned().collect()
    }

    /// The fast checks that can find the problems in `scope`.
    pub fn for_scope(&self, shadow: &Shadow, scope: &Scope) -> Result<Selection> {
        self.selector.lock().for_scope(shadow, scope)
    }

    /// The tests and the slow commands that a change in `scope` would be held to.
    pub fn slow_checks(&self, shadow: &Shadow, scope: &Scope) -> Result<Vec<SharedCheck>> {
        let mut selector = self.selector.lock();
        let files = selector.samples(scope);
        let Chosen { mut checks, for_examples } =
            selector.for_changes(shadow, &files, &self.fixed)?;
        checks.retain(|it| {
            it.about().role > Role::Configured && !for_examples.contains(&it.about().key())
        });
        Ok(checks)
    }

    /// Chooses every check of `view`, the fast ones first.
    pub fn checks(&mut self, shadow: &Shadow, view: &View) -> Result<Vec<SharedCheck>> {
        let changed: Vec<PathBuf> = view.proposal().changes.into_iter().map(|it| it.path).collect();
        let widened = match self.widened.take().filter(|(files, _)| *files == changed) {
            Some((_, chosen)) => chosen,
            None if self.existing.is_some() => self.for_existing_change(shadow, view)?,
            None => self.selector.lock().for_changes(shadow, &changed, &self.fixed)?,
        };
        Ok(self.widened.insert((changed, widened)).1.checks.clone())
    }

    /// The base's checks, and then those that only the changed project has.
    fn for_existing_change(&self, shadow: &Shadow, view: &View) -> Result<Chosen> {
        let changes = view.proposal().changes;
        let paths = |is_kept: &dyn Fn(&FileChange) -> bool| {
            Vec::from_iter(changes.iter().filter(|it| is_kept(it)).map(|it| it.path.clone()))
        };
        // The base has no checks for a package that is gone as a whole, or that is new and in no other.
        let changed = view.as_original();
        let deleted = changes.iter().filter(|it| it.after.is_none());
        let mut surviving =
            BTreeSet::from_iter(deleted.map(|it| package_around(&self.origin, &it.path)));
        surviving.retain(|package| !view.files(package).is_empty());
        let has_package = |it: &FileChange| match (&it.before, &it.after) {
            (_, None) => surviving.contains(&package_around(&self.origin, &it.path)),
            (None, _) => {
                nearest_with(&self.origin, &it.path, MANIFESTS).is_some()
                    || package_around(&changed, &it.path) == Path::new("")
            }
            _ => true,
        };
        let base = self.selector.lock().for_changes(shadow, &paths(&has_package), &self.fixed)?;
        if changes
            .iter()
            .all(|it| it.before.is_some() && it.after.is_some() && Language::of(&it.path).is_some())
        {
            return Ok(base);
        }
        let mut selector = Selector::new(&changed);
        let mut all =
            selector.for_changes(shadow, &paths(&|it| it.after.is_some()), &base.checks)?;
        all.for_examples.extend(base.for_examples);
        Ok(all)
    }
}
