use std::path::Path;

use super::notebook::Cell;
use super::{mypy, pyright, ruff, syntax};
use crate::checks::samples;

#[test]
fn findings_survive_damage() {
    let folder = Path::new("");
    samples::check_findings(
        include_str!("../samples/mypy.txt"),
        "3 errors",
        |view, output, report| {
            _ = mypy::read(view, folder, true, &output.stdout, report);
        },
    );
    samples::check_document(
        include_str!("../samples/pyright.txt"),
        "4 errors",
        |view, output, report| {
            _ = pyright::read(view, folder, true, &output.stdout, report);
        },
    );
    samples::check_document(
        include_str!("../samples/ruff.txt"),
        "1 error, 1 warning",
        |view, output, report| {
            _ = ruff::read(view, folder, true, &output.stdout, report);
        },
    );
    samples::check_document(
        include_str!("../samples/syntax.txt"),
        "1 error",
        |view, output, report| {
            _ = syntax::read(view, folder, &output.stdout, report);
        },
    );
}

#[test]
fn a_place_in_a_cell_is_found_in_the_notebooks_json() {
    let text = "{\"cells\": [{\"source\": \"# T\"}, {\"source\": [\n  \"a = \\\"\\ud83e\\udd80é\\\"; b\\n\",\n  \"c\"\n]}]}";
    let cell = Cell::find(text, 2).unwrap();
    for (row, column, rest) in
        [(1, 1, "a = "), (1, 11, "b\\n"), (2, 1, "c\""), (2, 2, "\"\n]"), (9, 1, "\"\n]")]
    {
        assert!(text[cell.offset(row, column)..].starts_with(rest), "{row}:{column}");
    }
    assert_eq!(cell.escape("import \"x\"\ny"), "import \\\"x\\\"\\n\",\n  \"y");
    assert!(Cell::find(text, 3).is_none() && Cell::find("{", 1).is_none());
}
