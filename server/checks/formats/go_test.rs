//! Reads `go test -json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::checks::report::{TestEnding, TestResult, TestRun};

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

pub fn is_in(output: &str) -> bool {
    output.lines().any(|line| line.starts_with(r#"{"Time":"#) && line.contains(r#""Action":"#))
}

/// The results, and what it would have printed without `-json`.
pub fn parse(output: &str) -> (TestRun, String) {
    let (mut run, mut running) = (TestRun::default(), BTreeSet::new());
    let (mut printed, mut all) = (BTreeMap::<String, String>::new(), String::new());
    // Before Go 1.24, the compiler's errors are plain text.
    let plain: String = output.split_inclusive('\n').filter(|it| !it.starts_with('{')).collect();
    for event in output.lines().filter_map(|it| serde_json::from_str::<GoEvent>(it).ok()) {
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
            let cause = text_of(&event.failed_build) + &unfinished + &text_of(&id) + &plain;
            run.unloaded.insert(id, cause);
        }
    }
    (run, all + &plain)
}
