//! Supplies the facts that a pure rule asks for, one at a time, until it has its answer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::experiments::Bench;
use super::plan::Plan;
use super::runner::{Mode, Runner};
use crate::checks::{About, NONSENSE, Report, Role, SharedCheck, covers, located};
use crate::context::syntax::Language;
use crate::experiments::Experiments;
use crate::flags::{self, Request};
use crate::project::programs::Purpose;
use crate::project::steps::Step;
use crate::project::{command, exists, javascript, nearest_with, package_around, text_of};
use crate::run::{Checked, Diagnostic, FileChange, Task, with_renames_as_edits};
use crate::shadow::{Ending, Sandbox, View};
use crate::text::ensure_plain_lines;
use crate::verdict::{CheckFacts, CheckId, Facts, Inspection, Need, TaskKind, Version};

pub struct Driver<'a> {
    plan: &'a Plan,
    runner: &'a mut Runner,
    view: &'a View,
    /// In the order of `facts.checks`.
    pub checks: Vec<SharedCheck>,
    pub facts: Facts,
}

impl<'a> Driver<'a> {
    /// For the edits in `view`, with every check that they call for.
    pub fn new(plan: &'a mut Plan, runner: &'a mut Runner, view: &'a View) -> Result<Self> {
        let checks = plan.checks(&runner.shadow, view)?;
        Ok(Self::with_checks(plan, runner, view, checks))
    }

    pub fn with_checks(
        plan: &'a Plan,
        runner: &'a mut Runner,
        view: &'a View,
        checks: Vec<SharedCheck>,
    ) -> Self {
        let (settings, targets) = (&runner.shadow.config.settings, &plan.targets);
        let covered_by = |id: CheckId| {
            let is_covering = |it: &SharedCheck| {
                it.about().role != Role::Fast
                    && !it.about().is_optional
                    && covers(&plan.origin, &**it, &*checks[id])
            };
            checks[..id]
                .iter()
                .position(|it| checks[id].about().role > Role::Configured && is_covering(it))
        };
        let describe = |(id, check): (CheckId, &SharedCheck)| CheckFacts {
            id,
            about: About {
                is_optional: check.about().is_optional || plan.is_for_example(check),
                ..check.about().clone()
            },
            covered_by: covered_by(id),
            always_runs: plan.is_fixed(check),
            treats_files_alike: check.treats_files_alike(view),
            has_network: check.has_network(),
            is_static: check.about().role != Role::Fast && is_static(&check.steps(&plan.origin)),
            built_by: check.built_by().iter().map(|tool| tool.to_string()).collect(),
            targets: targets.of(&**check).cloned().collect(),
            must_pass: targets.commands.iter().any(|it| it.about().key() == check.about().key()),
            ..CheckFacts::default()
        };
        let facts = Facts {
            task: match plan.task {
                Task::Fix { goal: None, .. } => TaskKind::Fix,
                Task::Fix { goal: Some(_), .. } => TaskKind::Goal,
                _ => TaskKind::Instruction,
            },
            has_no_task: plan.existing.as_ref().is_some_and(|it| it.task.is_none()),
            unseen: plan.existing.as_ref().map(|it| it.unseen.clone()).unwrap_or_default(),
            wants_test: settings.add_test && plan.existing.is_none(),
            wants_coverage: settings.coverage,
            is_strict: settings.strict,
            evidence_seconds: settings.evidence_seconds,
            request: plan.request.clone(),
            allow: settings.allow.clone(),
            ignores_settings: runner.shadow.config.ignores_project_checks,
            change: view.proposal().changes.into(),
            checks: checks.iter().enumerate().map(describe).collect(),
            unreproduced: targets.unreproduced.clone(),
            area: targets.area.clone(),
            ..Facts::default()
        };
        Self { plan, runner, view, checks, facts }
    }

    pub fn ask<Answer>(&mut self, rule: fn(&Facts) -> Result<Answer, Need>) -> Result<Answer> {
        loop {
            match rule(&self.facts) {
                Ok(answer) => return Ok(answer),
                Err(need) => self.supply(need)?,
            }
        }
    }

    pub fn supply(&mut self, need: Need) -> Result<()> {
        tracing::debug!(?need, "the verdict needs a fact");
        match need {
            Need::Run(id, version) => {
                let report = self.run(id, &version)?;
                self.facts.checks[id].runs.push((version, report));
            }
            Need::SkippedLines(id, paths) => {
                for path in paths {
                    let lines = self.checks[id].skipped_lines(&path, &text_of(self.view, &path));
                    self.facts.checks[id].skipped_lines.insert(path, lines);
                }
            }
            Need::Texts(paths) => {
                let read = |path: PathBuf| (path.clone(), text_of(self.view, &path).into());
                self.facts.unchanged_files.extend(paths.into_iter().map(read));
            }
            Need::Inspection => self.facts.inspection = Some(self.inspect()?),
            Need::Experiments => self.facts.experiments = Some(self.plan_experiments()?),
        }
        Ok(())
    }

    fn run(&mut self, id: CheckId, version: &Version) -> Result<Arc<Report>> {
        let (origin, view, change) = (&self.plan.origin, self.view, &self.facts.change);
        let (check, shadow) = (&*self.checks[id].clone(), self.runner.shadow.clone());
        let after = self.facts.checks[id].runs.iter().find(|it| it.0 == Version::After);
        let bench =
            Bench { shadow: &shadow, check, view, seconds: after.map_or(0.0, |it| it.1.seconds) };
        let experiments = || self.facts.experiments.as_ref().context("no experiment is planned");
        let report = match version {
            Version::Before => self.runner.report(check, origin, Checked::Original)?,
            Version::After => self.runner.report(check, view, Checked::Change)?,
            Version::Traced => {
                let (report, trace) = bench.trace(&experiments()?.tracer)?;
                self.facts.checks[id].trace = Some(trace);
                Arc::new(report)
            }
            Version::Variant(index) => Arc::new(bench.vary(&experiments()?.variants[*index])?),
            Version::CrossChecked => Arc::new(bench.cross_check(&self.facts.second_opinion)?),
            Version::Rerun => Arc::new(self.runner.run(check, view, Checked::Change)?),
            Version::RerunBefore => {
                self.runner.report_in(Mode::Second, check, origin, Checked::Original)?
            }
            Version::Remembered => Arc::new(Report {
                tests: self.runner.recall(check, origin).and_then(|it| it.tests),
                ..Report::default()
            }),
            Version::Committed => match self.committed()? {
                Some(committed) => self.runner.report(check, &committed, Checked::Committed)?,
                None => Arc::default(),
            },
            Version::TestsOnly => {
                self.runner.report(check, &edited(origin, change.tests_only())?, Checked::Part)?
            }
            Version::WithoutFix => {
                self.runner.report(check, &edited(origin, change.without_fix())?, Checked::Part)?
            }
            Version::Garbled(path) => {
                Arc::new(self.runner.probe(check, view, path, Some(NONSENSE))?)
            }
            Version::Removed(path) => Arc::new(self.runner.probe(check, view, path, None)?),
            Version::WithoutEditsTo(paths) => {
                let mut changes = view.proposal().changes;
                changes.retain(|it| !paths.contains(&it.path));
                self.runner.report(check, &edited(origin, &changes)?, Checked::Part)?
            }
        };
        Ok(report)
    }

    /// The original, with the changed files as git last recorded them.
    fn committed(&self) -> Result<Option<View>> {
        // The last commit may be the very change that is being judged.
        if self.plan.existing.is_some() {
            return Ok(None);
        }
        let (shadow, mut committed) = (&self.runner.shadow, self.plan.origin.clone());
        for file in self.facts.change.files.iter().filter(|file| !file.is_new) {
            let name = format!("HEAD:./{}", file.path.display());
            let show = command(shadow, "".as_ref(), ["git", "cat-file", "blob", &name]);
            let output = shadow.run(self.view, &show)?;
            if output.ending != Ending::Exited(0) {
                return Ok(None);
            }
            committed.write(&file.path, &output.stdout)?;
        }
        Ok(Some(committed))
    }

    fn inspect(&mut self) -> Result<Inspection> {
        let (view, failing) = (self.view, self.failing_places()?);
        let commands: Vec<_> = self.checks.iter().map(|it| it.about().command.clone()).collect();
        let signs = flags::find(view, &failing, &self.plan.task, &commands, &self.plan.request);

        let changed = self.facts.change.files.iter().map(|file| &file.path);
        let sources: BTreeSet<_> =
            changed.clone().chain(failing.iter().map(|it| &it.span.path)).collect();
        let mut unsupported = BTreeMap::new();
        for path in sources.into_iter().filter(|it| it.is_relative() && Language::of(it).is_some())
        {
            let form = view.read(path).and_then(|it| ensure_plain_lines(&it.unwrap_or_default()));
            unsupported.extend(form.err().map(|it| (path.clone(), it.root_cause().to_string())));
        }
        let is_root = |folder: &Path| package_around(view, folder) == folder;
        let not_text = changed.clone().filter(|it| view.has_stand_in(it)).cloned().collect();
        let mut unparsed = self.plan.selector.lock().project.automation().unparsed.clone();
        let folders =
            changed.clone().filter_map(|it| nearest_with(view, it, &[javascript::MANIFEST]));
        let broken = BTreeSet::from_iter(folders)
            .into_iter()
            .filter(|it| javascript::manifest(view, it).is_null());
        unparsed
            .extend(broken.map(|it| it.join(javascript::MANIFEST)).filter(|it| exists(view, it)));
        let top_level = changed.filter(|it| it.parent().is_some_and(is_root)).cloned().collect();
        Ok(Inspection { signs, unsupported, top_level, not_text, unparsed })
    }

    fn plan_experiments(&mut self) -> Result<Experiments> {
        let request =
            (self.facts.task == TaskKind::Instruction).then(|| Request::new(&self.plan.request));
        // An input that no test chose may do anything, which only a sandbox makes harmless.
        let varies_calls =
            !self.facts.is_quick_fix && self.runner.shadow.isolation()?.sandbox != Sandbox::None;
        Ok(Experiments::plan(
            &with_renames_as_edits(&self.view.proposal().changes),
            &self.failing_places()?,
            request.as_ref(),
            varies_calls,
        ))
    }

    /// The targets, and the lines that a failing command named at the start.
    fn failing_places(&mut self) -> Result<Vec<Diagnostic>> {
        let Plan { task, origin, targets, .. } = self.plan;
        let findings = targets.findings.iter().map(|(_, finding)| finding.diagnostic.clone());
        let mut places: Vec<_> = findings.chain(targets.unreproduced.clone()).collect();
        let folder = match task {
            Task::Fix { goal: Some(goal), .. } => goal.folder.as_path(),
            _ => Path::new(""),
        };
        for check in targets.commands.iter().chain(&targets.mended) {
            let report = self.runner.report(&**check, origin, Checked::Original)?;
            let mut named =
                located::findings(origin, folder, &check.about().tool, &report.whole_output());
            named.retain(|it| {
                let mut known =
                    places.iter().map(|known| (&*known.span.path, known.span.start.line));
                it.is_error() && !known.any(|known| known == (it.path(), it.line()))
            });
            places.extend(named.into_iter().map(|it| it.diagnostic));
        }
        Ok(places)
    }
}

fn is_static(steps: &[Step]) -> bool {
    !steps.is_empty()
        && steps.iter().all(|it| it.checker().is_some_and(|it| it.purpose != Purpose::Tests))
}

fn edited(origin: &View, changes: &[FileChange]) -> Result<View> {
    let mut view = origin.clone();
    changes.iter().try_for_each(|change| view.set_as_in(change, change.after.clone()))?;
    Ok(view)
}
