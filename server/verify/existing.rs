//! Sets a plan up for a change that exists already.

use std::sync::Arc;

use anyhow::Result;

use super::driver::Driver;
use super::features;
use super::plan::{Existing, Plan};
use super::runner::Runner;
use crate::checks::{SharedCheck, ShellCheck};
use crate::run::{Checked, Scope, Task};
use crate::shadow::View;
use crate::verdict;

/// With a task, the change is judged as an instruction's. With none, it is judged as a fix if it
/// mends anything that was wrong at the base.
pub fn plan(runner: &mut Runner, view: &View, existing: Existing) -> Result<Plan> {
    let (config, Existing { task, goal, .. }) = (runner.shadow.config.clone(), existing.clone());
    let instruction = Task::Do { instruction: task.clone().unwrap_or_default(), selection: None };
    let mut plan = Plan::new(&config, view, &instruction);
    plan.existing = Some(existing);
    if let Some(goal) = &goal {
        let check: SharedCheck = Arc::new(ShellCheck::goal(&plan.origin, goal, &config));
        let before = runner.report(&*check, &plan.origin, Checked::Original)?;
        plan.targets
            .commands
            .extend((!before.succeeded && before.obstacle.is_none()).then(|| check.clone()));
        plan.add(check);
    }
    if task.is_some() {
        return Ok(plan);
    }
    features::add_checks(&mut plan, runner, view)?;
    let mut driver = Driver::new(&mut plan, runner, view)?;
    let (mended, checks) = (driver.ask(verdict::mended)?, driver.checks);
    let targets = &mut plan.targets;
    targets
        .findings
        .extend(mended.findings.into_iter().map(|(id, it)| (checks[id].about().key(), it)));
    targets.mended.extend(mended.commands.into_iter().map(|id| checks[id].clone()));
    if !(targets.findings.is_empty() && targets.mended.is_empty() && targets.commands.is_empty()) {
        let goal = goal.filter(|_| !targets.commands.is_empty());
        plan.task = Task::Fix { scope: Scope::Package("".into()), goal };
    }
    Ok(plan)
}
