//! Which checks a task uses: those of its scope, widened to every file that it changes.
//!
//! Invariant: checks are only ever added, and are chosen from the project without its edits.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::targets::Targets;
use crate::checks::{Role, Selection, SharedCheck, ShellCheck, Toolchain, is_covered};
use crate::config::Config;
use crate::run::{Scope, Task};
use crate::shadow::{Shadow, View};

pub struct Plan {
    pub task: Task,
    /// The project with no edits.
    pub origin: View,
    pub targets: Targets,
    pub toolchains: Vec<Box<dyn Toolchain>>,
    /// The checks that run whichever files are changed.
    pub fixed: Vec<SharedCheck>,
    /// The last set of changed files, with their checks.
    widened: (Vec<PathBuf>, Vec<SharedCheck>),
}

impl Plan {
    pub fn new(
        config: &Config,
        view: &View,
        task: &Task,
        toolchains: Vec<Box<dyn Toolchain>>,
    ) -> Self {
        let goal = match task {
            Task::Fix { goal: Some(goal), .. } => Some(ShellCheck::goal(goal, config)),
            _ => None,
        };
        let commands = config.settings.check.iter().filter(|it| it.language_server.is_none());
        let configured = commands.map(ShellCheck::configured);
        let (task, origin) = (task.clone(), view.without_edits());
        let (targets, fixed, widened) = Default::default();
        let mut plan = Self { task, origin, targets, toolchains, fixed, widened };
        goal.into_iter().chain(configured).for_each(|check| plan.add(Arc::new(check)));
        plan
    }

    pub fn add(&mut self, check: SharedCheck) {
        if !self.is_fixed(&check) {
            self.fixed.push(check);
        }
    }

    pub fn is_fixed(&self, check: &SharedCheck) -> bool {
        self.fixed.iter().any(|it| it.about().key() == check.about().key())
    }

    pub fn with_role(&self, role: Role) -> Vec<SharedCheck> {
        self.fixed.iter().filter(|check| check.about().role == role).cloned().collect()
    }

    /// What all the toolchains would run to find the problems in `scope`.
    pub fn for_scope(&mut self, shadow: &Shadow, scope: &Scope) -> Result<Selection> {
        let mut all = Selection::default();
        for toolchain in &mut self.toolchains {
            let selection = toolchain.for_scope(shadow, &self.origin, scope)?;
            all.checks.extend(selection.checks);
            all.further.extend(selection.further);
            all.notes.extend(selection.notes);
        }
        Ok(all)
    }

    /// Chooses every check of `view`, the fast ones first.
    pub fn checks(&mut self, shadow: &Shadow, view: &View) -> Result<Vec<SharedCheck>> {
        let changed: Vec<PathBuf> = view.proposal().changes.into_iter().map(|it| it.path).collect();
        if self.widened.0 != changed {
            let mut checks = Vec::new();
            for toolchain in &mut self.toolchains {
                checks.extend(toolchain.for_changes(
                    shadow,
                    &self.origin,
                    &changed,
                    &self.fixed,
                )?);
            }
            self.widened = (changed, checks);
        }
        let mut checks = self.fixed.clone();
        for check in &self.widened.1 {
            if !is_covered(&**check, &checks) {
                checks.push(check.clone());
            }
        }
        checks.sort_by_key(|check| check.about().role);
        Ok(checks)
    }
}
