//! Reads the results of tests, one by one: from `go test -json`, Node's TAP and Jest's JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::checks::report::{Report, TestEnding, TestResult, TestRun};
use crate::project::from_root;
use crate::shadow::{Output, View};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct GoEvent {
    action: String,
    package: String,
    test: Option<String>,
    output: String,
    import_path: String,
    failed_build: String,
}

pub fn read_go_test(output: &Output, report: &mut Report) {
    let (mut run, mut running) = (TestRun::default(), BTreeSet::new());
    let (mut printed, mut all) = (BTreeMap::<String, String>::new(), String::new());
    for event in output.stdout.lines().filter_map(|it| serde_json::from_str::<GoEvent>(it).ok()) {
        let id = match &event.test {
            Some(test) => format!("{}::{test}", event.package),
            None => event.package.clone() + &event.import_path,
        };
        all += &event.output;
        *printed.entry(id.clone()).or_default() += &event.output;
        let ending = match event.action.as_str() {
            "pass" => TestEnding::Passed,
            "skip" => TestEnding::Skipped,
            "fail" => TestEnding::Failed,
            action => {
                running.extend((action == "run").then_some(id));
                continue;
            }
        };
        let text_of = |id: &str| printed.get(id).cloned().unwrap_or_default();
        if event.test.is_some() {
            let detail = if ending == TestEnding::Passed { String::new() } else { text_of(&id) };
            running.remove(&id);
            run.results.insert(id, TestResult { ending, file: None, detail });
            continue;
        }
        let is_own = |test: &String| test.starts_with(&format!("{id}::"));
        let unfinished: String =
            running.iter().filter(|it| is_own(it)).map(|it| text_of(it)).collect();
        let is_explained = run.with(TestEnding::Failed).any(|(test, _)| is_own(test));
        run.ended_early |= ending == TestEnding::Passed && !unfinished.is_empty();
        if ending == TestEnding::Failed && !is_explained {
            let cause = text_of(&event.failed_build) + &unfinished + &text_of(&id) + &output.stderr;
            run.unloaded.insert(id, cause);
        }
    }
    report.output = all + &output.stderr;
    finish(run, report);
}

pub fn read_tap(view: &View, folder: &Path, stdout: &str, report: &mut Report) {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        let point = r"(?<failed>not )?ok \d+ - (?<name>.*?)(?<skip> # (SKIP|TODO).*)?";
        let pattern = format!(r"(?m)^(?<indent> *)(# Subtest: (?<group>.*)|{point})\n");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let (mut run, mut groups) = (TestRun::default(), Vec::new());
    let mut lines = LINE.captures_iter(stdout).peekable();
    while let Some(line) = lines.next() {
        groups.truncate(line["indent"].len() / 4);
        let Some(name) = line.name("name").map(|it| it.as_str()) else {
            groups.push(line["group"].to_owned());
            continue;
        };
        let end = lines.peek().map_or(stdout.len(), |next| next.get_match().start());
        let detail = stdout[line.get_match().end()..end].trim();
        let ending = match (line.name("skip"), line.name("failed")) {
            (Some(_), _) => TestEnding::Skipped,
            (_, Some(_)) => TestEnding::Failed,
            _ => TestEnding::Passed,
        };
        let file = from_root(view, folder, name);
        let is_only_group = detail.contains("type: 'suite'")
            && (ending == TestEnding::Passed || detail.contains("'subtestsFailed'"));
        // A file stands in for its tests where it failed to load, or has reported none.
        if groups.is_empty() && view.read(&file).is_ok_and(|it| it.is_some()) {
            let cause = || (file.display().to_string(), comments(stdout));
            run.unloaded.extend((ending == TestEnding::Failed).then(cause));
        } else if !is_only_group {
            let id = groups.iter().map(String::as_str).chain([name]).collect::<Vec<_>>().join("::");
            let detail = if ending == TestEnding::Passed { "" } else { detail }.to_owned();
            add(&mut run, id, TestResult { ending, file: None, detail });
        }
    }
    run.ended_early = report.succeeded && !stdout.contains("\n1..");
    finish(run, report);
}

/// What the files of tests printed.
fn comments(tap: &str) -> String {
    let comments = tap.split_inclusive('\n').filter_map(|line| line.strip_prefix("# "));
    comments.filter(|line| !line.starts_with("Subtest: ")).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestRun {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

pub fn read_jest(view: &View, folder: &Path, stdout: &str, report: &mut Report) {
    // The tests may print lines of their own.
    let results = stdout.lines().rev().find_map(|it| serde_json::from_str::<JestRun>(it).ok());
    let mut run =
        TestRun { ended_early: report.succeeded && results.is_none(), ..TestRun::default() };
    for file in results.into_iter().flat_map(|it| it.test_results) {
        let path = from_root(view, folder, file.name);
        let name = path.display().to_string();
        if file.status == "failed" && file.assertion_results.iter().all(|it| it.status != "failed")
        {
            run.unloaded.insert(name.clone(), file.message);
        }
        for test in file.assertion_results {
            let ending = match test.status.as_str() {
                "passed" => TestEnding::Passed,
                "failed" => TestEnding::Failed,
                _ => TestEnding::Skipped,
            };
            let id =
                [vec![name.clone()], test.ancestor_titles, vec![test.title]].concat().join("::");
            let detail = test.failure_messages.unwrap_or_default().join("\n");
            add(&mut run, id, TestResult { ending, file: Some(path.clone()), detail });
        }
    }
    finish(run, report);
}

/// Two tests may have one name.
fn add(run: &mut TestRun, id: String, result: TestResult) {
    let mut ids = std::iter::once(id.clone()).chain((2..).map(|number| format!("{id}[{number}]")));
    let free = ids.find(|it| run.ending(it).is_none()).unwrap_or_default();
    run.results.insert(free, result);
}

fn finish(mut run: TestRun, report: &mut Report) {
    if !report.succeeded && run.with(TestEnding::Failed).count() == 0 && run.unloaded.is_empty() {
        run.unloaded.insert(String::new(), report.output.clone());
    }
    report.tests = Some(run);
}
