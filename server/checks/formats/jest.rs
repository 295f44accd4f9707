//! Reads Jest's JSON, which Vitest writes too.

use std::path::Path;

use serde::Deserialize;

use crate::checks::report::{TestEnding, TestResult, TestRun};
use crate::project::from_root;
use crate::shadow::View;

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

pub fn parse(view: &View, folder: &Path, json: &str) -> TestRun {
    let results = serde_json::from_str::<JestRun>(json).ok();
    let mut run = TestRun { ended_early: results.is_none(), ..TestRun::default() };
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
            run.add(id, TestResult { ending, file: Some(path.clone()), detail });
        }
    }
    run
}
