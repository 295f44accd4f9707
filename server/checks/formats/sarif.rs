//! Reads SARIF 2.1.0, the common format of static analysers.

use std::path::{Path, PathBuf};

use reqwest::Url;
use serde_json::Value;

use crate::checks::finding::Finding;
use crate::project::from_root;
use crate::run::{Severity, Span};
use crate::shadow::View;

/// The findings of the log in `text`, which may have other output around it.
pub fn parse(view: &View, folder: &Path, text: &str) -> Option<Vec<Finding>> {
    text.find(r#""runs""#)?;
    let start = if text.starts_with('{') { 0 } else { text.find("\n{")? };
    let log: Value = serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
    log["version"].as_str().filter(|it| it.starts_with("2."))?;
    let mut findings = Vec::new();
    for run in log["runs"].as_array()? {
        let results = run["results"].as_array().into_iter().flatten();
        let results = results.filter(|it| is_problem(it));
        findings.extend(results.map(|result| finding(view, folder, run, result)));
    }
    Some(findings)
}

fn is_problem(result: &Value) -> bool {
    let is_suppressed = result["suppressions"].as_array().is_some_and(|it| !it.is_empty());
    !is_suppressed && result["kind"].as_str().is_none_or(|kind| kind == "fail")
}

fn finding(view: &View, folder: &Path, run: &Value, result: &Value) -> Finding {
    let (tool, code) = (&run["tool"]["driver"], result["ruleId"].as_str());
    let mut rules = tool["rules"].as_array().into_iter().flatten();
    let rule = rules.find(|rule| rule["id"].as_str() == code).unwrap_or(&Value::Null);
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    let severity = match level {
        Some("error") => Severity::Error,
        Some("note" | "none") => Severity::Hint,
        _ => Severity::Warning,
    };
    let place = &result["locations"][0]["physicalLocation"];
    let path = file(view, folder, run, &place["artifactLocation"]).unwrap_or(folder.to_owned());
    let line = place["region"]["startLine"].as_u64().and_then(|it| it.try_into().ok());
    let message = result["message"]["text"].as_str().or(code).unwrap_or_default();
    let source = tool["name"].as_str().unwrap_or("SARIF");
    let mut finding = Finding::new(source, Span::line(path, line.unwrap_or(1)), severity, message);
    finding.diagnostic.code = code.map(str::to_owned);
    finding
}

fn file(view: &View, folder: &Path, run: &Value, location: &Value) -> Option<PathBuf> {
    let mut base = Url::from_directory_path(view.root().join(folder)).ok()?;
    if let Some(id) = location["uriBaseId"].as_str()
        && let Some(uri) = run["originalUriBaseIds"][id]["uri"].as_str()
    {
        base = base.join(uri).ok()?;
    }
    let path = base.join(location["uri"].as_str()?).ok()?.to_file_path().ok()?;
    Some(from_root(view, folder, path))
}
