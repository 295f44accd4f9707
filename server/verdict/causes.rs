//! Groups findings by their root cause, and words them for a model.

use super::language::LanguageRules;
use crate::checks::Report;
use crate::checks::finding::{Finding, Stage};
use crate::sort::Sort;
use crate::text::list;

/// Past this many causes, each gets only a line.
const MAX_IN_FULL: usize = 12;
const MAX_LISTED: usize = 60;

/// Findings with one cause stay together. A cause that can hide or bring about others comes first.
pub fn first_causes_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.stable_sort_by_key(|it| (!it.is_error(), stage(it), it.path().to_owned(), it.line()));
    groups(&findings).into_iter().flatten().cloned().collect()
}

/// The findings of the checks that ran. One that several checks report belongs to the first.
pub fn distinct<'a, Key: Clone>(
    reports: impl IntoIterator<Item = (Key, &'a Report)>,
) -> Vec<(Key, Finding)> {
    let mut all: Vec<(Key, Finding)> = Vec::new();
    for (key, report) in reports.into_iter().filter(|(_, it)| it.obstacle.is_none()) {
        let is_new = |new: &&Finding| !all.iter().any(|(_, it)| it.is_same_as(new));
        let new = report.findings.iter().filter(is_new).map(|it| (key.clone(), it.clone()));
        all.extend(Vec::from_iter(new));
    }
    all
}

pub fn describe(findings: &[Finding]) -> String {
    let groups = groups(findings);
    let describe = |(index, group): (usize, &Vec<&Finding>)| {
        let first = &group[0].diagnostic;
        let mut text = if index < MAX_IN_FULL { first.full_text() } else { first.to_string() };
        let mut places: Vec<_> = group.iter().map(|it| it.diagnostic.span.to_string()).collect();
        places.dedup();
        if places.len() > 1 {
            text += &format!("\nThe same cause shows at {}.", list(&places[1..]));
        }
        text
    };
    let mut texts: Vec<String> = groups.iter().enumerate().take(MAX_LISTED).map(describe).collect();
    if groups.len() > MAX_LISTED {
        texts.push(format!("{} more are not shown.", groups.len() - MAX_LISTED));
    }
    texts.join("\n\n")
}

fn groups(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in findings {
        match groups.iter_mut().find(|group| share_a_cause(group[0], finding)) {
            Some(group) if group.iter().any(|it| is_duplicate(it, finding)) => {}
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

fn stage(finding: &Finding) -> Stage {
    let mut codes = LanguageRules::all().flat_map(|rules| &rules.undefined_name_codes);
    if codes.any(|code| code == finding.code()) { Stage::Names } else { finding.stage }
}

fn share_a_cause(first: &Finding, other: &Finding) -> bool {
    let is_one_typo =
        || [first.stage, other.stage] == [Stage::Syntax; 2] && is_duplicate(first, other);
    let is_one_name = || missing_name(first).is_some_and(|it| missing_name(other) == Some(it));
    let is_one_repair = !first.suggestions.is_empty() && first.suggestions == other.suggestions;
    is_one_repair
        || (first.path() == other.path()
            && (first.is_same_as(other) || is_one_typo() || is_one_name()))
}

/// Whether `other`, in any file, is the mistake that `first` is: one more caller of a function whose
/// signature has changed, say. Tools tell that by pointing to one definition, or by the same words.
pub fn recurs_as(first: &Finding, other: &Finding) -> bool {
    let definitions = |it: &Finding| {
        let notes =
            it.diagnostic.notes.iter().map(|note| (note.span.path.clone(), note.span.start.line));
        Vec::from_iter(notes.filter(|(path, line)| path != it.path() || !it.covers_line(*line)))
    };
    // One file says `tax.rate` or `crate::tax::rate` where another says `rate`.
    let words = |it: &Finding| {
        let headline = it.diagnostic.message.lines().next().unwrap_or_default();
        let words = headline.split(|it: char| it.is_whitespace() || "`'\"()".contains(it));
        Vec::from_iter(
            words
                .filter_map(|word| word.rsplit(['.', ':']).find(|it| !it.is_empty()))
                .map(str::to_owned),
        )
    };
    let (own, others) = (definitions(first), definitions(other));
    let has_one_cause = match own.is_empty() || others.is_empty() {
        true => words(first) == words(other),
        false => own.iter().any(|it| others.contains(it)),
    };
    let is_one_name = missing_name(first).is_some_and(|it| missing_name(other) == Some(it));
    first.diagnostic.source == other.diagnostic.source
        && (is_one_name || first.code() == other.code() && has_one_cause)
}

/// For findings with one cause: whether they are the same, or two tools' words for one line.
fn is_duplicate(first: &Finding, other: &Finding) -> bool {
    let is_one_line = (first.path(), first.line()) == (other.path(), other.line());
    first.is_same_as(other) || (is_one_line && first.diagnostic.source != other.diagnostic.source)
}

fn missing_name(finding: &Finding) -> Option<&str> {
    let name = finding.diagnostic.message.split(['`', '"']).nth(1);
    name.filter(|_| matches!(stage(finding), Stage::Imports | Stage::Names))
}
