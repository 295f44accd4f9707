//! The reasons for a verdict, as data. `wording` turns them into text.

use std::path::PathBuf;
use std::sync::Arc;

use super::circumstance::Circumstance;
use crate::checks::finding::Finding;
use crate::checks::{About, Obstacle, Report};
use crate::run::{Concern, Diagnostic, Evidence, Flag, Scope, Strength, Verdict};

#[derive(Debug, Clone)]
pub enum Reason {
    Failure(Failure),
    /// A way of passing the checks without fixing the problem.
    Flag(Flag),
    /// A flag that the user has accepted.
    Allowed(Flag),
    Concern(Concern),
    /// How much the checks have shown, which counts only where nothing lowers the verdict.
    Strength(Strength),
    Doubt(Doubt),
    Clean(Clean),
    Observation(Observation),
    Circumstance(Circumstance),
    /// A verdict from a journal, of which only the words are left.
    Recorded(Evidence),
}

impl Reason {
    /// The best verdict that it allows.
    pub fn limit(&self) -> Verdict {
        match self {
            Self::Failure(_) => Verdict::Failed,
            Self::Flag(_) | Self::Doubt(_) => Verdict::Unverified,
            Self::Clean(_) => Verdict::Clean,
            Self::Observation(_) | Self::Allowed(_) | Self::Concern(_) | Self::Strength(_) => {
                Verdict::Verified
            }
            Self::Circumstance(circumstance) => circumstance.limit(),
            Self::Recorded(evidence) => evidence.verdict,
        }
    }

    pub fn flags(&self) -> &[Flag] {
        match self {
            Self::Flag(flag) => std::slice::from_ref(flag),
            Self::Recorded(evidence) => &evidence.flags,
            _ => &[],
        }
    }

    pub fn allowed(&self) -> &[Flag] {
        match self {
            Self::Allowed(flag) => std::slice::from_ref(flag),
            Self::Recorded(evidence) => &evidence.allowed,
            _ => &[],
        }
    }

    pub fn concerns(&self) -> &[Concern] {
        match self {
            Self::Concern(concern) => std::slice::from_ref(concern),
            Self::Recorded(evidence) => &evidence.concerns,
            _ => &[],
        }
    }

    pub fn strength(&self) -> Option<Strength> {
        match self {
            Self::Strength(strength) => Some(*strength),
            Self::Recorded(evidence) => evidence.strength,
            _ => None,
        }
    }
}

/// The problem remains, or the change breaks something.
#[derive(Debug, Clone)]
pub enum Failure {
    NothingChanged(Box<Problems>),
    NewProblems(Vec<Finding>),
    TargetsRemain {
        fixed: Vec<Finding>,
        remaining: Vec<Finding>,
    },
    /// The check could run before the change, and now cannot.
    CheckBroken(CheckRun),
    CommandStillFails(CheckRun),
    CommandNowFails(CheckRun),
    TestsFail(About, Vec<FailedTest>),
}

/// One thing that fails, for a reader who is to be shown where.
pub enum Fault {
    Finding(Diagnostic),
    /// An empty id stands for the whole suite.
    Test {
        about: About,
        id: String,
        detail: String,
    },
    Command {
        about: About,
        output: String,
    },
}

impl Failure {
    pub(super) fn faults(&self) -> Vec<Fault> {
        match self {
            Self::NothingChanged(_) => Vec::new(),
            Self::NewProblems(findings) | Self::TargetsRemain { remaining: findings, .. } => {
                findings.iter().map(|it| Fault::Finding(it.diagnostic.clone())).collect()
            }
            Self::CheckBroken(run) | Self::CommandStillFails(run) | Self::CommandNowFails(run) => {
                vec![Fault::Command {
                    about: run.about.clone(),
                    output: run.report.whole_output().into_owned(),
                }]
            }
            Self::TestsFail(about, tests) => {
                let fault =
                    |FailedTest { id, detail }| Fault::Test { about: about.clone(), id, detail };
                tests.iter().cloned().map(fault).collect()
            }
        }
    }
}

/// Rein cannot vouch for the change.
#[derive(Debug, Clone)]
pub enum Doubt {
    /// Flags and findings go by lines, and this file's lines cannot be followed.
    UnsupportedFile {
        path: PathBuf,
        cause: String,
    },
    NotReproduced {
        source: Option<String>,
    },
    CouldNotRun {
        tool: String,
        obstacle: Obstacle,
    },
    CommandFailedBefore(CheckRun),
    /// It failed on the original, and then passed on it.
    FlakyCommand {
        tool: String,
    },
    SettingsIgnored,
    /// The user has set `strict`, and there are these.
    Concerns(Vec<Concern>),
    /// Its tests fail as they did before, which may keep the rest of it from running.
    StopsShort {
        tool: String,
    },
    /// These files of tests did not load before the change either.
    TestsNotLoaded(Vec<FailedTest>),
    NoTestPassed {
        tool: String,
    },
    EnvFileHidden(PathBuf),
    TestsEndEarlyAsBefore {
        tool: String,
    },
    /// They fail after a quick fix, and nothing shows whether they failed before it.
    TestsFailWithNoBaseline(About, Vec<FailedTest>),
    MissingModule {
        file: String,
        module: String,
        remedy: String,
    },
    /// This many tests could not reach a service. A shell command does not say how many.
    TestsOffline(Option<usize>),
    /// With the new tests that came closest, if any passed.
    NoRegressionTest(Option<NewTests>),
    Unread(Vec<Unread>),
    /// No check reads the scope, or an error stops them first.
    ScopeUnread {
        scope: Scope,
        blocker: Option<Box<Diagnostic>>,
    },
}

/// There was nothing to fix.
#[derive(Debug, Clone)]
pub enum Clean {
    GoalAlreadyPasses(CheckRun),
    NoChange,
    AlreadyFixed { tool: String },
    NothingFound { tools: Vec<String>, scope: Scope },
}

/// Worth telling, but no limit on the verdict.
#[derive(Debug, Clone)]
pub enum Observation {
    FastChecksPass {
        tools: Vec<String>,
    },
    NoNewErrors {
        tools: Vec<String>,
    },
    OtherFindings(OtherKind, Vec<Finding>),
    /// The baseline's errors outside the scope.
    ErrorsElsewhere {
        count: usize,
        first: Box<Diagnostic>,
    },
    NotInstalled {
        tool: String,
    },
    OptionalCheckSkipped {
        tool: String,
        obstacle: Obstacle,
    },
    /// What would be a doubt, if the verdict could not do without the check.
    OptionalDoubt(Doubt),
    TrustWouldFetch,
    /// Errors from before keep the project from building.
    BuildStillBroken,
    /// Findings of a tool that is not the project's were the targets, and these are left.
    AdviceLeft(Vec<Finding>),
    CommandPasses(CheckRun),
    /// `suite` is their command, where there is more than one suite. With no `summary`, none ran.
    Tests {
        suite: Option<String>,
        summary: Option<String>,
    },
    /// The baseline ran no tests, since the task is about a part of the project.
    TestsNotRequested,
    OnlyUnitTests,
    FailedBefore(Vec<FailedTest>),
    Flaky(Vec<FailedTest>),
    /// This many tests could not reach a service, but have nothing to do with the change.
    UnrelatedTestsOffline(usize),
    CommandOffline {
        tool: String,
    },
    NewBehaviourUntested,
    RegressionTest(NewTests),
    UncheckedProse(Vec<PathBuf>),
    /// The changed lines that the tests ran, or that they did not.
    Coverage {
        ran: bool,
        lines: Vec<(PathBuf, Vec<usize>)>,
    },
    CoverageUnknown(String),
    /// The tests pass, and run none of the change.
    ChangeNotRun,
    /// It would be a flag or a concern, if the user had not asked for it.
    AskedFor(Flag),
    /// A call of the tests' whose outcome the change alters, in words.
    Example(String),
    /// The experiments that the time did not allow, in words.
    LeftOut(Vec<String>),
    /// This many tests of the second opinion pass, and this many of its files do not load.
    CrossChecked {
        passed: usize,
        unloaded: usize,
    },
    /// A line for the user that another layer has worded.
    Note(String),
}

/// Findings that are neither targets nor the change's fault.
#[derive(Debug, Clone, Copy)]
pub enum OtherKind {
    Preexisting,
    Uncovered,
    NewWarning,
}

#[derive(Debug, Clone)]
pub struct CheckRun {
    pub about: About,
    pub report: Arc<Report>,
}

/// What is left of a task.
#[derive(Debug, Clone)]
pub struct Problems {
    pub findings: Vec<Finding>,
    pub unreproduced: Option<Diagnostic>,
    pub failing_commands: Vec<CheckRun>,
}

impl Problems {
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let findings = self.findings.iter().map(|finding| finding.diagnostic.clone());
        findings.chain(self.unreproduced.clone()).collect()
    }
}

/// A test that failed, or a file of tests that could not be loaded. An empty id stands for all.
#[derive(Debug, Clone)]
pub struct FailedTest {
    pub id: String,
    pub detail: String,
}

impl From<(&String, &String)> for FailedTest {
    fn from((id, detail): (&String, &String)) -> Self {
        Self { id: id.clone(), detail: detail.clone() }
    }
}

/// Tests that a fix adds, and that pass with it.
#[derive(Debug, Clone)]
pub struct NewTests {
    pub ids: Vec<String>,
    pub without_fix: WithoutFix,
}

/// What becomes of a new test without the fix, the most telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WithoutFix {
    Fails,
    /// The bug itself keeps it from running.
    CannotRun,
    /// It needs something that only the fix adds, so it says nothing of the bug.
    ShowsNothing,
    Passes,
}

/// A part of the change that no check reads.
#[derive(Debug, Clone)]
pub enum Unread {
    File {
        path: PathBuf,
        is_new: bool,
    },
    /// A line that conditional compilation leaves out.
    Line {
        path: PathBuf,
        line: usize,
    },
}

macro_rules! into_reason {
    ($($kind:ident),*) => {$(
        impl From<$kind> for Reason {
            fn from(reason: $kind) -> Self {
                Self::$kind(reason)
            }
        }
    )*};
}

into_reason!(Failure, Flag, Strength, Doubt, Clean, Observation, Circumstance);
