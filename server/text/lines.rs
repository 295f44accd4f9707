//! Lines as compilers count them: only a line feed ends one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 0. On the first line it includes a byte-order mark.
    pub byte_column: usize,
}

/// Converts between byte offsets and points. Whatever lies outside the text is clamped to it.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let after_line_feeds = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { text, starts: std::iter::once(0).chain(after_line_feeds).collect() }
    }

    /// A final line feed starts no new line.
    pub fn count(&self) -> usize {
        self.starts.len() - usize::from(self.starts.last() == Some(&self.text.len()))
    }

    /// The bytes of the lines from `first` to `last` inclusive, with their line endings.
    pub fn byte_range(&self, first: usize, last: usize) -> Range<usize> {
        let start_of = |index| self.starts.get(index).copied().unwrap_or(self.text.len());
        let start = start_of(first.saturating_sub(1));
        start..start_of(last).max(start)
    }

    /// One line, without its ending.
    pub fn line(&self, line: usize) -> &'a str {
        self.text[self.byte_range(line, line)].trim_end_matches(['\r', '\n'])
    }

    pub fn offset(&self, point: Point) -> usize {
        let start = self.byte_range(point.line, point.line).start;
        start + self.line(point.line).floor_char_boundary(point.byte_column)
    }

    pub fn point(&self, byte_offset: usize) -> Point {
        let byte_offset = self.text.floor_char_boundary(byte_offset);
        let line = self.starts.partition_point(|&start| start <= byte_offset);
        Point { line, byte_column: byte_offset - self.starts[line - 1] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_outside_the_text_are_clamped() {
        let lines = Lines::new("größe\r\n🦀");
        assert_eq!(lines.count(), 2);
        assert_eq!(lines.offset(Point { line: 1, byte_column: 99 }), 7);
        assert_eq!(lines.offset(Point { line: 2, byte_column: 2 }), 9);
        assert_eq!(lines.offset(Point { line: 9, byte_column: 0 }), 13);
        assert_eq!(lines.offset(Point { line: 0, byte_column: 3 }), 0);
        assert_eq!(lines.point(99), Point { line: 2, byte_column: 4 });
        assert_eq!(Lines::new("").count(), 0);
    }
}
