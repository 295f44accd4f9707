//! A text that an editor changes piece by piece. Whatever lies outside it is clamped to it.

use std::fmt;

use ropey::Rope;

use super::encoding::{Encoding, Position};

/// Cheap to clone.
#[derive(Clone)]
pub struct Buffer {
    rope: Rope,
    encoding: Encoding,
}

impl Buffer {
    pub fn new(text: &str, encoding: Encoding) -> Self {
        Self { rope: Rope::from_str(text), encoding }
    }

    pub fn replace(&mut self, start: Position, end: Position, new_text: &str) {
        let (start, end) = (self.char_index(start.min(end)), self.char_index(start.max(end)));
        self.rope.remove(start..end);
        self.rope.insert(start, new_text);
    }

    pub fn len_bytes(&self) -> usize {
        self.rope.len_bytes()
    }

    pub fn byte_offset(&self, position: Position) -> usize {
        self.rope.char_to_byte(self.char_index(position))
    }

    pub fn position(&self, byte_offset: usize) -> Position {
        let index = self.rope.byte_to_char(byte_offset.min(self.rope.len_bytes()));
        let line = self.rope.char_to_line(index);
        let before = self.rope.slice(self.rope.line_to_char(line)..index);
        Position { line, column: before.chars().map(|it| self.encoding.width(it)).sum() }
    }

    /// The letters of one line, without its ending.
    pub fn line(&self, line: usize) -> impl Iterator<Item = char> {
        let letters = self.rope.get_line(line).into_iter().flat_map(|it| it.chars());
        letters.take_while(|letter| !matches!(letter, '\r' | '\n'))
    }

    pub fn letters_between(&self, start: Position, end: Position) -> usize {
        self.char_index(end).abs_diff(self.char_index(start))
    }

    fn char_index(&self, position: Position) -> usize {
        if position.line >= self.rope.len_lines() {
            return self.rope.len_chars();
        }
        let mut column = 0;
        let before = self.line(position.line).take_while(|&letter| {
            column += self.encoding.width(letter);
            column <= position.column
        });
        self.rope.line_to_char(position.line) + before.count()
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.rope.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts as the specification says, with no rope.
    fn position(before: &str, encoding: Encoding) -> Position {
        let before = before.replace("\r\n", "\n").replace('\r', "\n");
        let last = before.rsplit('\n').next().unwrap();
        let column = match encoding {
            Encoding::Utf8 => last.len(),
            Encoding::Utf16 => last.encode_utf16().count(),
            Encoding::Utf32 => last.chars().count(),
        };
        Position { line: before.matches('\n').count(), column }
    }

    #[test]
    fn any_edits_in_any_encoding_leave_the_clients_text() {
        let pieces = ["a", "größe", "日本", "🦀", "\n", "\r\n", "\r", "\t", "\u{2028}", "\x0c"];
        crate::fuzz::for_seeds(100, |random| {
            let encoding = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32][random.usize(..3)];
            let (mut text, mut buffer) = (String::new(), Buffer::new("", encoding));
            for _ in 0..30 {
                let mut place = || {
                    let at = text.floor_char_boundary(random.usize(..=text.len()));
                    at - usize::from(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
                };
                let mut range = [place(), place()];
                range.sort();
                let [start, end] = range.map(|at| position(&text[..at], encoding));
                assert_eq!(buffer.position(range[0]), start);
                // A long text spans several chunks of the rope.
                let most = if random.u8(..8) == 0 { 1500 } else { 12 };
                let new: String =
                    (0..random.usize(..most)).map(|_| random.choice(pieces).unwrap()).collect();
                buffer.replace(start, end, &new);
                text.replace_range(range[0]..range[1], &new);
                assert_eq!(buffer.to_string(), text);
            }
        });
    }

    #[test]
    fn places_outside_the_text_or_inside_a_letter_are_clamped() {
        let buffer = Buffer::new("🦀a\r\nb", Encoding::Utf16);
        let offset = |(line, column)| buffer.byte_offset(Position { line, column });
        assert_eq!([(0, 1), (0, 2), (0, 99), (1, 99), (9, 0)].map(offset), [0, 4, 5, 8, 8]);
    }
}
