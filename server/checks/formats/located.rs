//! Finds `path:line: message` in a tool's text, and the other common ways to print a finding.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::checks::finding::Finding;
use crate::project::from_root;
use crate::run::{Severity, Span};
use crate::shadow::View;

/// Each has a `file`, a `line` and a `message`, and maybe a `severity` and a `code`.
const FORMS: &[&str] = &[
    // Compilers, and most linters.
    r"^(?<file>[^:\n]+):(?<line>\d+):(\d+:)? +((fatal )?(?<severity>error|warning|note): +)?(?<message>\S.*)$",
    // tsc and vue-tsc.
    r"^(?<file>\S.*?)\((?<line>\d+),\d+\): (?<severity>error|warning) TS(?<code>\d+): (?<message>.*(\n  .*)*)",
    // svelte-check.
    r"^(?<file>[^:\n]+):(?<line>\d+):\d+\n(?<severity>Error|Warn): (?<message>.*)",
    // rustc, and the linters that print as it does.
    r"^((?<severity>error|warning)(\[(?<code>[^\]]+)\])?: )?(?<message>\S.*)\n *--> (?<file>.+?):(?<line>\d+):\d+$",
    // GitHub's annotations.
    r"^::(?<severity>error|warning|notice) (title=(?<code>[^,]*),)?file=(?<file>[^,]+),line=(?<line>\d+)[^:]*::(?<message>.*)",
];

/// ESLint's default: a file's name, and then its findings.
const GROUP: &str = r"^(?<file>\S.*)\n(?<findings>( +\d+:\d+ +(error|warning) .*\n?)+)";
const IN_GROUP: &str =
    r"^ +(?<line>\d+):\d+ +(?<severity>error|warning) +(?<message>.*?)(  +(?<code>\S+))?$";

/// The findings in `output` that name a file of the project.
pub fn findings(view: &View, folder: &Path, source: &str, output: &str) -> Vec<Finding> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let sources = [GROUP, IN_GROUP].into_iter().chain(FORMS.iter().copied());
        sources.map(|it| Regex::new(&format!("(?m){it}")).expect("the pattern is valid")).collect()
    });
    let finding = |file: &str, found: &Captures| {
        let severity = match found.name("severity").map(|word| word.as_str()) {
            Some("note" | "notice") => return None,
            Some("warning" | "Warn") => Severity::Warning,
            _ => Severity::Error,
        };
        let path = from_root(view, folder, file.trim());
        path.is_relative().then(|| view.skim(&path))??;
        let span = Span::line(path, found["line"].parse().ok()?);
        let mut finding = Finding::new(source, span, severity, found["message"].trim_end());
        finding.diagnostic.code = found.name("code").map(|it| it.as_str().to_owned());
        Some(finding)
    };
    let mut findings = Vec::new();
    let [group, in_group, forms @ ..] = &PATTERNS[..] else { return findings };
    for form in forms {
        findings.extend(form.captures_iter(output).filter_map(|it| finding(&it["file"], &it)));
    }
    for group in group.captures_iter(output) {
        let lines = in_group.captures_iter(&group["findings"]);
        findings.extend(lines.filter_map(|line| finding(&group["file"], &line)));
    }
    findings
}
