//! Finds a place in a notebook's cell in the JSON that the notebook is saved as.

use jsonc_parser::ast::Value;

use super::{BYTE_ORDER_MARK, line_ending};

pub struct Cell {
    pub code: String,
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
        Self::all(text).into_iter().nth(number.checked_sub(1)?)?
    }

    /// One for each cell: nothing where it holds no code.
    pub fn all(text: &str) -> Vec<Option<Self>> {
        let json = text.trim_start_matches(BYTE_ORDER_MARK);
        let parsed = jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default());
        let notebook = parsed.ok().and_then(|it| it.value);
        let cells = notebook.as_ref().and_then(|it| it.as_object()?.get_array("cells"));
        cells.iter().flat_map(|it| &it.elements).map(|cell| Self::read(text, json, cell)).collect()
    }

    /// `json` is the end of `text` that `cell` was parsed from.
    fn read(text: &str, json: &str, cell: &Value) -> Option<Self> {
        let (cell, skipped) = (cell.as_object()?, text.len() - json.len());
        cell.get_string("cell_type").filter(|it| it.value == "code")?;
        let source = &cell.get("source")?.value;
        let strings: Vec<_> = match source {
            Value::Array(lines) => lines.elements.iter().filter_map(Value::as_string_lit).collect(),
            _ => vec![source.as_string_lit()?],
        };
        let mut lines = vec![Vec::new()];
        for string in &strings {
            let mut offset = string.range.start + 1;
            for letter in string.value.chars() {
                // The parser lets some escapes pass that JSON does not have.
                json.is_char_boundary(offset).then_some(())?;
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
        let code = strings.iter().map(|it| &*it.value).collect();
        Some(Self { code, lines, end: skipped + strings.last()?.range.end - 1, separator })
    }

    /// Both count from 1.
    pub fn offset(&self, row: usize, column: usize) -> usize {
        let mut rest = self.lines.iter().skip(row.saturating_sub(1)).flatten();
        rest.nth(column.saturating_sub(1)).copied().unwrap_or(self.end)
    }

    pub fn holds(&self, offset: usize) -> bool {
        (self.offset(1, 1)..self.end).contains(&offset)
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

#[test]
fn a_place_in_a_cell_is_found_in_the_notebooks_json() {
    let text = "{\"cells\": [{\"source\": \"# T\"}, {\"cell_type\": \"code\", \"source\": [\n  \"a = \\\"\\ud83e\\udd80é\\\"; b\\n\",\n  \"c\"\n]}]}";
    let cell = Cell::find(text, 2).unwrap();
    for (row, column, rest) in
        [(1, 1, "a = "), (1, 11, "b\\n"), (2, 1, "c\""), (2, 2, "\"\n]"), (9, 1, "\"\n]")]
    {
        assert!(text[cell.offset(row, column)..].starts_with(rest), "{row}:{column}");
    }
    assert_eq!(cell.escape("import \"x\"\ny"), "import \\\"x\\\"\\n\",\n  \"y");
    assert!(Cell::find(text, 3).is_none() && Cell::find("{", 1).is_none());
}

#[test]
fn every_place_in_a_damaged_notebooks_cell_lies_in_the_file() {
    let sample = r#"{"cells": [{"cell_type": "code", "source": ["größe = \"\ud83e\udd80\"\n", "\tprint(a)"]},
        {"cell_type": "markdown", "source": "é"}, {"cell_type": "code", "source": "a\r\nb\\"}]}"#;
    assert_eq!(Cell::all(sample).iter().flatten().count(), 2);
    assert!(Cell::find(&sample.replace(r"\t", "\\\u{feff}"), 1).is_none());
    crate::fuzz::for_mutants(2000, &[sample], |bytes, random| {
        let text = String::from_utf8_lossy(bytes);
        for cell in Cell::all(&text).into_iter().flatten() {
            assert!(text.is_char_boundary(cell.offset(random.usize(..4), random.usize(..20))));
        }
    });
}
