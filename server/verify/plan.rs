//! Which checks a run uses: those of its scope, widened to every file that it changes.
//!
//! Invariant: checks are only ever added, and are chosen from the project without its edits.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::Verifier;
use crate::checks::{Role, SharedCheck, ShellCheck, Toolchain, is_covered, toolchains};
use crate::config::Config;
use crate::run::Task;
use crate::shadow::View;

pub struct Plan {
    pub toolchains: Vec<Box<dyn Toolchain>>,
    /// The checks that run whatever is changed.
    pub fixed: Vec<SharedCheck>,
    /// The last files asked about, with their checks.
    widened: (Vec<PathBuf>, Vec<SharedCheck>),
}

impl Plan {
    pub fn new(config: &Config, task: &Task) -> Self {
        let goal = match task {
            Task::Fix { goal: Some(goal), .. } => Some(ShellCheck::goal(goal, config)),
            _ => None,
        };
        let commands = config.settings.check.iter().filter(|it| it.language_server.is_none());
        let configured = commands.map(ShellCheck::configured);
        let mut plan =
            Self { toolchains: toolchains(), fixed: Vec::new(), widened: Default::default() };
        goal.into_iter().chain(configured).for_each(|check| plan.add(Arc::new(check)));
        plan
    }

    pub fn add(&mut self, check: SharedCheck) {
        let is_same = |it: &SharedCheck| it.about().key() == check.about().key();
        if !self.fixed.iter().any(is_same) {
            self.fixed.push(check);
        }
    }

    pub fn with_role(&self, role: Role) -> Vec<SharedCheck> {
        self.fixed.iter().filter(|check| check.about().role == role).cloned().collect()
    }
}

impl Verifier {
    /// Every check of `view`, the fast ones first.
    pub(super) fn checks(&mut self, view: &View) -> Result<Vec<SharedCheck>> {
        let changed: Vec<PathBuf> = view.proposal().changes.into_iter().map(|it| it.path).collect();
        if self.plan.widened.0 != changed {
            let mut checks = Vec::new();
            for toolchain in &mut self.plan.toolchains {
                checks.extend(toolchain.for_changes(
                    &self.runner.shadow,
                    &self.origin,
                    &changed,
                    &self.plan.fixed,
                )?);
            }
            self.plan.widened = (changed, checks);
        }
        let mut checks = self.plan.fixed.clone();
        for check in &self.plan.widened.1 {
            if !is_covered(&**check, &checks) {
                checks.push(check.clone());
            }
        }
        checks.sort_by_key(|check| check.about().role);
        Ok(checks)
    }

    /// The fast checks, and any other that reported a target.
    pub(super) fn fast_checks(&mut self, view: &View) -> Result<Vec<SharedCheck>> {
        let mut checks = self.checks(view)?;
        checks.retain(|it| it.about().role == Role::Fast || self.targets.has_any_from(&**it));
        Ok(checks)
    }
}
