//! The user's wording: one line of reasons, and further notes.

use crate::checks::finding::Finding;
use crate::checks::{Obstacle, last_words};
use crate::run::{Scope, Verdict};
use crate::sort::Sort;
use crate::text::{count, list};
use crate::verdict::reason::{
    CheckRun, Clean, Doubt, FailedTest, Failure, NewTests, Observation, OtherKind, Reason, Unread,
    WithoutFix,
};

/// How many findings or files one list of notes names.
const MAX_NAMED: usize = 20;
const HOW_TO_CONNECT: &str =
    "to allow it, set `network` (and `env` or `env_files`) in a trusted [[check]]";

/// A failure is told alone. Otherwise the flags come first, then the doubts, then what was seen.
pub fn headline(reasons: &[&Reason]) -> String {
    let mut shown = reasons.to_vec();
    if let Some(first) = reasons.iter().position(|it| it.limit() == Verdict::Failed) {
        // An unsupported file may be the cause of the failure.
        let is_cause = |it: &Reason| matches!(it, Reason::Doubt(Doubt::UnsupportedFile { .. }));
        shown.drain(..first);
        shown.retain(|it| it.limit() == Verdict::Failed || is_cause(it));
    } else {
        let is_warning =
            |it: &Reason| matches!(it, Reason::Observation(Observation::BuildStillBroken));
        shown.stable_sort_by_key(|it| {
            (it.limit() != Verdict::Unverified, it.limit() != Verdict::Clean, !is_warning(it))
        });
    }
    let flags = shown.iter().filter(|it| matches!(it, Reason::Flag(_))).flat_map(|it| it.flags());
    let mut parts = match Vec::from_iter(flags)[..] {
        [] => Vec::new(),
        [flag] => vec![format!("{} (flagged at {})", flag.brief(), flag.place())],
        [flag, ref rest @ ..] => {
            vec![format!("{} (flagged at {}, and {} more)", flag.brief(), flag.place(), rest.len())]
        }
    };
    // A project's own command may run a tool that is among the fast checks too.
    let passing = shown.iter().flat_map(|it| match it {
        Reason::Observation(Observation::FastChecksPass { tools }) if tools.len() > 1 => &tools[..],
        _ => &[],
    });
    let said = Vec::from_iter(passing.map(|tool| format!("{tool} passes")));
    for part in shown.iter().copied().filter_map(summary) {
        if !parts.contains(&part) && !said.contains(&part) {
            parts.push(part);
        }
    }
    let allowed = shown.iter().filter(|it| matches!(it, Reason::Allowed(_))).count();
    parts.extend((allowed > 0).then(|| count(allowed, "flag") + " allowed"));
    parts.join("; ")
}

/// The advice that ends a reason's words, where other reasons may end with the same.
pub fn advice(reason: &Reason) -> Option<String> {
    match reason {
        Reason::Failure(Failure::CheckBroken(run)) => run.report.obstacle.as_ref()?.advice(),
        Reason::Doubt(doubt) | Reason::Observation(Observation::OptionalDoubt(doubt)) => {
            match doubt {
                Doubt::CouldNotRun { obstacle, .. } => obstacle.advice(),
                Doubt::MissingModule { remedy, .. } => Some(remedy.clone()),
                Doubt::TestsOffline(_) => Some(HOW_TO_CONNECT.to_owned()),
                _ => None,
            }
        }
        Reason::Observation(Observation::OptionalCheckSkipped { obstacle, .. }) => {
            obstacle.advice()
        }
        Reason::Observation(
            Observation::UnrelatedTestsOffline(_) | Observation::CommandOffline { .. },
        ) => Some(HOW_TO_CONNECT.to_owned()),
        _ => None,
    }
}

fn summary(reason: &Reason) -> Option<String> {
    match reason {
        Reason::Failure(it) => Some(failure(it)),
        Reason::Doubt(it) => Some(doubt(it)),
        Reason::Clean(it) => Some(clean(it)),
        Reason::Observation(it) => observation(it),
        Reason::Recorded(evidence) => Some(evidence.reason.clone()),
        Reason::Flag(_)
        | Reason::Allowed(_)
        | Reason::Concern(_)
        | Reason::Strength(_)
        | Reason::Circumstance(_) => None,
    }
}

fn failure(failure: &Failure) -> String {
    match failure {
        Failure::NothingChanged(problems) => {
            let rest = match (problems.failing_commands.first(), &problems.diagnostics()[..]) {
                (Some(run), _) => format!(", and {}", still_fails(run)),
                (None, []) => String::new(),
                (None, [only]) => format!(", and this remains: {only}"),
                (None, all) => format!(", and {} remain", count(all.len(), "problem")),
            };
            format!("nothing changed{rest}")
        }
        Failure::NewProblems(all) => {
            format!("the edit causes {}: {}", count(all.len(), "new problem"), first(all))
        }
        Failure::TargetsRemain { fixed, remaining } => {
            let first = first(remaining);
            match (fixed.len(), remaining.len()) {
                (0, 1) => format!("the problem remains: {first}"),
                (0, left) => format!("{left} problems remain, starting with {first}"),
                (done, left) => {
                    format!("fixed {done} of {} problems; not fixed: {first}", done + left)
                }
            }
        }
        Failure::CheckBroken(run) => result(run),
        Failure::CommandStillFails(run) => still_fails(run),
        Failure::CommandNowFails(run) => format!("{} now fails", run.about.tool),
        Failure::TestsFail(about, tests) => match &tests[..] {
            [all] if all.id.is_empty() => {
                format!("{} fails: {}", about.tool, last_words(&all.detail))
            }
            _ => format!("{} failed: {}", count(tests.len(), "test"), test_names(tests)),
        },
    }
}

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::UnsupportedFile { path, cause } => format!("{}: {cause}", path.display()),
        Doubt::NotReproduced { source } => {
            let source = source.as_deref().unwrap_or("the editor");
            format!("no check reproduces the diagnostic from {source}")
        }
        Doubt::CouldNotRun { tool, obstacle } => format!("{tool} {obstacle}"),
        Doubt::CommandFailedBefore(run) => {
            format!(
                "{} fails, as it did before the edit: {}",
                run.about.tool,
                last_words(&run.report.output)
            )
        }
        Doubt::FlakyCommand { tool } => format!("{tool} is flaky: it also passes without the edit"),
        Doubt::Concerns(all) => {
            let first = all.first().map(|it| it.brief()).unwrap_or_default();
            format!("{first} ({} under `strict`)", count(all.len(), "concern"))
        }
        Doubt::SettingsIgnored => {
            "the checks in .rein.toml did not run, because the file needs `rein trust`".to_owned()
        }
        Doubt::StopsShort { tool } => {
            format!("{tool} fails as it did before the edit, so a part of it may not have run")
        }
        Doubt::TestsNotLoaded(files) => {
            let cause = files.first().map(|it| last_error(&it.detail)).unwrap_or_default();
            format!("{} could not be loaded, with or without the edit: {cause}", test_names(files))
        }
        Doubt::NoTestPassed { tool } => format!("no test passes under {tool}"),
        Doubt::EnvFileHidden(path) => format!(
            "the tests need {0}, which Rein hides; run `rein trust --env-file {0}` to let them read it",
            path.display()
        ),
        Doubt::TestsEndEarlyAsBefore { tool } => {
            format!("{tool} exits 0 without reporting every test, with or without the edit")
        }
        Doubt::TestsFailWithNoBaseline(_, tests) => {
            format!("{} failed, and could not run before the edit", test_names(tests))
        }
        Doubt::MissingModule { file, module, remedy } => {
            format!("{file} needs the module {module}; {remedy}")
        }
        Doubt::TestsOffline(number) => offline(*number),
        Doubt::NoRegressionTest(tests) => {
            format!("there is no regression test, since {}", new_tests(tests.as_ref()))
        }
        Doubt::Unread(places) => {
            let places = places.iter().map(|place| match place {
                Unread::File { path, .. } => path.display().to_string(),
                Unread::Line { path, line } => {
                    format!("{}:{line}, which is disabled in this build", path.display())
                }
            });
            format!("no check reads {}", list(&Vec::from_iter(places)))
        }
        Doubt::ScopeUnread { scope, blocker: Some(error) } => {
            format!("the checks never reach {}, because they stop at {error}", place(scope))
        }
        Doubt::ScopeUnread { scope, blocker: None } => format!(
            "no check reads {}; name one with --check, or as a [[check]] in .rein.toml",
            place(scope)
        ),
    }
}

fn clean(clean: &Clean) -> String {
    match clean {
        Clean::GoalAlreadyPasses(run) => {
            format!("{} already {}", run.about.tool, run.report.status())
        }
        Clean::NoChange => "there is no change to check".to_owned(),
        Clean::AlreadyFixed { tool } => format!("Already fixed: {tool} no longer reports it"),
        Clean::NothingFound { tools, scope } => {
            format!("{} nothing to fix in {}", with_verb(tools, "finds", "find"), place(scope))
        }
    }
}

/// Those that have no words here are told only in the notes.
fn observation(observation: &Observation) -> Option<String> {
    Some(match observation {
        Observation::FastChecksPass { tools } => with_verb(tools, "passes", "pass"),
        Observation::NoNewErrors { tools } => with_verb(tools, "finds", "find") + " no new error",
        Observation::OtherFindings(kind, findings) => other_findings(*kind, findings),
        Observation::ErrorsElsewhere { count: errors, .. } => {
            format!("{} elsewhere may hide others", count(*errors, "error"))
        }
        Observation::NotInstalled { tool } => format!("{tool} is not installed"),
        Observation::TrustWouldFetch => {
            "run `rein trust` to let Rein download the missing dependencies".to_owned()
        }
        Observation::BuildStillBroken => "the build is still broken".to_owned(),
        Observation::AdviceLeft(findings) => count(findings.len(), "suggestion") + " left",
        Observation::CommandPasses(run) => format!("{} {}", run.about.tool, run.report.status()),
        Observation::Tests { suite, summary } => {
            let suite = suite.as_ref().map(|command| format!("`{command}`: ")).unwrap_or_default();
            suite + summary.as_deref().unwrap_or("no tests ran")
        }
        Observation::TestsNotRequested => "no tests ran".to_owned(),
        Observation::FailedBefore(tests) => format!("{} failed before the edit too", tests.len()),
        Observation::Flaky(tests) => {
            format!("flaky, and passed on a second run: {}", test_names(tests))
        }
        Observation::ChangeNotRun => "no test runs the changed code".to_owned(),
        Observation::NewBehaviourUntested => "the new behaviour is untested".to_owned(),
        Observation::RegressionTest(it) => format!("regression test: {}", new_tests(Some(it))),
        Observation::UncheckedProse(paths) => {
            let paths = Vec::from_iter(paths.iter().map(|path| path.display()));
            format!("the text in {} was not checked", list(&paths))
        }
        _ => return None,
    })
}

pub fn notes(reason: &Reason) -> Vec<String> {
    match reason {
        Reason::Recorded(evidence) => evidence.notes.clone(),
        Reason::Failure(Failure::TargetsRemain { fixed, remaining }) if !fixed.is_empty() => {
            let lists = [("Fixed", fixed), ("Not fixed", remaining)].map(|(word, findings)| {
                findings.iter().take(MAX_NAMED).map(move |it| format!("{word}: {}", it.diagnostic))
            });
            lists.into_iter().flatten().collect()
        }
        Reason::Observation(observation) => Vec::from_iter(note(observation)),
        _ => Vec::new(),
    }
}

fn note(observation: &Observation) -> Option<String> {
    Some(match observation {
        Observation::OtherFindings(kind, findings) => {
            format!("{}, such as {}", other_findings(*kind, findings), first(findings))
        }
        Observation::ErrorsElsewhere { first, .. } => format!("The first error is {first}"),
        Observation::OptionalCheckSkipped { tool, obstacle } => format!("{tool} {obstacle}."),
        Observation::OptionalDoubt(it) => format!("An optional check was inconclusive: {}.", doubt(it)),
        Observation::TestsNotRequested => {
            "To make failing tests pass, run `rein fix` with no path, or name their command with --check.".to_owned()
        }
        Observation::OnlyUnitTests => {
            "Only the unit tests ran, since the others do not build.".to_owned()
        }
        Observation::FailedBefore(tests) => {
            format!("Failing before the edit too: {}.", test_names(tests))
        }
        Observation::UnrelatedTestsOffline(number) => offline(Some(*number)) + ".",
        Observation::CommandOffline { tool } => format!("Under {tool}, {}.", offline(None)),
        Observation::Coverage { ran, lines } => {
            let files = lines.iter().take(MAX_NAMED);
            let mut places =
                Vec::from_iter(files.map(|(path, it)| format!("{}:{}", path.display(), spans(it))));
            if lines.len() > MAX_NAMED {
                places.push(format!("{} more", lines.len() - MAX_NAMED));
            }
            let verb = if *ran { "ran" } else { "did not run" };
            format!("Changed lines that the tests {verb}: {}.", places.join("; "))
        }
        Observation::CoverageUnknown(why) => format!("Coverage is unknown: {why}."),
        Observation::AskedFor(it) => format!("Not flagged, because the task asks for it: {it}."),
        Observation::Example(words) => format!("{words}."),
        Observation::LeftOut(all) => format!("Skipped for lack of time: {}. Pass `--strict` to run them all.", list(all)),
        Observation::CrossChecked { passed, unloaded } => {
            let rest = (*unloaded > 0).then(|| format!(", and {} could not be loaded", count(*unloaded, "file")));
            format!("Of the cross-check's tests, written without seeing the change, {passed} passed{}.", rest.unwrap_or_default())
        }
        Observation::Note(text) => text.clone(),
        _ => return None,
    })
}

pub(super) fn test_names(tests: &[FailedTest]) -> String {
    let names = tests.iter().map(|it| if it.id.is_empty() { "the whole suite" } else { &it.id });
    list(&Vec::from_iter(names))
}

pub(super) fn new_tests(tests: Option<&NewTests>) -> String {
    let Some(NewTests { ids, without_fix }) = tests else {
        return "no new test ran and passed".to_owned();
    };
    let predicate = match without_fix {
        WithoutFix::Fails => "fails without the fix and passes with it",
        WithoutFix::CannotRun => "cannot run without the fix and passes with it",
        WithoutFix::ShowsNothing => "needs what only the fix adds",
        WithoutFix::Passes => "passes without the fix too",
    };
    format!("{}{} {predicate}", if ids.len() > 1 { "each of " } else { "" }, list(ids))
}

fn still_fails(run: &CheckRun) -> String {
    match &run.report.obstacle {
        Some(Obstacle::TimedOut | Obstacle::OverLimit(_)) => result(run),
        _ => format!("{} still fails", run.about.tool),
    }
}

fn result(run: &CheckRun) -> String {
    format!("{} {}", run.about.tool, run.report.summary())
}

/// A traceback ends with its cause.
fn last_error(detail: &str) -> String {
    last_words(
        detail.lines().rfind(|it| it.contains("Error")).unwrap_or(detail).trim_start_matches("E "),
    )
}

fn first(findings: &[Finding]) -> String {
    findings.first().map(|it| it.diagnostic.to_string()).unwrap_or_default()
}

fn with_verb(tools: &[String], singular: &str, plural: &str) -> String {
    format!("{} {}", list(tools), if tools.len() == 1 { singular } else { plural })
}

fn other_findings(kind: OtherKind, findings: &[Finding]) -> String {
    match kind {
        OtherKind::Preexisting => count(findings.len(), "other error") + " from before",
        OtherKind::Uncovered => count(findings.len(), "other problem") + " uncovered",
        OtherKind::NewWarning => count(findings.len(), "new warning"),
    }
}

fn offline(tests: Option<usize>) -> String {
    let tests = tests.map_or("tests".to_owned(), |number| count(number, "test"));
    format!("{tests} could not connect in the sandbox; {HOW_TO_CONNECT}")
}

fn place(scope: &Scope) -> String {
    match scope {
        Scope::Line { path, line } => format!("{}:{line}", path.display()),
        Scope::Package(_) => "the project".to_owned(),
        _ if scope.path().as_os_str().is_empty() => "the project".to_owned(),
        _ => scope.path().display().to_string(),
    }
}

/// Such as "3-5, 9".
pub fn spans(lines: &[usize]) -> String {
    let spans = lines.chunk_by(|a, b| a + 1 == *b).map(|span| match span {
        [first, .., last] => format!("{first}-{last}"),
        _ => span[0].to_string(),
    });
    spans.collect::<Vec<_>>().join(", ")
}
