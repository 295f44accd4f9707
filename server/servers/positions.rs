//! Between a server's positions and a file's bytes. A server never sees a byte-order mark.

use std::ops::Range;

use serde_json::{Value, json};

use crate::text::{BYTE_ORDER_MARK, Buffer, Encoding, Position};

pub struct Positions {
    buffer: Buffer,
    mark_bytes: usize,
}

impl Positions {
    pub fn new(text: &str) -> Self {
        let shown = text.trim_start_matches(BYTE_ORDER_MARK);
        Self { buffer: Buffer::new(shown, Encoding::Utf16), mark_bytes: text.len() - shown.len() }
    }

    pub fn bytes(&self, range: &Value) -> Range<usize> {
        let [start, end] = ["start", "end"].map(|end| {
            let number = |name| range[end][name].as_u64().unwrap_or(0) as usize;
            let position = Position { line: number("line"), column: number("character") };
            self.mark_bytes + self.buffer.byte_offset(position)
        });
        start..end.max(start)
    }

    pub fn position(&self, byte_offset: usize) -> Value {
        let position = self.buffer.position(byte_offset.saturating_sub(self.mark_bytes));
        json!({"line": position.line, "character": position.column})
    }

    pub fn range(&self, bytes: &Range<usize>) -> Value {
        json!({"start": self.position(bytes.start), "end": self.position(bytes.end)})
    }
}
