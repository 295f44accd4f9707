//! Reads JUnit XML, which nearly every test runner can write.

use std::path::Path;

use roxmltree::{Document, Node};

use crate::checks::report::{TestEnding, TestResult, TestRun};
use crate::project::from_root;
use crate::shadow::View;

/// What pytest calls a file that it could not load.
const NOT_COLLECTED: &str = "collection failure";

/// The report in `text`, which may have other output around it.
pub fn parse(view: &View, folder: &Path, text: &str) -> Option<TestRun> {
    let start = text.find("<testsuite")?;
    let last_tag = text.rfind("</testsuite").filter(|it| *it > start).unwrap_or(start);
    let end = last_tag + text[last_tag..].find('>')?;
    // Runners copy the colours of a test's output, though XML forbids those characters.
    let xml =
        text[start..=end].replace(|it: char| it.is_ascii_control() && !it.is_whitespace(), "");
    let document = Document::parse(&xml).ok()?;
    let mut run = TestRun::default();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child =
            |names: &[&str]| case.children().find(|it| names.contains(&it.tag_name().name()));
        let is_unrun = matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped"));
        let (ending, detail) = match (child(&["failure", "error"]), child(&["skipped"])) {
            // CTest has a test's words only in its output.
            (Some(failure), _) => {
                (TestEnding::Failed, words(failure).or_else(|| words(child(&["system-out"])?)))
            }
            (None, Some(skip)) => (TestEnding::Skipped, words(skip)),
            (None, None) if is_unrun => (TestEnding::Skipped, None),
            (None, None) => (TestEnding::Passed, None),
        };
        let (name, detail) =
            (case.attribute("name").unwrap_or_default(), detail.unwrap_or_default());
        if detail.starts_with(NOT_COLLECTED) {
            run.unloaded.insert(name.to_owned(), detail);
            continue;
        }
        let group = case.attribute("classname").or_else(|| case.parent()?.attribute("name"));
        let id = match group.filter(|group| !group.is_empty() && *group != name) {
            Some(group) => format!("{group}::{name}"),
            None => name.to_owned(),
        };
        let file = case.attribute("file").map(|it| from_root(view, folder, it));
        run.add(id, TestResult { ending, file: file.filter(|it| it.is_relative()), detail });
    }
    Some(run)
}

fn words(node: Node) -> Option<String> {
    let parts = [node.attribute("message"), node.text()].into_iter().flatten().map(str::trim);
    let parts: Vec<_> = parts.filter(|it| !it.is_empty() && *it != "Failed").collect();
    (!parts.is_empty()).then(|| parts.join("\n"))
}
