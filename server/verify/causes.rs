//! Groups findings by their root cause, and words them for a model.

use crate::checks::finding::{Finding, Stage};

/// Past this many causes, each gets only a line.
const MAX_IN_FULL: usize = 12;
const MAX_LISTED: usize = 60;

/// The Python tools' codes for a name that is not defined.
const UNDEFINED_NAME_CODES: &[&str] = &["F821", "name-defined", "reportUndefinedVariable"];

/// Findings with one cause stay together. A cause that can hide or bring about others comes first.
pub fn first_causes_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|it| (!it.is_error(), stage(it), it.path().to_owned(), it.line()));
    groups(&findings).into_iter().flatten().cloned().collect()
}

pub fn groups(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in findings {
        match groups.iter_mut().find(|group| share_a_cause(group[0], finding)) {
            Some(group) if group.iter().any(|it| is_told_twice(it, finding)) => {}
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

pub fn describe(findings: &[Finding]) -> String {
    let groups = groups(findings);
    let describe = |(index, group): (usize, &Vec<&Finding>)| {
        let first = &group[0].diagnostic;
        let mut text = if index < MAX_IN_FULL { first.full_text() } else { first.to_string() };
        let mut places: Vec<_> = group.iter().map(|it| it.diagnostic.span.to_string()).collect();
        places.dedup();
        if places.len() > 1 {
            text += &format!("\nThe same cause shows at {}.", super::case::list(&places[1..]));
        }
        text
    };
    let mut texts: Vec<String> = groups.iter().enumerate().take(MAX_LISTED).map(describe).collect();
    if groups.len() > MAX_LISTED {
        texts.push(format!("{} more are not shown.", groups.len() - MAX_LISTED));
    }
    texts.join("\n\n")
}

fn stage(finding: &Finding) -> Stage {
    if UNDEFINED_NAME_CODES.contains(&finding.code()) { Stage::Names } else { finding.stage }
}

fn share_a_cause(first: &Finding, other: &Finding) -> bool {
    let is_one_file = first.path() == other.path();
    let is_one_slip =
        is_told_twice(first, other) && [first.stage, other.stage] == [Stage::Syntax; 2];
    let is_one_name = missing_name(first).is_some() && missing_name(first) == missing_name(other);
    let is_one_repair = !first.suggestions.is_empty() && first.suggestions == other.suggestions;
    first.is_same_as(other) || is_one_repair || (is_one_file && (is_one_slip || is_one_name))
}

/// For findings with one cause: whether they are the same, or two tools' words for one line.
fn is_told_twice(first: &Finding, other: &Finding) -> bool {
    let is_one_line = (first.path(), first.line()) == (other.path(), other.line());
    first.is_same_as(other) || (is_one_line && first.diagnostic.source != other.diagnostic.source)
}

fn missing_name(finding: &Finding) -> Option<&str> {
    let name = finding.diagnostic.message.split(['`', '"']).nth(1);
    name.filter(|_| matches!(stage(finding), Stage::Imports | Stage::Names))
}
