//! What one run of one check showed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Stage};
use crate::project::has_extension;
use crate::run::CheckResult;
use crate::shadow::{Content, Ending, Limit, MAX_KEPT_MIB, Output, Spool, Spooled, View};
use crate::text::{clip, count};

/// A run keeps many reports, and stores some.
const MAX_OUTPUT_BYTES: usize = 512 << 10;

/// What a check may rewrite, since no check takes its verdict from them.
const BY_PRODUCTS: &[&str] = &["lock", "sum", "log", "out", "d", "tsbuildinfo", "lcov", "sarif"];

/// The root elements of reports on tests and coverage. Any other XML is a source.
const REPORT_ROOTS: &[&str] = &["testsuite", "testsuites", "testng-results", "coverage"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// It exited with 0.
    pub succeeded: bool,
    /// Why nothing here can be relied on.
    pub obstacle: Option<Obstacle>,
    /// A fetch might mend what it reports.
    pub may_lack_dependencies: bool,
    /// How the user installs the dependency that its tests lack.
    pub remedy: Option<String>,
    /// Rein would have fetched what it lacks, if the project were trusted.
    pub needs_trust: bool,
    /// It failed, and its tests and findings may not be all that it would have found wrong.
    pub may_hide_failures: bool,
    /// A hidden `.env` file that its failures or skips point to.
    pub lacks_env_file: Option<PathBuf>,
    /// A hidden `.env` file that the sources read, and so may be why tests fail without naming it.
    pub may_lack_env_file: Option<PathBuf>,
    pub findings: Vec<Finding>,
    /// The files that it is known to have read.
    pub read: BTreeSet<PathBuf>,
    pub tests: Option<TestRun>,
    /// What it printed for people to read. To look for something in it, use `whole_output`.
    pub output: String,
    /// All of the output, if `output` lacks its middle.
    #[serde(skip)]
    pub spooled: Option<Spooled>,
    /// The lockfiles that it brought up to date.
    pub lockfiles: Vec<(PathBuf, Content)>,
    /// What its passing leaves out, such as "2 skipped".
    pub caveat: Option<String>,
    pub seconds: f64,
    /// An earlier run saw this, on the same files.
    #[serde(skip)]
    pub is_remembered: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    NotInstalled {
        remedy: String,
    },
    MissingDependencies {
        remedy: String,
    },
    /// Its script is saved in a form that no shell runs, as these words say.
    Unrunnable(String),
    TimedOut,
    OverLimit(Limit),
    EditedSource(PathBuf),
    /// The tool failed in itself, with these words.
    Broke(String),
    /// It failed with these words, and with no finding that Rein can read.
    Fails(String),
    /// There are tests, such as those in this file, and no command that Rein may run them with.
    NoCommand(PathBuf),
}

impl Obstacle {
    /// What happened, in words that follow the tool's name.
    pub fn fact(&self) -> String {
        match self {
            Self::NotInstalled { .. } => "is not installed".to_owned(),
            Self::MissingDependencies { .. } => "lacks dependencies".to_owned(),
            Self::Fails(words) => format!("fails: {words}"),
            Self::NoCommand(path) => format!("has no command that runs {}", path.display()),
            Self::TimedOut => "timed out".to_owned(),
            Self::OverLimit(limit) => format!("was stopped: {}", limit.fact()),
            Self::EditedSource(path) => {
                format!("changed {}, so its result is void", path.display())
            }
            Self::Unrunnable(words) | Self::Broke(words) => format!("could not run: {words}"),
        }
    }

    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        Some(match self {
            Self::NotInstalled { remedy } => remedy.clone(),
            Self::MissingDependencies { remedy } => format!("run `{remedy}`"),
            Self::NoCommand(_) => {
                "name one with --check, or as a [[check]] in .rein.toml".to_owned()
            }
            Self::TimedOut => "`check_timeout` sets the limit".to_owned(),
            Self::OverLimit(limit) => limit.advice().to_owned(),
            Self::Fails(_) | Self::EditedSource(_) | Self::Unrunnable(_) | Self::Broke(_) => {
                return None;
            }
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.fact())?;
        self.advice().iter().try_for_each(|advice| write!(formatter, "; {advice}"))
    }
}

impl Report {
    /// All that can be told without knowing the tool.
    pub fn new(view: &View, output: &Output) -> Self {
        let mut report = Self::by_exit_code(view, output);
        report.require_whole(output);
        report
    }

    /// Records that the result cannot be relied on, if a part of the output is left out.
    pub fn require_whole(&mut self, output: &Output) {
        if output.is_cut {
            let words =
                format!("its output is over the limit of {MAX_KEPT_MIB} MiB, so a part is unread");
            self.obstacle.get_or_insert(Obstacle::Broke(words));
        }
    }

    /// Moves a long output to `spool`, and keeps its two ends at hand.
    pub fn shortened(self, spool: &Spool) -> Self {
        match (self.output.len() > MAX_OUTPUT_BYTES).then(|| spool.add(&self.output)) {
            Some(Ok(whole)) => {
                Self { output: clip(&self.output, MAX_OUTPUT_BYTES), spooled: Some(whole), ..self }
            }
            Some(Err(_)) | None => self,
        }
    }

    pub fn whole_output(&self) -> Cow<'_, str> {
        let spooled = self.spooled.as_ref().and_then(|it| it.read().ok());
        spooled.map_or(Cow::Borrowed(&self.output), Cow::Owned)
    }

    /// A failure that the results do not account for is a failure of the whole suite.
    pub fn set_tests(&mut self, mut run: TestRun) {
        if !self.succeeded {
            let is_unfinished = std::mem::take(&mut run.ended_early);
            if is_unfinished || !run.has_failure() {
                run.unloaded.insert(String::new(), clip(&self.output, MAX_OUTPUT_BYTES));
            }
        }
        self.tests = Some(run);
    }

    /// For a check whose result does not depend on all of its output.
    pub fn by_exit_code(view: &View, output: &Output) -> Self {
        let is_source = |path: &&PathBuf| {
            let is_report = |text: &str| has_extension(path, &["xml"]) && is_xml_report(text);
            !has_extension(path, BY_PRODUCTS)
                && view.read(path).is_ok_and(|it| it.is_some_and(|text| !is_report(&text)))
        };
        let edited = output.changed.iter().map(|(path, _)| path).find(is_source);
        let obstacle = match output.ending {
            Ending::TimedOut => Some(Obstacle::TimedOut),
            Ending::OverLimit(limit) => Some(Obstacle::OverLimit(limit)),
            Ending::NotFound => {
                let remedy = "install it, or let the sandbox see it; `rein doctor` says more";
                Some(Obstacle::NotInstalled { remedy: remedy.to_owned() })
            }
            _ => edited.cloned().map(Obstacle::EditedSource),
        };
        let is_lockfile = |(path, _): &&(PathBuf, Content)| has_extension(path, &["lock", "sum"]);
        Self {
            succeeded: output.ending == Ending::Exited(0),
            obstacle,
            output: both_streams(output),
            lockfiles: output.changed.iter().filter(is_lockfile).cloned().collect(),
            seconds: output.duration.as_secs_f64(),
            ..Self::default()
        }
    }

    pub fn blocked(obstacle: Obstacle) -> Self {
        Self { obstacle: Some(obstacle), ..Self::default() }
    }

    pub fn not_installed(remedy: impl Into<String>) -> Self {
        Self::blocked(Obstacle::NotInstalled { remedy: remedy.into() })
    }

    /// For a check that had no file to read.
    pub fn empty() -> Self {
        Self { succeeded: true, ..Self::default() }
    }

    /// Records that the tool failed in itself, unless a better reason is known.
    pub fn broke(&mut self) {
        let words = last_words(&self.output);
        self.obstacle.get_or_insert(Obstacle::Broke(words));
    }

    pub fn reads(&self, path: &Path) -> bool {
        self.obstacle.is_none()
            && (self.read.contains(path) || self.findings.iter().any(|it| it.path() == path))
    }

    /// The error that stopped the tool soonest.
    pub fn first_error(&self) -> Option<&Finding> {
        self.findings.iter().filter(|it| it.is_error()).min_by_key(|it| it.stage)
    }

    /// Whether an error kept the tool from finishing `stage`.
    pub fn stopped_before(&self, stage: Stage) -> bool {
        self.first_error().is_some_and(|error| error.stage < stage)
    }

    /// Its line in the evidence. `passed` means that nothing in it speaks against the edit.
    pub fn result(&self, command: String, passed: bool) -> CheckResult {
        let tolerated = passed && !self.succeeded;
        let summary = self.summary() + if tolerated { "; not due to the edit" } else { "" };
        let (seconds, remembered) = (self.seconds, self.is_remembered);
        CheckResult { command, passed, tolerated, remembered, summary, seconds }
    }

    /// Its line in the progress. A check may run many times, so any advice is left to the verdict.
    pub fn progress(&self, command: String, passed: bool) -> CheckResult {
        let result = self.result(command, passed);
        match &self.obstacle {
            Some(obstacle) => CheckResult { summary: obstacle.fact(), ..result },
            None => result,
        }
    }

    pub fn summary(&self) -> String {
        let errors = self.findings.iter().filter(|it| it.is_error()).count();
        let counts = [(errors, "error"), (self.findings.len() - errors, "warning")];
        let counts: Vec<_> =
            counts.iter().filter(|it| it.0 > 0).map(|it| count(it.0, it.1)).collect();
        match (&self.obstacle, &self.tests) {
            (Some(obstacle), _) => obstacle.to_string(),
            (_, Some(tests)) => tests.to_string(),
            _ if !counts.is_empty() => counts.join(", "),
            _ => self.status(),
        }
    }

    /// What its exit code says.
    pub fn status(&self) -> String {
        let skipped = self.tests.iter().flat_map(|run| run.with(TestEnding::Skipped)).count();
        match (self.succeeded, &self.caveat) {
            (false, _) => "fails".to_owned(),
            (true, Some(caveat)) => format!("passes, {caveat}"),
            (true, None) if skipped > 0 => format!("passes, {skipped} skipped"),
            (true, None) => "passes".to_owned(),
        }
    }
}

fn both_streams(output: &Output) -> String {
    match [&output.stdout, &output.stderr].map(|it| it.trim()) {
        [only, ""] | ["", only] => only.to_owned(),
        [stdout, _] => [stdout, output.stderr.trim_end()].join("\n"),
    }
}

fn is_xml_report(text: &str) -> bool {
    let root = text.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!']));
    let name = root.and_then(|it| it.split([' ', '\t', '\r', '\n', '/', '>']).next());
    name.is_some_and(|name| REPORT_ROOTS.contains(&name))
}

/// The line of a tool's output that best tells what went wrong.
pub fn last_words(output: &str) -> String {
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    // Gradle puts the cause under a heading.
    let headed = lines.clone().skip_while(|line| *line != "* What went wrong:").nth(1);
    let is_error = |line: &&str| {
        // Node.js quotes the line that threw before it gives the message.
        line.to_lowercase().contains("error") && !line.starts_with("throw ")
            || line.starts_with("No tests were found")
    };
    let mut from_error = lines.clone().skip_while(|line| !is_error(line));
    let error = from_error.next().map(|line| match from_error.next() {
        Some(cause) if line.ends_with(':') => format!("{line} {cause}"),
        _ => line.to_owned(),
    });
    let words = headed.or(error.as_deref()).or(lines.next_back()).unwrap_or("it printed nothing");
    words.chars().take(300).collect()
}

#[test]
fn the_last_words_hold_the_cause() {
    assert_eq!(last_words("a.js:1\n  throw error;\n  ^\nSyntaxError: bad\n"), "SyntaxError: bad");
    assert_eq!(
        last_words("errors in go.mod:\ngo.mod:1: bad\nc"),
        "errors in go.mod: go.mod:1: bad"
    );
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TestRun {
    /// By an id whose last part, after `::`, is the test's own name.
    pub results: BTreeMap<String, TestResult>,
    /// The files or programs whose tests could not be built or loaded, each with the cause. An
    /// empty name stands for all.
    pub unloaded: BTreeMap<String, String>,
    /// The runner, or one of its programs, stopped before it had reported on every test.
    pub ended_early: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TestResult {
    pub ending: TestEnding,
    pub file: Option<PathBuf>,
    /// The failure, or the reason for the skip.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestEnding {
    Passed,
    Skipped,
    Failed,
}

impl TestRun {
    pub fn with(&self, ending: TestEnding) -> impl Iterator<Item = (&String, &TestResult)> {
        self.results.iter().filter(move |(_, result)| result.ending == ending)
    }

    pub fn ending(&self, id: &str) -> Option<TestEnding> {
        self.results.get(id).map(|result| result.ending)
    }

    pub fn has_failure(&self) -> bool {
        !self.unloaded.is_empty() || self.with(TestEnding::Failed).count() > 0
    }

    /// Each test that failed and each file that did not load, with the cause.
    pub fn failures(&self) -> impl Iterator<Item = (&String, &String)> {
        self.with(TestEnding::Failed).map(|(id, result)| (id, &result.detail)).chain(&self.unloaded)
    }

    /// Keeps two tests of one name apart by a number.
    pub fn add(&mut self, id: String, result: TestResult) {
        let mut ids =
            std::iter::once(id.clone()).chain((2..).map(|number| format!("{id}[{number}]")));
        let free = ids.find(|it| self.ending(it).is_none()).unwrap_or_default();
        self.results.insert(free, result);
    }

    pub fn merge(mut self, other: Self) -> Self {
        other.results.into_iter().for_each(|(id, result)| self.add(id, result));
        self.unloaded.extend(other.unloaded);
        self.ended_early |= other.ended_early;
        self
    }
}

/// Such as "14 tests pass, 2 skipped".
impl fmt::Display for TestRun {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.with(TestEnding::Passed).count() {
            0 if self.with(TestEnding::Failed).count() == 0 => write!(formatter, "no tests ran")?,
            1 => write!(formatter, "1 test passes")?,
            passed => write!(formatter, "{passed} tests pass")?,
        }
        let others = [
            (self.with(TestEnding::Failed).count(), "failed"),
            (self.with(TestEnding::Skipped).count(), "skipped"),
            (self.unloaded.len(), "could not be loaded"),
        ];
        let mut others = others.iter().filter(|(number, _)| *number > 0);
        others.try_for_each(|(number, word)| write!(formatter, ", {number} {word}"))
    }
}
