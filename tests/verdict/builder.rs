//! Describes a change and what its checks say, and plays the driver's part over that description.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::checks::finding::{Finding, Stage};
use crate::checks::{About, Obstacle, Report, Role, TestEnding, TestResult, TestRun};
use crate::experiments::Experiments;
use crate::flags::Signs;
use crate::run::{FileChange, Severity, Span, Verdict};
use crate::verdict::{CheckFacts, Facts, Inspection, Judgement, Need, TaskKind, Version, decide};

/// Facts, of which the runs and the inspection are given out only when they are asked for.
pub struct Case {
    pub facts: Facts,
    pub inspection: Inspection,
    pub experiments: Experiments,
    pub runs: Vec<(usize, Version, Report)>,
}

pub fn fix() -> Case {
    let signs = Signs { changes_product: true, changes_behaviour: true, ..Signs::default() };
    let inspection = Inspection { signs, ..Inspection::default() };
    Case {
        facts: Facts::default(),
        inspection,
        experiments: Experiments::default(),
        runs: Vec::new(),
    }
}

pub fn task(task: TaskKind) -> Case {
    fix().set(|facts| facts.task = task)
}

pub fn instruction() -> Case {
    task(TaskKind::Instruction)
}

impl Case {
    pub fn set(mut self, change: impl FnOnce(&mut Facts)) -> Self {
        change(&mut self.facts);
        self
    }

    pub fn edit(self, path: &str, before: &str, after: &str) -> Self {
        self.change(path, Some(before), Some(after))
    }

    pub fn change(mut self, path: &str, before: Option<&str>, after: Option<&str>) -> Self {
        let mut changes = Vec::from(self.facts.change);
        let [before, after] = [before, after].map(|text| text.map(Arc::from));
        changes.push(FileChange::new(path, before, after));
        self.facts.change = changes.into();
        self.inspection.top_level.extend((!path.contains('/')).then(|| path.into()));
        self
    }

    pub fn unchanged(self, path: &str, text: &str) -> Self {
        self.set(|facts| {
            _ = facts.unchanged_files.insert(path.into(), Arc::<str>::from(text).into())
        })
    }

    /// Adds a check. The methods below describe the last one.
    pub fn check(mut self, role: Role, tool: &str) -> Self {
        let about = About { tool: tool.into(), command: tool.into(), role, ..About::default() };
        let id = self.facts.checks.len();
        self.facts.checks.push(CheckFacts { id, about, ..CheckFacts::default() });
        self
    }

    pub fn that(mut self, change: impl FnOnce(&mut CheckFacts)) -> Self {
        change(self.facts.checks.last_mut().unwrap());
        self
    }

    pub fn targets(self, findings: &[&str]) -> Self {
        self.that(|check| check.targets = findings.iter().map(|it| finding(it)).collect())
    }

    pub fn run(mut self, version: Version, report: Report) -> Self {
        self.runs.push((self.facts.checks.len() - 1, version, report));
        self
    }

    pub fn before(self, report: Report) -> Self {
        self.run(Version::Before, report)
    }

    pub fn after(self, report: Report) -> Self {
        self.run(Version::After, report)
    }

    /// Fails if the rule asks for a run that the case does not have.
    #[track_caller]
    pub fn ask<Answer>(&mut self, rule: fn(&Facts) -> Result<Answer, Need>) -> Answer {
        loop {
            match rule(&self.facts) {
                Ok(answer) => return answer,
                Err(Need::Run(id, version)) => {
                    let report =
                        match self.runs.iter().position(|it| (it.0, &it.1) == (id, &version)) {
                            Some(index) => self.runs.remove(index).2,
                            None if version == Version::Remembered => Report::default(),
                            None => panic!(
                                "{} would run on {version:?}",
                                self.facts.checks[id].about.tool
                            ),
                        };
                    self.facts.checks[id].runs.push((version, Arc::new(report)));
                }
                Err(Need::SkippedLines(id, paths)) => {
                    self.facts.checks[id]
                        .skipped_lines
                        .extend(paths.into_iter().map(|it| (it, vec![])));
                }
                Err(Need::Texts(paths)) => {
                    let empty = |path| (path, Arc::<str>::from("").into());
                    self.facts.unchanged_files.extend(paths.into_iter().map(empty));
                }
                Err(Need::Experiments) => {
                    self.facts.experiments = Some(std::mem::take(&mut self.experiments))
                }
                Err(Need::Inspection) => {
                    self.facts.inspection = Some(std::mem::take(&mut self.inspection));
                }
            }
        }
    }

    /// The verdict must be this one, for exactly this reason and from exactly the case's runs.
    #[track_caller]
    pub fn is(mut self, verdict: Verdict, reason: &str) -> Judgement {
        let judgement = match self.facts.survey {
            Some(_) => self.ask(crate::verdict::decide_baseline).expect("there is work to do"),
            None => self.ask(decide),
        };
        let evidence = judgement.evidence();
        assert_eq!((evidence.verdict, evidence.reason.as_str()), (verdict, reason));
        let unused: Vec<_> = self.runs.iter().map(|(id, version, _)| (id, version)).collect();
        assert!(unused.is_empty(), "these runs were never asked for: {unused:?}");
        judgement
    }
}

/// From `PATH:LINE STAGE MESSAGE`. The stage `warning` makes a lint that is not required.
pub fn finding(text: &str) -> Finding {
    let [place, stage, message] = text.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!("{text}")
    };
    let (path, line) = place.split_once(':').unwrap();
    let (severity, stage) = match stage {
        "warning" => (Severity::Warning, Stage::Lint),
        stage => (Severity::Error, serde_json::from_value(stage.into()).unwrap()),
    };
    let span = Span::line(path, line.parse().unwrap());
    Finding { stage, ..Finding::new("compiler", span, severity, message) }
}

/// The report of a fast check that read these files.
pub fn found(read: &[&str], findings: &[&str]) -> Report {
    let findings: Vec<_> = findings.iter().map(|it| finding(it)).collect();
    let succeeded = !findings.iter().any(Finding::is_error);
    Report {
        succeeded,
        findings,
        read: read.iter().map(PathBuf::from).collect(),
        ..Report::default()
    }
}

pub fn passes() -> Report {
    Report::empty()
}

pub fn fails(output: &str) -> Report {
    Report { output: output.into(), ..Report::default() }
}

pub fn not_installed() -> Report {
    Report::blocked(Obstacle::NotInstalled { remedy: "install it".into() })
}

/// From `ID`, or `ID failed|skipped|unloaded DETAIL`. An id may start with `FILE::`, and the id `*`
/// is the whole suite.
pub fn tests(results: &[&str]) -> Report {
    let mut run = TestRun::default();
    for result in results {
        let mut parts = result.splitn(3, ' ');
        let [id, ending, detail] = [(); 3].map(|_| parts.next().unwrap_or_default().to_owned());
        let file = id.split_once("::").map(|(file, _)| Path::new(file).to_owned());
        if ending == "unloaded" {
            run.unloaded.insert(id.replace('*', ""), detail);
        } else {
            let ending = serde_json::from_value(ending.into()).unwrap_or(TestEnding::Passed);
            run.results.insert(id, TestResult { ending, file, detail });
        }
    }
    let succeeded = run.unloaded.is_empty() && run.with(TestEnding::Failed).count() == 0;
    Report { succeeded, tests: Some(run), ..Report::default() }
}
