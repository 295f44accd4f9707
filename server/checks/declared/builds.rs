//! Where a JavaScript package is used through its built output, the checks of its users build it first.

use std::path::PathBuf;

use super::check::DeclaredCheck;
use super::suites::test_files;
use crate::checks::check::{Role, SharedCheck};
use crate::project::packages::Package;
use crate::project::programs::{self, JAVASCRIPT};
use crate::project::steps::{Step, steps};
use crate::project::{Project, javascript, skim};
use crate::shadow::View;

/// A `tsc` among the built-in `checks` joins the `chosen` ones if it needs a build.
pub fn put_first(
    project: &Project,
    changed: &[PathBuf],
    chosen: &mut Vec<DeclaredCheck>,
    checks: &mut Vec<SharedCheck>,
) {
    let view = &project.view;
    let is_tsc = |it: &SharedCheck| it.about().tool == "tsc";
    let mut affected = project.packages().affected_by(changed);
    affected.retain(|it| it.manifest.ends_with(javascript::MANIFEST));
    let mut builds: Vec<(PathBuf, String)> = Vec::new();
    for package in affected {
        let folder = package.folder();
        let is_inside =
            |it: &SharedCheck| it.about().inputs.iter().all(|it| it.parent() == Some(folder));
        for tsc in checks.extract_if(.., |it| !builds.is_empty() && is_tsc(it) && is_inside(it)) {
            chosen.push(DeclaredCheck::in_place_of(view, folder, &*tsc));
        }
        let outputs = javascript::built_entry_points(view, folder);
        let line = javascript::run_script(view, folder, "build");
        let is_safe = !steps(view, folder, &line).iter().any(|it| programs::is_unsafe(&it.words));
        let own = (!outputs.is_empty() && is_safe).then(|| (folder.to_owned(), line));
        for check in chosen.iter_mut().filter(|it| it.line.folder == folder) {
            let tests_output = check.about.role == Role::Tests
                && tests_built_output(view, package, &outputs, &check.line.steps);
            check.builds =
                builds.iter().chain(own.iter().filter(|_| tests_output)).cloned().collect();
        }
        builds.extend(own);
    }
}

/// Whether the tests of `package` import its `outputs`, and `steps` do not build those first.
fn tests_built_output(view: &View, package: &Package, outputs: &[PathBuf], steps: &[Step]) -> bool {
    let folder = package.folder();
    let tops =
        outputs.iter().filter_map(|it| it.strip_prefix(folder).ok()?.iter().next()?.to_str());
    let mut marks: Vec<_> = tops.map(|top| format!("./{top}")).collect();
    marks.extend(
        ["'", "\""]
            .iter()
            .flat_map(|quote| ["..", "../", &package.name].map(|it| format!("{quote}{it}{quote}"))),
    );
    let builds = steps
        .iter()
        .any(|it| it.checker().is_none() || it.runs(&["tsc"]) && !it.text.contains("--noEmit"));
    let imports_output = |file: &PathBuf| {
        let text = skim(view, file);
        marks.iter().any(|mark| text.contains(mark))
    };
    !outputs.is_empty()
        && !builds
        && test_files(view, folder, JAVASCRIPT).iter().any(imports_output)
}
