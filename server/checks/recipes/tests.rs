use std::path::Path;

use super::preprocessor::CompiledLines;
use super::recipe::Recipe;
use super::{eslint, lines};
use crate::checks::{located, samples};
use crate::fuzz;
use crate::project::text_of;

fn root() -> &'static Path {
    Path::new("")
}

#[test]
fn findings_in_lines_survive_damage() {
    for (name, sample, summary) in [
        ("cc", include_str!("../samples/cc.txt"), "3 errors"),
        ("tsc", include_str!("../samples/tsc.txt"), "2 errors"),
        ("go build", include_str!("../samples/go_build.txt"), "2 errors"),
    ] {
        let recipe = Recipe::all().iter().find(|it| it.name == name).unwrap();
        samples::check_findings(sample, summary, |view, _, report| {
            lines::read(view, recipe, root(), report);
            assert!(report.obstacle.is_some() || report.first_error().is_some());
        });
    }
    samples::check_findings(
        include_str!("../samples/cc.txt"),
        "3 errors",
        |view, output, report| {
            report.findings = located::findings(view, root(), "make", &output.stdout);
        },
    );
}

#[test]
fn eslints_findings_survive_damage() {
    let (sample, summary) = (include_str!("../samples/eslint.txt"), "2 errors, 1 warning");
    samples::check_document(sample, summary, |view, output, report| {
        eslint::read(view, root(), &output.stdout, report);
    });
}

#[test]
fn damaged_preprocessor_output_never_leaves_out_a_line_that_no_condition_governs() {
    let (sample, view, path) =
        (include_str!("../samples/preprocessor.txt"), samples::view(), Path::new("a.c"));
    let left_out = |expanded: &str| {
        let compiled = CompiledLines::default();
        compiled.learn(&view, root(), expanded);
        Vec::from_iter(compiled.left_out(path, &text_of(&view, path)).into_iter().flatten())
    };
    assert_eq!(left_out(sample), [5]);
    fuzz::for_mutants(600, &[sample], |bytes, _| {
        assert!(matches!(left_out(&String::from_utf8_lossy(bytes))[..], [] | [5]));
    });
}
