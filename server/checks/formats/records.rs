//! Reads the lines of JSON that Rein's own reporters write, for pytest, unittest and Mocha.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::checks::report::{TestEnding, TestResult, TestRun};
use crate::project::from_root;
use crate::shadow::View;

/// An `id` starts with a file's path, from the `root` that the last record names.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Record {
    Test { id: String, ending: TestEnding, detail: String },
    Unloaded { id: String, detail: String },
    Collected { count: usize },
    Finished { root: PathBuf },
}

pub fn parse(view: &View, folder: &Path, text: &str) -> TestRun {
    let mut run = TestRun::default();
    let (mut collected, mut root) = (0, None);
    for record in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match record {
            Record::Test { id, .. } if run.ending(&id) == Some(TestEnding::Failed) => {}
            Record::Test { id, ending, detail } => {
                run.results.insert(id, TestResult { ending, file: None, detail });
            }
            Record::Unloaded { id, detail } => _ = run.unloaded.insert(id, detail),
            Record::Collected { count } => collected = count,
            Record::Finished { root: path } => root = Some(path),
        }
    }
    for (id, result) in &mut run.results {
        let file = id.split("::").next().unwrap_or_default();
        result.file = Some(from_root(view, root.as_deref().unwrap_or(folder), file));
    }
    run.ended_early = root.is_none() || run.results.len() < collected;
    run
}
