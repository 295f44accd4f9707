use std::path::Path;

use super::{llvm_cov, messages};
use crate::checks::report::Coverage;
use crate::checks::samples;
use crate::fuzz;
use crate::project::cargo::Workspace;

#[test]
fn cargos_messages_survive_damage() {
    let workspace = Workspace { workspace_root: "/project".into(), ..Workspace::default() };
    samples::check_findings(
        include_str!("../samples/cargo.txt"),
        "2 errors",
        |view, output, report| {
            report.findings = messages::parse(view, &workspace, &output.stdout).findings;
        },
    );
    let own = "error: key with no value, expected `=`\n --> Cargo.toml:2:6\n  |\n2 | größe\n";
    samples::check_findings(own, "1 error", |view, output, report| {
        report.findings.extend(messages::cargo_error(view, Path::new(""), &output.stdout));
    });
}

#[test]
fn damaged_coverage_counts_no_more_lines_than_it_names() {
    let sample = "SF:/project/src/main.rs\nDA:1,2\nDA:2,0\nerror: größe\n";
    fuzz::for_mutants(600, &[sample], |bytes, _| {
        let text = String::from_utf8_lossy(bytes);
        if let Coverage::Lines(files) = llvm_cov::parse(&samples::view(), Path::new(""), &text) {
            assert!(files.values().flatten().count() <= text.matches("DA:").count());
        }
    });
}
