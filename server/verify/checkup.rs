//! What `rein doctor` shows of a project: what Rein knows of it, and how its checks fare as it stands.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::driver::Driver;
use super::plan::Plan;
use super::runner::Runner;
use crate::checks::{About, Obstacle, SharedCheck, Tool};
use crate::project::Project;
use crate::run::{Scope, Task};
use crate::shadow::{Shadow, View};
use crate::sort::Sort;
use crate::verdict::{self, Version};

pub struct Checkup {
    plan: Plan,
    runner: Runner,
    scope: Scope,
}

/// One run of a check on the project as it stands.
pub struct Trial {
    pub about: About,
    pub summary: String,
    /// What to do if it could not run.
    pub advice: Option<String>,
    pub seconds: f64,
    pub passed: bool,
    /// What would keep a change from being verified.
    pub blockers: Vec<String>,
}

impl Checkup {
    pub fn new(shadow: Arc<Shadow>, view: &View, folder: &Path) -> Self {
        let scope = Scope::Package(folder.to_owned());
        let plan = Plan::new(&shadow.config, view, &Task::Fix { scope: scope.clone(), goal: None });
        Self { plan, runner: Runner::new(shadow), scope }
    }

    pub fn project(&self) -> Arc<Project> {
        self.plan.selector.lock().project.clone()
    }

    pub fn tools(&self) -> Vec<Tool> {
        self.plan.selector.lock().tools(&self.runner.shadow)
    }

    /// Runs each check once.
    pub fn try_checks(&mut self) -> Result<Vec<Trial>> {
        let shadow = self.runner.shadow.clone();
        let mut checks: Vec<SharedCheck> = self.plan.for_scope(&shadow, &self.scope)?.checks;
        checks.iter().for_each(|check| self.plan.add(check.clone()));
        checks = [self.plan.fixed.clone(), self.plan.slow_checks(&shadow, &self.scope)?].concat();
        checks.stable_sort_by_key(|check| check.about().role);
        let mut driver =
            Driver::with_checks(&self.plan, &mut self.runner, &self.plan.origin, checks);
        let blockers = driver.ask(verdict::blockers)?;
        let trial = |(id, blockers): (usize, Vec<String>)| {
            let check = &driver.facts.checks[id];
            let (_, report) = check.runs.iter().find(|(version, _)| *version == Version::After)?;
            let passed = report.succeeded && report.obstacle.is_none();
            Some(Trial {
                about: check.about.clone(),
                summary: report.obstacle.as_ref().map_or_else(|| report.summary(), Obstacle::fact),
                advice: report.obstacle.as_ref().and_then(Obstacle::advice),
                seconds: report.seconds,
                passed,
                blockers,
            })
        };
        Ok(blockers.into_iter().filter_map(trial).collect())
    }
}
