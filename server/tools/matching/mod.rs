//! Finds the one place that an edit means, and fits the new text to the file.
//!
//! Invariant: whitespace, line endings and the form of accents are forgiven, content never is, and
//! the bytes outside the match stay as they are.

mod indent;
mod nearest;
mod placeholder;

use std::ops::Range;

use super::error::{ToolError, reject};
use crate::shadow::MAX_FILE_BYTES;
use crate::text::{self, BYTE_ORDER_MARK, Edit, Lines};

pub use placeholder::refuse_placeholders;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Places {
    One,
    All,
}

/// The edits that put `new` in the place of `old`, in order.
pub fn edits(text: &str, old: &str, new: &str, places: Places) -> Result<Vec<Edit>, ToolError> {
    let [old, new] =
        [old, new].map(|it| text::with_line_ending(it.trim_start_matches(BYTE_ORDER_MARK), "\n"));
    let [old, new] = with_accents_of(text, old, new);
    if old.is_empty() {
        reject!(
            "old_text is empty. Quote the lines to change, or use write_file for a whole file."
        );
    }
    let mut found = Simplified::line_endings(text).find(&old, places);
    let is_exact = !found.is_empty();
    if !is_exact {
        found = Simplified::whitespace(text).find(&Simplified::whitespace(old.trim()).text, places);
        found.retain(|range| has_same_edges(text, range, &old));
    }
    if found.is_empty() {
        reject!("{}", nearest::explain(text, &old, &new));
    }
    if found.len() > 1 && places == Places::One {
        reject!("{}", ambiguity(text, &found));
    }
    if found.len() as u64 * new.len() as u64 > MAX_FILE_BYTES {
        reject!("The file would be over the limit of {} MiB.", MAX_FILE_BYTES >> 20);
    }
    let (ending, styled) = (text::line_ending(text), indent::in_style_of(text, &new));
    let edit = |range: Range<usize>| {
        let (byte_range, new_text) = match is_exact {
            true => (range, styled.clone()),
            false => indent::fit(text, range, &old, &new)?,
        };
        let own_lines =
            &text[Range { start: byte_range.start, end: indent::line_end(text, byte_range.end) }];
        let ending = if own_lines.contains('\n') { text::line_ending(own_lines) } else { ending };
        let new_text = text::with_endings_of(&text[byte_range.clone()], &new_text, ending);
        Ok(Edit { byte_range, new_text })
    };
    found.into_iter().map(edit).collect()
}

/// A model cannot see whether an accent is joined to its letter, so the file decides.
fn with_accents_of(text: &str, old: String, new: String) -> [String; 2] {
    let is_found = |old: &String| {
        old.split_whitespace().filter(|word| !word.is_ascii()).all(|word| text.contains(word))
    };
    if is_found(&old) {
        return [old, new];
    }
    let mut forms = text::accent_forms(&old).into_iter().zip(text::accent_forms(&new));
    forms.find(|(old, _)| is_found(old)).unwrap_or((old, new)).into()
}

/// Whitespace around `old` says that a word or a line ends there, so it must in the file too.
fn has_same_edges(text: &str, range: &Range<usize>, old: &str) -> bool {
    let before = text[..range.start].rsplit('\n').next().unwrap_or_default();
    let before = before.trim_start_matches(BYTE_ORDER_MARK);
    let after = text[range.end..].lines().next().unwrap_or_default();
    let (lead, trail) = (&old[..old.len() - old.trim_start().len()], &old[old.trim_end().len()..]);
    let fits = |edge: &str, rest: &str, neighbour: Option<char>| match edge.contains('\n') {
        true => rest.trim().is_empty(),
        false => edge.is_empty() || neighbour.is_none_or(char::is_whitespace),
    };
    fits(lead, before, before.chars().next_back()) && fits(trail, after, after.chars().next())
}

fn ambiguity(text: &str, found: &[Range<usize>]) -> String {
    let lines = Lines::new(text);
    let place = |range: &Range<usize>| {
        let line = lines.point(range.start).line;
        format!("line {line}:\n{}", nearest::quote(&lines, line.saturating_sub(1).max(1), line + 1))
    };
    let places: String = found.iter().take(6).map(place).collect();
    format!(
        "old_text matches {} places. Include more lines around the one you mean, or set replace_all.\n{places}",
        found.len()
    )
}

/// A text with some whitespace taken out, and the way back to the offsets of the original.
#[derive(Default)]
struct Simplified {
    text: String,
    /// From each offset here on, the original is ahead by this many bytes.
    shifts: Vec<(usize, usize)>,
}

impl Simplified {
    fn line_endings(original: &str) -> Self {
        let (mut simplified, mut copied_to) = (Self::default(), 0);
        for (count, offset) in text::crlf_offsets(original).enumerate() {
            simplified.text += &original[copied_to..offset];
            simplified.shifts.push((offset - count + 1, count + 1));
            copied_to = offset + 1;
        }
        simplified.text += &original[copied_to..];
        simplified
    }

    /// Each run of whitespace becomes one line feed if it holds any, and else one space.
    fn whitespace(original: &str) -> Self {
        let (mut simplified, mut rest) = (Self::default(), original);
        while let Some(start) = rest.find(char::is_whitespace) {
            let after = rest[start..].trim_start();
            simplified.text += &rest[..start];
            let run = &rest[start..rest.len() - after.len()];
            simplified.text.push(if run.contains('\n') { '\n' } else { ' ' });
            let length = simplified.text.len();
            if run.len() > 1 {
                simplified.shifts.push((length, original.len() - after.len() - length));
            }
            rest = after;
        }
        simplified.text += rest;
        simplified
    }

    /// For `Places::One`, matches that overlap count too, as they make the place ambiguous.
    fn find(&self, needle: &str, places: Places) -> Vec<Range<usize>> {
        let Some(first) = needle.chars().next() else { return Vec::new() };
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(start) = self.text[from..].find(needle).map(|it| from + it) {
            found.push(self.original(start)..self.original(start + needle.len()));
            let may_overlap = places == Places::One && found.len() == 1;
            from = start + if may_overlap { first.len_utf8() } else { needle.len() };
        }
        found
    }

    fn original(&self, offset: usize) -> usize {
        let passed = &self.shifts[..self.shifts.partition_point(|shift| shift.0 <= offset)];
        offset + passed.last().map_or(0, |shift| shift.1)
    }
}

#[cfg(test)]
mod tests;
