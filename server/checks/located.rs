//! Reads the output format that most tools share: `path:line[:column]: [severity:] message`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::finding::Finding;
use crate::project::from_root;
use crate::run::{Severity, Span};
use crate::shadow::View;

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^([^:\n]+):(\d+):(?:\d+:)? +(?:(?:fatal )?(error|warning|note): +)?(\S.*)$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The lines of `output` that name a file of the project.
pub fn findings(view: &View, folder: &Path, source: &str, output: &str) -> Vec<Finding> {
    let finding = |line: regex::Captures| {
        let severity = match line.get(3).map(|word| word.as_str()) {
            Some("note") => return None,
            Some("warning") => Severity::Warning,
            _ => Severity::Error,
        };
        let path = from_root(view, folder, line[1].trim());
        path.is_relative().then(|| view.skim(&path))??;
        let span = Span::line(path, line[2].parse().ok()?);
        Some(Finding::new(source, span, severity, line[4].trim_end()))
    };
    LINE.captures_iter(output).filter_map(finding).collect()
}
