//! `cargo check`, `cargo clippy` and `cargo test`, on chosen packages and features.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::workspace::{Package, Workspace};
use super::{MANIFEST, cfg, libtest, messages};
use crate::run::Diagnostic;
use crate::shadow::{Command, Shadow, View};
use crate::verify::checks::{
    About, Check, Obstacle, Report, Role, SharedCheck, command, from_root, is_from, script, typed,
};
use crate::verify::finding::{Finding, Stage};

/// Prints the compiler's lists of the files that it read. An argument that ends in `-` stands for
/// a crate that failed, whose list cargo does not name: the newest is the one just written.
const PRINT_DEP_INFO: &str = r#"for list; do
    case $list in *-) list=$(ls -t "$list"*.d | head -n 1) ;; esac
    cat "$list"
done 2>/dev/null"#;

#[derive(Clone)]
pub enum Features {
    Default,
    Also(BTreeSet<String>),
    None,
    All,
}

#[derive(Clone)]
pub struct Invocation {
    workspace: Arc<Workspace>,
    packages: Vec<Package>,
    features: Features,
    has_all_targets: bool,
}

impl Invocation {
    pub fn new(workspace: &Arc<Workspace>, packages: &[&Package]) -> Self {
        let packages = packages.iter().copied().cloned().collect();
        Self {
            workspace: workspace.clone(),
            packages,
            features: Features::Default,
            has_all_targets: true,
        }
    }

    pub fn with(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Without the tests, examples and benchmarks, and so without their dependencies.
    pub fn bare(&self) -> Self {
        Self { has_all_targets: false, ..self.clone() }
    }

    pub fn check(&self) -> SharedCheck {
        self.build("check", Role::Fast, None)
    }

    pub fn clippy(&self, lint: Option<&str>) -> SharedCheck {
        let lint = lint.map(|lint| format!("clippy::{}", lint.trim_start_matches("clippy::")));
        self.build("clippy", Role::Fast, lint)
    }

    pub fn test(&self) -> SharedCheck {
        self.build("test", Role::Tests, None)
    }

    fn build(&self, subcommand: &str, role: Role, lint: Option<String>) -> SharedCheck {
        let mut words = vec!["cargo".to_owned(), subcommand.to_owned()];
        match self.workspace.packages.len() {
            0 | 1 => {}
            all if all == self.packages.len() => words.push("--workspace".into()),
            _ => words.extend(self.packages.iter().flat_map(|it| ["-p".into(), it.name.clone()])),
        }
        if role == Role::Fast && self.has_all_targets {
            words.push("--all-targets".into());
        }
        let features = match &self.features {
            Features::Default => vec![],
            Features::Also(set) => vec!["--features".into(), Vec::from_iter(set.clone()).join(",")],
            Features::None => vec!["--no-default-features".into()],
            Features::All => vec!["--all-features".to_owned()],
        };
        let tool = [&words[..2], &features].concat().join(" ");
        words.extend(features);
        let for_compiler = lint.iter().flat_map(|it| ["--".into(), "-W".into(), it.clone()]);
        let for_compiler: Vec<String> = for_compiler.collect();
        let manifests = self.packages.iter().map(|package| package.manifest_path.clone());
        let about = About {
            tool,
            command: typed(&self.workspace.folder, &[&words[..], &for_compiler].concat()),
            role,
            inputs: manifests.chain([self.workspace.folder.join(MANIFEST)]).collect(),
            is_optional: false,
        };
        let for_rein: &[&str] = match role {
            Role::Fast => &["--keep-going", "--message-format=json"],
            _ => &["--no-fail-fast"],
        };
        words
            .extend(["--offline", "--color=never"].iter().chain(for_rein).map(|it| it.to_string()));
        words.extend(for_compiler);
        Arc::new(CargoCheck { about, words, lint, invocation: self.clone() })
    }
}

struct CargoCheck {
    about: About,
    words: Vec<String>,
    /// A lint that is switched on beyond the project's own.
    lint: Option<String>,
    invocation: Invocation,
}

impl CargoCheck {
    fn compile(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let workspace = &self.invocation.workspace;
        let output = shadow.run(view, &command(shadow, &workspace.folder, &self.words))?;
        let mut report = Report::new(view, &output);
        report.output = output.stderr.trim().to_owned();
        let build = messages::parse(view, workspace, &output.stdout);
        report.findings = build.findings;
        let has_error = report.first_error().is_some() || build.needs_nightly;
        if !report.succeeded && !has_error && report.obstacle.is_none() {
            match messages::cargos_own(view, &workspace.folder, &report.output) {
                Some(finding) if !lacks_dependencies(&report) => report.findings.push(finding),
                _ => report.broke(),
            }
        }
        let is_default = matches!(self.invocation.features, Features::Default);
        if !is_default && (build.needs_nightly || build.refuses_features) {
            report.obstacle = Some(Obstacle::Broke("these features do not build here".to_owned()));
        }
        if report.obstacle.is_none() {
            let lists = script(shadow, &workspace.folder, PRINT_DEP_INFO, &build.dep_info);
            let lists = shadow.run(view, &lists)?.stdout;
            let files = messages::files_in_dep_info(&lists);
            report.read.extend(files.map(|it| from_root(view, &workspace.workspace_root, it)));
            report.read.extend(build.manifests.into_iter().chain(self.about.inputs.clone()));
            report.read.insert(workspace.folder.join("Cargo.lock"));
        }
        Ok(report)
    }

    fn test(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        // Only their order tells which program the results on the other stream belong to.
        let folder = &self.invocation.workspace.folder;
        let mut command = script(shadow, folder, r#"exec "$@" 2>&1"#, &self.words);
        command.env.push(("CARGO_TERM_QUIET".into(), "false".into()));
        let mut report = Report::new(view, &shadow.run(view, &command)?);
        report.tests = Some(libtest::parse(&report.output, report.succeeded));
        Ok(report)
    }

    fn features_of(&self, path: &Path) -> Option<BTreeSet<String>> {
        let package = self.invocation.workspace.owner(path)?;
        Some(match &self.invocation.features {
            Features::Default => package.features_with(["default"]),
            Features::Also(set) => {
                package.features_with(set.iter().map(String::as_str).chain(["default"]))
            }
            Features::None => BTreeSet::new(),
            Features::All => package.features.keys().cloned().collect(),
        })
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
            let remedy = typed(&self.invocation.workspace.folder, &words);
            report.obstacle = Some(Obstacle::MissingDependencies { remedy });
            report.may_lack_dependencies = true;
        }
        Ok(report)
    }

    fn rules_out(&self, diagnostic: &Diagnostic, report: &Report) -> bool {
        let is_clippys = is_from(diagnostic, &["clippy"]) && self.lint.is_some();
        let stage = match diagnostic.code.as_deref() {
            None => Stage::Types,
            code => messages::stage(code, &diagnostic.message, diagnostic.severity),
        };
        (is_clippys || is_from(diagnostic, &["rustc"])) && !report.stopped_before(stage)
    }

    fn passes_over(&self, path: &Path, text: &str, line: usize) -> bool {
        let features = self.features_of(path).unwrap_or_default();
        let is_shut = |it: &cfg::Gate| it.lines.contains(&line) && !it.condition.holds(&features);
        path.extension().is_some_and(|it| it == "rs") && cfg::gates(text).iter().any(is_shut)
    }

    fn is_stopped_by(&self, error: &Finding) -> bool {
        error.stage < Stage::Lint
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
