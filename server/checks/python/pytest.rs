//! pytest as a check. A small plugin reports each result, whatever options the project sets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;

use super::invocation::Invocation;
use crate::checks::check::{About, Check, Role, SharedCheck};
use crate::checks::report::{Coverage, Report, TestEnding, TestResult, TestRun};
use crate::project::python::{self, Program};
use crate::project::{command_line, from_root, has_extension, script};
use crate::shadow::{Command, Ending, Output, Shadow, View};

/// Puts the plugins in a temporary folder, runs pytest, and leaves only the records on stdout.
const SCRIPT: &str = r#"plugin=$(mktemp -d) || exit 3
printf %s "$1" > "$plugin/rein_report.py"
printf %s "$2" > "$plugin/rein_coverage.py"
search=$plugin${PYTHONPATH:+:$PYTHONPATH}
# The shell of Git for Windows has paths of its own, which Python does not know.
case $OSTYPE in msys* | cygwin*) search="$(cygpath -w "$plugin")${PYTHONPATH:+;$PYTHONPATH}" ;; esac
PYTHONPATH=$search "$3" -p rein_report \
    ${REIN_MEASURED_FILES:+-p rein_coverage} -o "cache_dir=$plugin/cache" \
    -q --color=no --tb=short --maxfail=0 --continue-on-collection-errors >&2
status=$?
cat "$plugin/records"
rm -r "$plugin"
exit $status"#;

/// The plugin prints this at once, since a run that is killed leaves no records.
const MEASURING: &str = "Measuring with coverage.py";

const NO_TESTS: Ending = Ending::Exited(5);

struct Pytest {
    about: About,
    invocation: Invocation,
    program: Program,
}

pub(super) fn check(invocation: &Invocation, program: Program) -> SharedCheck {
    let command = command_line(&invocation.environment.folder, &["pytest".to_owned()]);
    let is_optional = !program.is_configured && program.path.is_none();
    let about =
        About { command, role: Role::Tests, is_optional, ..invocation.about(&program, &[]) };
    Arc::new(Pytest { about, invocation: invocation.clone(), program })
}

pub fn is_test_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Record {
    Test { id: String, ending: TestEnding, detail: String },
    Unloaded { id: String, detail: String },
    Collected { count: usize },
    Finished { root: PathBuf },
    Measured { files: BTreeMap<PathBuf, Vec<(usize, bool)>> },
    Unmeasured { reason: String },
}

impl Check for Pytest {
    fn about(&self) -> &About {
        &self.about
    }

    fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        python::fetch(shadow, view, &self.invocation.environment)
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        self.test(shadow, view, "")
    }

    fn measure(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let changes = view.proposal().changes;
        let sources =
            changes.iter().filter(|it| it.after.is_some() && has_extension(&it.path, &["py"]));
        let names = sources.filter_map(|it| {
            it.path.strip_prefix(&self.invocation.environment.folder).ok()?.to_str()
        });
        self.test(shadow, view, &names.collect::<Vec<_>>().join("\n"))
    }
}

impl Pytest {
    /// `measured` has a line for each file whose lines are to be counted.
    fn test(&self, shadow: &Shadow, view: &View, measured: &str) -> Result<Report> {
        let Some(program) = &self.program.path else {
            return Ok(Report::not_installed(self.program.remedy()));
        };
        let folder = &self.invocation.environment.folder;
        let plugins = [include_str!("rein_report.py"), include_str!("rein_coverage.py")];
        let arguments = [plugins[0].as_ref(), plugins[1].as_ref(), program.as_os_str()];
        let mut command = script(shadow, folder, SCRIPT, arguments);
        command.env = self.invocation.environment.variables();
        command.env.push(("REIN_MEASURED_FILES".into(), measured.into()));
        let output = shadow.run(view, &command)?;
        let mut report = Report::new(view, &output);
        read(view, folder, &output, &mut report);
        Ok(report)
    }
}

pub(super) fn read(view: &View, folder: &Path, output: &Output, report: &mut Report) {
    report.output = output.stderr.trim().to_owned();
    report.succeeded |= output.ending == NO_TESTS;

    let mut run = TestRun::default();
    let (mut collected, mut root) = (0, None);
    for record in output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match record {
            Record::Test { id, .. } if run.ending(&id) == Some(TestEnding::Failed) => {}
            Record::Test { id, ending, detail } => {
                run.results.insert(id, TestResult { ending, file: None, detail });
            }
            Record::Unloaded { id, detail } => _ = run.unloaded.insert(id, detail),
            Record::Collected { count } => collected = count,
            Record::Finished { root: path } => root = Some(path),
            Record::Measured { files } => {
                let files = files
                    .into_iter()
                    .map(|(name, lines)| (folder.join(name), lines.into_iter().collect()));
                report.coverage = Some(Coverage::Lines(files.collect()));
            }
            Record::Unmeasured { reason } => report.coverage = Some(Coverage::Unknown(reason)),
        }
    }
    for (id, result) in &mut run.results {
        let file = id.split("::").next().unwrap_or_default();
        result.file = Some(from_root(view, root.as_deref().unwrap_or(folder), file));
    }
    let is_unfinished = root.is_none() || run.results.len() < collected;
    let is_explained = run.with(TestEnding::Failed).count() > 0 || !run.unloaded.is_empty();
    if !report.succeeded && (is_unfinished || !is_explained) {
        run.unloaded.insert(String::new(), report.output.clone());
    }
    if report.coverage.is_none() && output.stderr.contains(MEASURING) {
        report.coverage = Some(Coverage::Unknown("the tests did not finish".to_owned()));
    }
    run.ended_early = report.succeeded && is_unfinished;
    report.may_lack_dependencies = run.unloaded.values().any(|it| it.contains("No module named"));
    report.tests = Some(run);
}
