//! The parts of a proposal that a user can drop one by one.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use super::proposal::{FileChange, Proposal};
use crate::text::{self, Edit};

const CONTEXT_LINES: usize = 3;

/// A run of changed lines. A file that is created or deleted, or that only changes its mode, has one.
#[derive(Debug, Clone, PartialEq)]
pub struct Hunk {
    /// Made from its text, so that it stays the same when the lines around it change.
    pub id: String,
    pub path: PathBuf,
    /// Its lines in the proposed text, counted from 1. Empty where it only removes lines.
    pub lines: Range<usize>,
    pub removed_lines: usize,
    /// As the lines of a diff, with some unchanged lines around them.
    pub diff: String,
    /// Takes it out of the proposed text.
    reversal: Edit,
}

pub fn hunks(proposal: &Proposal) -> Vec<Hunk> {
    proposal.changes.iter().flat_map(file_hunks).collect()
}

pub fn file_hunks(change: &FileChange) -> Vec<Hunk> {
    let [before, after] = [&change.before, &change.after].map(|it| it.as_deref().unwrap_or(""));
    let mut reversals = text::block_edits(after, before);
    if reversals.is_empty() {
        reversals.push(Edit { byte_range: 0..0, new_text: String::new() });
    }
    let (mut repeats, mut line, mut counted_bytes) = (HashMap::new(), 1, 0);
    let hunk = |reversal: Edit| {
        let Range { start, end } = reversal.byte_range;
        let (added, removed) = (&after[start..end], &reversal.new_text);
        line += after[counted_bytes..start].matches('\n').count();
        counted_bytes = start;
        let hash = blake3::hash(format!("{:?}", (&change.path, added, removed)).as_bytes());
        let repeat = *repeats.entry(hash).and_modify(|count| *count += 1).or_insert(0);
        let mut above = Vec::from_iter(after[..start].lines().rev().take(CONTEXT_LINES));
        above.reverse();
        let diff = (above.into_iter().map(|it| (' ', it)))
            .chain(removed.lines().map(|it| ('-', it)))
            .chain(added.lines().map(|it| ('+', it)))
            .chain(after[end..].lines().take(CONTEXT_LINES).map(|it| (' ', it)));
        Hunk {
            id: format!("{}-{repeat}", &hash.to_hex()[..12]),
            path: change.path.clone(),
            lines: line..line + added.lines().count(),
            removed_lines: removed.lines().count(),
            diff: diff.map(|(mark, text)| format!("{mark}{text}\n")).collect(),
            reversal,
        }
    };
    reversals.into_iter().map(hunk).collect()
}

/// `proposal` without the hunks that have these ids.
pub fn without_hunks(proposal: &Proposal, ids: &[String]) -> Proposal {
    let rest = |change: &FileChange| {
        let (dropped, kept): (Vec<_>, Vec<_>) =
            file_hunks(change).into_iter().partition(|hunk| ids.contains(&hunk.id));
        if kept.is_empty() || dropped.is_empty() {
            return dropped.is_empty().then(|| change.clone());
        }
        let reversals = Vec::from_iter(dropped.into_iter().map(|hunk| hunk.reversal));
        let after = text::apply(change.after.as_deref()?, &reversals)?;
        Some(FileChange { after: Some(after.into()), ..change.clone() })
    };
    Proposal { changes: proposal.changes.iter().filter_map(rest).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposal(before: Option<&str>, after: Option<&str>) -> Proposal {
        Proposal {
            changes: vec![FileChange::new("f", before.map(Into::into), after.map(Into::into))],
        }
    }

    #[test]
    fn one_of_two_equal_hunks_is_dropped_and_the_files_form_is_kept() {
        let whole = proposal(
            Some("\u{feff}k\r\na\r\nk\r\na\r\nend"),
            Some("\u{feff}k\r\nb\r\nk\r\nb\r\nend"),
        );
        let [first, second] = hunks(&whole).try_into().unwrap();
        assert_eq!((first.lines, second.lines), (2..3, 4..5));
        let rest = without_hunks(&whole, &[second.id]);
        assert_eq!(rest.changes[0].after.as_deref(), Some("\u{feff}k\r\nb\r\nk\r\na\r\nend"));
        assert_eq!(hunks(&rest)[0].id, first.id);
    }

    #[test]
    fn a_new_an_empty_or_a_deleted_file_is_one_hunk() {
        for (before, after) in [(None, Some("a\nb\n")), (None, Some("")), (Some("a\nb\n"), None)] {
            let whole = proposal(before, after);
            let [only] = hunks(&whole).try_into().unwrap();
            assert_eq!(without_hunks(&whole, &[]), whole);
            assert!(without_hunks(&whole, &[only.id]).is_empty());
        }
    }

    #[test]
    fn dropping_hunks_one_at_a_time_ends_with_no_change() {
        let text = || proptest::string::string_regex("(a|b|🦀|\n|\n|\r\n){0,20}").unwrap();
        crate::fuzz::for_all(2000, (text(), text()), |(before, after)| {
            let mut rest = proposal(Some(&before), Some(&after));
            for _ in 0..20 {
                let Some(hunk) = hunks(&rest).pop() else { break };
                rest = without_hunks(&rest, &[hunk.id]);
            }
            assert!(rest.is_empty());
        });
    }
}
