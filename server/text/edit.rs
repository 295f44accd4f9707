//! An edit as a value: apply it, derive it from two texts, and map a position through it.

use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag};

use crate::sort::Sort;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub byte_range: Range<usize>,
    pub new_text: String,
}

/// Applies edits that all refer to `text`. `None` if they overlap or do not fit it.
pub fn apply(text: &str, edits: &[Edit]) -> Option<String> {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.stable_sort_by_key(|edit| (edit.byte_range.start, edit.byte_range.end));
    let mut result = String::with_capacity(text.len());
    let mut copied_to = 0;
    for edit in ordered {
        text.get(edit.byte_range.clone())?;
        result += text.get(copied_to..edit.byte_range.start)?;
        result += &edit.new_text;
        copied_to = edit.byte_range.end;
    }
    Some(result + &text[copied_to..])
}

/// Small, ordered edits that turn `before` into `after`. None splits a character or a CRLF.
pub fn minimal_edits(before: &str, after: &str) -> Vec<Edit> {
    let edits = line_edits(before, after).into_iter();
    edits.filter_map(|edit| narrowed(before, edit.byte_range, &edit.new_text)).collect()
}

/// Ordered edits of whole lines that turn `before` into `after`.
pub(super) fn line_edits(before: &str, after: &str) -> Vec<Edit> {
    let (old_lines, new_lines) = (split_lines(before), split_lines(after));
    let (old_starts, new_starts) = (starts(&old_lines), starts(&new_lines));
    let mut edits = Vec::new();
    for operation in diff_lines(&old_lines, &new_lines) {
        let (tag, old, new) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        // A block that keeps its number of lines is edited line by line, so that marks stay put.
        let pairs = if old.len() == new.len() {
            old.zip(new).map(|(old, new)| (old..old + 1, new..new + 1)).collect()
        } else {
            vec![(old, new)]
        };
        for (old, new) in pairs {
            let byte_range = old_starts[old.start]..old_starts[old.end];
            let new_text = after[new_starts[new.start]..new_starts[new.end]].to_owned();
            edits.push(Edit { byte_range, new_text });
        }
    }
    edits
}

/// As `line_edits`, with one edit for each run of changed lines.
pub fn block_edits(before: &str, after: &str) -> Vec<Edit> {
    let mut blocks: Vec<Edit> = Vec::new();
    for edit in line_edits(before, after) {
        match blocks.last_mut().filter(|last| last.byte_range.end == edit.byte_range.start) {
            Some(last) => {
                last.byte_range.end = edit.byte_range.end;
                last.new_text += &edit.new_text;
            }
            None => blocks.push(edit),
        }
    }
    blocks
}

/// The part of `before` outside which `after` is the same. It costs far less than a diff.
pub fn changed_range(before: &str, after: &str) -> Option<Range<usize>> {
    narrowed(before, 0..before.len(), after).map(|edit| edit.byte_range)
}

/// Where `byte_offset` lies after ordered `edits`. A place inside an edit goes to its start.
pub fn map_offset(edits: &[Edit], byte_offset: usize) -> usize {
    let (mut added, mut removed) = (0, 0);
    for edit in edits.iter().take_while(|edit| edit.byte_range.start <= byte_offset) {
        if byte_offset < edit.byte_range.end {
            return edit.byte_range.start + added - removed;
        }
        added += edit.new_text.len();
        removed += edit.byte_range.len();
    }
    byte_offset + added - removed
}

pub(super) fn split_lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub fn diff_lines(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    // Past the deadline the diff is still right, only coarser.
    let deadline = Instant::now() + Duration::from_secs(2);
    // The library's shorthand for this would compile all of its other algorithms too.
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) =
        myers::diff_deadline(&mut hook, old, 0..old.len(), new, 0..new.len(), Some(deadline));
    hook.into_inner().into_inner().into_ops()
}

fn starts(lines: &[&str]) -> Vec<usize> {
    let ends = lines.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

fn narrowed(text: &str, replaced: Range<usize>, new: &str) -> Option<Edit> {
    let old = &text[replaced.clone()];
    let mut prefix = shared_bytes(old.chars(), new.chars());
    prefix -= usize::from(old[..prefix].ends_with('\r'));
    let (old, new) = (&old[prefix..], &new[prefix..]);
    let mut suffix = shared_bytes(old.chars().rev(), new.chars().rev());
    let splits_crlf = |side: &str| {
        let (head, tail) = side.split_at(side.len() - suffix);
        head.ends_with('\r') && tail.starts_with('\n')
    };
    suffix -= usize::from(splits_crlf(old) || splits_crlf(new));
    (old != new).then(|| Edit {
        byte_range: replaced.start + prefix..replaced.end - suffix,
        new_text: new[..new.len() - suffix].to_owned(),
    })
}

fn shared_bytes(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minimal_edits_give_the_new_text_and_split_no_line_ending() {
        let text = || proptest::string::string_regex("(a|bc|\n|\r\n|\r|🦀|é|è| ){0,13}").unwrap();
        crate::fuzz::for_all(5000, (text(), text()), |(before, after)| {
            let edits = minimal_edits(&before, &after);
            assert_eq!(apply(&before, &edits).as_ref(), Some(&after));
            for offset in edits.iter().flat_map(|it| [it.byte_range.start, it.byte_range.end]) {
                assert!(!(before[..offset].ends_with('\r') && before[offset..].starts_with('\n')));
            }
        });
    }

    #[test]
    fn an_inserted_word_is_the_whole_edit_and_moves_what_follows() {
        let edits = minimal_edits("a\nlet x = 1;\nb\n", "a\nlet mut x = 1;\nb\n");
        assert_eq!(edits, [Edit { byte_range: 6..6, new_text: "mut ".into() }]);
        assert_eq!([2, 6, 13].map(|offset| map_offset(&edits, offset)), [2, 10, 17]);
    }

    #[test]
    fn edits_that_overlap_or_miss_the_text_are_refused() {
        let edit = |byte_range| Edit { byte_range, new_text: String::new() };
        assert_eq!(apply("abcd", &[edit(0..2), edit(1..3)]), None);
        assert_eq!(apply("é", &[edit(1..2)]), None);
        assert_eq!(apply("a", &[edit(0..9)]), None);
    }
}
