//! A judgement as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use reqwest::Url;
use serde_json::{Value, json};

use crate::run::{Severity, Verdict};
use crate::session::check::{Judged, Problem};

/// For a verdict whose cause lies on no line, so that a reader of the results alone still sees it.
const NOT_VERIFIED: &str = "not_verified";

/// `prefix` is the project's place in its repository.
pub fn log(judged: &Judged, prefix: &Path) -> Value {
    let evidence = &judged.evidence;
    let mut results = Vec::from_iter(judged.problems.iter().map(|it| result(it, prefix)));
    let is_told = judged.problems.iter().any(|it| it.severity() == Severity::Error);
    if !matches!(evidence.verdict, Verdict::Verified | Verdict::Clean) && !is_told {
        // GitHub refuses a result that has no location.
        let file = judged.change.changes.iter().min_by_key(|it| it.after.is_none());
        let locations = locations(&prefix.join(file.map_or(Path::new(""), |it| &it.path)), None);
        let message = message(&evidence.to_string());
        results.insert(0, json!({"ruleId": NOT_VERIFIED, "level": "error", "message": message, "locations": locations}));
    }
    let kinds = BTreeSet::from_iter(results.iter().filter_map(|it| it["ruleId"].as_str()));
    let rules = kinds
        .iter()
        .map(|id| json!({"id": id, "shortDescription": {"text": id.replace('_', " ")}}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Rein", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules)}},
            "results": results,
            "properties": {"verdict": evidence.verdict, "strength": evidence.strength, "reason": evidence.reason},
        }],
    })
}

fn result(problem: &Problem, prefix: &Path) -> Value {
    json!({
        "ruleId": problem.kind,
        "level": if problem.severity() == Severity::Error { "error" } else { "warning" },
        "message": message(format!("{}\n{}", problem.message, problem.detail).trim_end()),
        "locations": locations(&prefix.join(&problem.path), problem.line),
    })
}

/// In SARIF's plain text, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escape = |letter| match letter {
        '\\' | '[' | ']' => format!("\\{letter}"),
        '{' | '}' => format!("{letter}{letter}"),
        _ => letter.to_string(),
    };
    json!({"text": text.chars().map(escape).collect::<String>()})
}

fn locations(path: &Path, line: Option<usize>) -> Value {
    let mut url = Url::parse("file:///").expect("the address is valid");
    _ = url
        .path_segments_mut()
        .map(|mut it| _ = it.extend(path.iter().map(|it| it.to_string_lossy())));
    // An address may hold these, and a relative reference may not.
    let uri = url.path().trim_start_matches('/').chars().map(|letter| match letter {
        ':' | '[' | ']' | '|' | '^' | '\\' => format!("%{:02X}", u32::from(letter)),
        _ => letter.to_string(),
    });
    let artifact = json!({"uri": uri.collect::<String>(), "uriBaseId": "%SRCROOT%"});
    json!([{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line.unwrap_or(1).max(1)}}}])
}
