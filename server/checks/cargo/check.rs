//! Runs `cargo check`, `cargo clippy` or `cargo test`.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use cargo_metadata::TargetKind;

use super::invocation::{Features, Invocation, Targets};
use super::messages::{self, Build};
use crate::checks::check::{About, Check, Role, SharedCheck, is_from};
use crate::checks::finding::Stage;
use crate::checks::formats::libtest;
use crate::checks::report::{Obstacle, Report};
use crate::checks::runner::cargo_variables;
use crate::project::cargo::MANIFEST;
use crate::project::{cfg, command, command_line, from_root, script, text_of};
use crate::run::Diagnostic;
use crate::shadow::{Command, Ending, Shadow, View};

/// Prints the compiler's lists of the files that it read. An argument that ends in `-` stands for
/// a crate that failed, whose list cargo does not name: it is the newest of those not yet printed.
/// Such a list is in `deps` or `examples`, or in `build/PACKAGE/HASH/out` in Cargo's newer layout.
const PRINT_DEP_INFO: &str = r#"printed=none
for list; do
    case $list in *-)
        folder=${list%/*} name=${list##*/}
        list=$(ls -t "$folder"/deps/"$name"*.d "$folder"/examples/"$name"*.d "$folder"/build/*/*/out/"$name"*.d |
            grep -vxF "$printed" | head -n 1) ;;
    esac
    cat "$list" && printed=$(printf '%s\n%s' "$printed" "$list")
done 2>/dev/null"#;

const FAILED_CRATE: &str = "error: could not compile ";

struct CargoCheck {
    about: About,
    words: Vec<String>,
    /// Switches on a lint beyond the project's own.
    for_compiler: Vec<String>,
    invocation: Invocation,
}

pub fn fast(invocation: &Invocation, uses_clippy: bool) -> SharedCheck {
    new(invocation, if uses_clippy { "clippy" } else { "check" }, Vec::new())
}

pub fn clippy(invocation: &Invocation, lint: Option<&str>) -> SharedCheck {
    let lint = lint.map(|lint| format!("clippy::{}", lint.trim_start_matches("clippy::")));
    let for_compiler = lint.into_iter().flat_map(|it| ["--".into(), "-W".into(), it]);
    new(invocation, "clippy", for_compiler.collect())
}

pub fn test(invocation: &Invocation) -> SharedCheck {
    new(invocation, "test", Vec::new())
}

fn new(invocation: &Invocation, subcommand: &str, for_compiler: Vec<String>) -> SharedCheck {
    let (words, about) = invocation.describe(subcommand, &for_compiler);
    Arc::new(CargoCheck { about, words, for_compiler, invocation: invocation.clone() })
}

impl CargoCheck {
    fn argv<'a>(&'a self, options: &[&'a str]) -> Vec<&'a str> {
        let [words, last] =
            [&self.words, &self.for_compiler].map(|it| it.iter().map(String::as_str));
        words
            .chain(["--offline", "--color=never"])
            .chain(options.iter().copied())
            .chain(last)
            .collect()
    }

    fn compile(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let workspace = &self.invocation.workspace;
        let run = |more: &[&str]| {
            let argv = self.argv(&[&["--keep-going", "--message-format=json"], more].concat());
            shadow.run(view, &command(shadow, &workspace.folder, argv))
        };
        let mut output = run(&[])?;
        // Cargo has no one command for a single target both with its tests and without.
        if matches!(&self.invocation.targets, Targets::One(it) if it.kind != [TargetKind::Test] && text_of(view, &it.src_path).contains("test"))
        {
            let second = run(&["--profile=test"])?;
            output.stdout += &second.stdout;
            output.stderr += &second.stderr;
            output.is_cut |= second.is_cut;
            output.duration += second.duration;
            if output.ending == Ending::Exited(0) {
                output.ending = second.ending;
            }
        }
        let mut report = Report::new(view, &output);
        report.output = output.stderr.trim().to_owned();
        let mut build = messages::parse(view, workspace, &output.stdout);
        report.findings = std::mem::take(&mut build.findings);
        let has_error = report.first_error().is_some() || build.needs_nightly;
        if !report.succeeded && !has_error && report.obstacle.is_none() {
            match messages::cargo_error(view, &workspace.folder, &report.output) {
                Some(finding) if !lacks_dependencies(&report) => report.findings.push(finding),
                _ => report.broke(),
            }
        }
        if build.needs_nightly && report.first_error().is_none() {
            report.succeeded = true;
            report.caveat = Some("but for a target that needs the nightly compiler".to_owned());
        }
        let is_default = matches!(self.invocation.features, Features::Default);
        if !is_default && build.refuses_features {
            report.obstacle = Some(Obstacle::Broke("these features do not build here".to_owned()));
        }
        if report.obstacle.is_none() {
            let failed_count = report.output.matches(FAILED_CRATE).count();
            report.read = self.files_read(shadow, view, build, failed_count)?;
        }
        Ok(report)
    }

    fn files_read(
        &self,
        shadow: &Shadow,
        view: &View,
        build: Build,
        failed_count: usize,
    ) -> Result<BTreeSet<PathBuf>> {
        let workspace = &self.invocation.workspace;
        // A crate can fail twice: as itself, and with its tests.
        let times = if failed_count > build.failed.len() { 2 } else { 1 };
        let failed = build.failed.iter().flat_map(|(name, _)| {
            std::iter::repeat_n(workspace.build_folder.join(format!("debug/{name}-")), times)
        });
        let lists = build.dep_info.into_iter().chain(failed);
        let lists = shadow.run(view, &script(shadow, &workspace.folder, PRINT_DEP_INFO, lists))?;
        let sources = messages::files_in_dep_info(&lists.stdout);
        let manifests = self.invocation.packages.iter().map(|it| it.manifest_path.clone());
        let shared = [MANIFEST, "Cargo.lock"].map(|name| workspace.folder.join(name));
        let sources = sources.map(|name| from_root(view, &workspace.workspace_root, name));
        Ok(sources.chain(build.manifests).chain(manifests).chain(shared).collect())
    }

    fn test(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let run = |more: &[&str]| -> Result<Report> {
            // Only their order tells which program the results on the other stream belong to.
            let argv = self.argv(&[&["--no-fail-fast"], more].concat());
            let mut command =
                script(shadow, &self.invocation.workspace.folder, r#"exec "$@" 2>&1"#, argv);
            command.env.extend(cargo_variables());
            let mut report = Report::new(view, &shadow.run(view, &command)?);
            report.tests = Some(libtest::parse(&report.output, report.succeeded));
            Ok(report)
        };
        let whole = run(&[])?;
        // One example or integration test that does not build stops all, but the unit tests can run.
        let failed: Vec<_> =
            whole.output.lines().filter(|it| it.starts_with(FAILED_CRATE)).collect();
        let is_outer = |line: &&str| line.contains("` (test \"") || line.contains("` (example \"");
        if failed.is_empty()
            || !failed.iter().all(is_outer)
            || !matches!(self.invocation.targets, Targets::All)
        {
            return Ok(whole);
        }
        let mut targets = self.invocation.packages.iter().flat_map(|package| &package.targets);
        let has_library =
            targets.any(|it| it.kind.iter().any(|kind| kind.to_string().ends_with("lib")));
        let mut units = run(if has_library { &["--lib", "--bins"] } else { &["--bins"] })?;
        if let (Some(units), Some(whole)) = (&mut units.tests, whole.tests) {
            units.unloaded.extend(whole.unloaded);
        }
        Ok(Report { succeeded: false, ..units })
    }
}

impl Check for CargoCheck {
    fn about(&self) -> &About {
        &self.about
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let mut report = match self.about.role {
            Role::Fast => self.compile(shadow, view)?,
            _ => self.test(shadow, view)?,
        };
        if lacks_dependencies(&report) {
            let words = ["cargo".to_owned(), "fetch".to_owned()];
            let remedy = command_line(&self.invocation.workspace.folder, &words);
            report.obstacle = Some(Obstacle::MissingDependencies { remedy });
            report.may_lack_dependencies = true;
        }
        Ok(report)
    }

    fn warm(&self, shadow: &Shadow, view: &View) -> Result<()> {
        if self.about.role == Role::Fast {
            return self.run(shadow, view).map(drop);
        }
        let mut build =
            command(shadow, &self.invocation.workspace.folder, self.argv(&["--no-run"]));
        build.env.extend(cargo_variables());
        shadow.run(view, &build).map(drop)
    }

    fn rules_out(&self, diagnostic: &Diagnostic, report: &Report) -> bool {
        let is_clippys = is_from(diagnostic, &["clippy"]) && !self.for_compiler.is_empty();
        let stage = match diagnostic.code.as_deref() {
            None => Stage::Types,
            code => messages::stage(code, &diagnostic.message, diagnostic.severity),
        };
        (is_clippys || is_from(diagnostic, &["rustc"])) && !report.stopped_before(stage)
    }

    fn skipped_lines(&self, path: &Path, text: &str) -> Vec<RangeInclusive<usize>> {
        let features = self.invocation.features_at(path);
        let is_rust = path.extension().is_some_and(|it| it == "rs");
        let gates = if is_rust { cfg::gates(text) } else { Vec::new() };
        gates.into_iter().filter(|it| !it.condition.holds(&features)).map(|it| it.lines).collect()
    }

    fn built_by(&self) -> &[&str] {
        &["rustc", "cargo"]
    }

    fn fetch(&self, shadow: &Shadow, _view: &View) -> Option<Command> {
        Some(command(shadow, &self.invocation.workspace.folder, ["cargo", "fetch"]))
    }
}

/// Cargo names the flag in each error that being offline may have caused.
fn lacks_dependencies(report: &Report) -> bool {
    let hints = ["--offline was specified", "offline mode"];
    !report.succeeded
        && !report.output.contains("\ntest result:")
        && hints.iter().any(|hint| report.output.contains(hint))
}
