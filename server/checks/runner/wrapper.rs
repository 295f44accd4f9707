//! Wraps a command in the script that adds the reporters and collects their reports.

use std::ffi::OsString;

use anyhow::Result;

use super::results;
use crate::checks::report::Report;
use crate::project::script;
use crate::shadow::{Command, Output, Shadow, View};

/// A file that is put beside the command, by its name and its text.
pub type Helper = (&'static str, &'static str);

pub const NODE_PRELOAD: Helper = ("preload.cjs", include_str!("preload.cjs"));

/// Only for a command that starts pytest itself. One that sets `PYTHONPATH` would lose it.
pub const PYTEST_PLUGIN: Helper = ("rein_report.py", include_str!("rein_report.py"));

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
    Ok((report, output))
}

/// Only at its usual verbosity does Cargo name each program of tests in the form that Rein reads.
pub fn cargo_variables() -> [(OsString, OsString); 3] {
    [("QUIET", "false"), ("VERBOSE", "false"), ("COLOR", "never")]
        .map(|(name, value)| (format!("CARGO_TERM_{name}").into(), value.into()))
}
