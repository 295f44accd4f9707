//! Wraps a command in the script that adds the reporters and collects their reports.

use std::ffi::OsString;

use anyhow::Result;

use super::results;
use crate::checks::report::{Coverage, Report};
use crate::project::{has_extension, script};
use crate::shadow::{Command, Output, Shadow, View};

/// The coverage plugin prints this at once, since a run that is killed leaves no records.
const MEASURING: &str = "Measuring with coverage.py";

/// A file that is put beside the command, by its name and its text.
pub type Helper = (&'static str, &'static str);

pub const NODE_PRELOAD: Helper = ("preload.cjs", include_str!("preload.cjs"));

/// Only for a command that starts pytest itself. One that sets `PYTHONPATH` would lose them.
pub const PYTEST_PLUGINS: [Helper; 2] = [
    ("rein_report.py", include_str!("rein_report.py")),
    ("rein_coverage.py", include_str!("rein_coverage.py")),
];

/// Runs `command`. The report has no tests where no runner told of any.
pub fn run(
    shadow: &Shadow,
    view: &View,
    command: Command,
    helpers: &[Helper],
) -> Result<(Report, Output)> {
    let files = helpers.iter().flat_map(|(name, text)| [*name, *text]).chain(["--"]);
    let arguments = files.map(OsString::from).chain(command.argv.iter().cloned());
    let argv = script(shadow, &command.folder, include_str!("run.sh"), arguments).argv;
    let mut command = Command { argv, ..command };
    command.env.extend(cargo_variables());
    let mut output = shadow.run(view, &command)?;
    let files =
        output.stderr.split_off(output.stderr.find('\u{1e}').unwrap_or(output.stderr.len()));
    let mut report = Report::by_exit_code(view, &output);
    if !output.is_cut {
        results::read(view, &command.folder, &files, &mut report);
    }
    if report.coverage.is_none() && report.output.contains(MEASURING) {
        report.coverage = Some(Coverage::Unknown("the tests did not finish".to_owned()));
    }
    Ok((report, output))
}

/// Only at its usual verbosity does Cargo name each program of tests in the form that Rein reads.
pub fn cargo_variables() -> [(OsString, OsString); 3] {
    [("QUIET", "false"), ("VERBOSE", "false"), ("COLOR", "never")]
        .map(|(name, value)| (format!("CARGO_TERM_{name}").into(), value.into()))
}

/// Has the pytest plugins count the lines that run in the changed files.
pub fn measure_python(view: &View, command: &mut Command) {
    let changes = view.proposal().changes;
    let sources =
        changes.iter().filter(|it| it.after.is_some() && has_extension(&it.path, &["py"]));
    let names = sources.filter_map(|it| it.path.strip_prefix(&command.folder).ok()?.to_str());
    let names = names.collect::<Vec<_>>().join("\n");
    command.env.push(("REIN_MEASURED_FILES".into(), names.into()));
}
