use std::path::Path;

use super::messages;
use crate::checks::samples;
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
