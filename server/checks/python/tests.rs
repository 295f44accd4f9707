use std::path::Path;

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
