//! Finds a place in a notebook's cell in the JSON that the notebook is saved as.

use jsonc_parser::ast::Value;

use crate::text::{BYTE_ORDER_MARK, line_ending};

pub struct Cell {
    /// For each line, the offset in the file of each of its characters.
    lines: Vec<Vec<usize>>,
    /// The offset of the quote that ends the source.
    end: usize,
    /// What stands between the strings of two lines.
    separator: String,
}

impl Cell {
    /// `number` counts every kind of cell, from 1.
    pub fn find(text: &str, number: usize) -> Option<Self> {
        let json = text.trim_start_matches(BYTE_ORDER_MARK);
        let (skipped, parsed) = (
            text.len() - json.len(),
            jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default()),
        );
        let notebook = parsed.ok()?.value?;
        let cell =
            notebook.as_object()?.get_array("cells")?.elements.get(number.checked_sub(1)?)?;
        let source = &cell.as_object()?.get("source")?.value;
        let strings: Vec<_> = match source {
            Value::Array(lines) => lines.elements.iter().filter_map(Value::as_string_lit).collect(),
            _ => vec![source.as_string_lit()?],
        };
        let mut lines = vec![Vec::new()];
        for string in &strings {
            let mut offset = string.range.start + 1;
            for letter in string.value.chars() {
                lines.last_mut()?.push(skipped + offset);
                lines.extend((letter == '\n').then(Vec::new));
                offset += match json.as_bytes().get(offset..offset + 2)? {
                    br"\u" => 6 * letter.len_utf16(),
                    [b'\\', _] => 2,
                    _ => letter.len_utf8(),
                };
            }
        }
        let before = &json[..strings.first()?.range.start];
        let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
        let separator = match source {
            Value::Array(_) => format!("\",{}{indent}\"", line_ending(text)),
            _ => String::new(),
        };
        Some(Self { lines, end: skipped + strings.last()?.range.end - 1, separator })
    }

    /// Both count from 1.
    pub fn offset(&self, row: usize, column: usize) -> usize {
        let mut rest = self.lines.iter().skip(row.saturating_sub(1)).flatten();
        rest.nth(column.saturating_sub(1)).copied().unwrap_or(self.end)
    }

    /// `code` as it must be written between the cell's quotes.
    pub fn escape(&self, code: &str) -> String {
        let escaped = code.split_inclusive('\n').map(|line| {
            let quoted = serde_json::Value::from(line).to_string();
            quoted[1..quoted.len() - 1].to_owned()
                + if line.ends_with('\n') { &self.separator } else { "" }
        });
        escaped.collect()
    }
}
