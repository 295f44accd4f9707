//! What real tools printed of a small broken project, and what must hold however that is damaged.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::report::{Report, TestEnding};
use crate::shadow::{Ending, Output, View};
use crate::{fuzz, text};

const ROUNDS: u64 = 600;

const PROJECT: [(&str, &str); 6] = [
    (
        "src/main.rs",
        "fn main() { let größe = 1; größe = \"🦀\"; println!(\"{}\", HashMap::new()); }\n",
    ),
    (
        "a.py",
        "import os\ngröße: int = \"🦀\"; print(missing)\ndef f(a: int) -> None: ...\nf(b=1)\n",
    ),
    (
        "a.c",
        "#define TWICE(x) (x + nope)\nstruct s { int count; };\nint f(struct s *p) { /* größe */ return p->cuont + TWICE(1) }\n#if 0\nint g;\n#endif\n",
    ),
    ("a.ts", "\u{feff}const größe: number = \"🦀\"; console.lgo(größe);\r\n"),
    ("a.js", "var größe = \"🦀\";; missing()"),
    ("h/a.go", "package h\nfunc F() int { größe := \"🦀\"; return missing }\n"),
];

pub fn view() -> View {
    View::new(Path::new("/project"), PROJECT.map(|(path, text)| (path.into(), text.into())).into())
}

/// Fills in a report from what a tool printed.
pub trait Reader: Fn(&View, &Output, &mut Report) {}

impl<F: Fn(&View, &Output, &mut Report)> Reader for F {}

fn report(stdout: &[u8], code: i32, read: &impl Reader) -> Report {
    let output = Output {
        ending: Ending::Exited(code),
        stdout: String::from_utf8_lossy(stdout).into_owned(),
        stderr: String::new(),
        is_cut: false,
        duration: Duration::ZERO,
        changed: Vec::new(),
        run_bits: Vec::new(),
        oversized: Vec::new(),
        dropped: Vec::new(),
    };
    let mut report = Report::new(&view(), &output);
    read(&view(), &output, &mut report);
    report
}

/// Every finding has a place that later steps can count with.
pub fn check_findings(sample: &str, summary: &str, read: impl Reader) {
    assert_eq!(report(sample.as_bytes(), 1, &read).summary(), summary);
    fuzz::for_mutants(ROUNDS, &[sample], |bytes, _| {
        for finding in report(bytes, 1, &read).findings {
            let notes = finding.diagnostic.notes.iter().map(|note| &note.span);
            for span in notes.chain([&finding.diagnostic.span]) {
                assert!(span.start.line > 0 && span.start <= span.end, "{span:?}");
                assert!(span.end.line.max(span.end.byte_column) <= 1 << 30, "{span:?}");
            }
            for (path, edit) in finding.suggestions.into_iter().flat_map(|it| it.edits) {
                // It may refuse the edit, but not panic.
                text::apply(&crate::project::text_of(&view(), &path), &[edit]);
            }
        }
    });
}

/// For a tool that prints one JSON value: a part of that is no result, whatever the exit code.
pub fn check_document(sample: &str, summary: &str, read: impl Reader) {
    for end in 0..sample.trim_end().len() {
        assert!(report(&sample.as_bytes()[..end], 0, &read).obstacle.is_some(), "cut at {end}");
    }
    check_findings(sample, summary, read);
}

/// A cut never makes a test pass, and a runner that fails is never left with only passes.
pub fn check_tests(sample: &str, summary: &str, read: impl Reader) {
    let passed = |report: Report| -> BTreeSet<String> {
        report.tests.unwrap().with(TestEnding::Passed).map(|it| it.0.clone()).collect()
    };
    let whole = report(sample.as_bytes(), 1, &read);
    assert_eq!(whole.summary(), summary);
    let all_passed = passed(whole);
    for end in 0..sample.len() {
        let passed = passed(report(&sample.as_bytes()[..end], 0, &read));
        assert!(passed.is_subset(&all_passed), "cut at {end}: {passed:?}");
    }
    fuzz::for_mutants(ROUNDS, &[sample], |bytes, _| {
        let run = report(bytes, 1, &read).tests.unwrap();
        assert!(run.with(TestEnding::Failed).count() + run.unloaded.len() > 0, "{run}");
    });
}
