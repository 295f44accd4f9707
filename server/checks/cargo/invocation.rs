//! Which packages, targets and features a cargo command covers, and its words.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::checks::check::{About, Role};
use crate::project::cargo::{MANIFEST, Package, Target, Workspace};
use crate::project::command_line;
use crate::shadow::View;

#[derive(Clone)]
pub enum Features {
    Default,
    Also(BTreeSet<String>),
    None,
    All,
}

#[derive(Clone)]
pub enum Targets {
    All,
    /// Without the tests, examples and benchmarks, and so without their dependencies.
    Bare,
    One(Target),
}

#[derive(Clone)]
pub struct Invocation {
    pub workspace: Arc<Workspace>,
    pub packages: Vec<Package>,
    pub features: Features,
    pub targets: Targets,
}

impl Invocation {
    pub fn new(workspace: &Arc<Workspace>, packages: &[&Package]) -> Self {
        let (workspace, packages) =
            (workspace.clone(), packages.iter().copied().cloned().collect());
        Self { workspace, packages, features: Features::Default, targets: Targets::All }
    }

    /// For a file that is a whole target, which nothing else depends on.
    pub fn for_lone_target(view: &View, workspace: &Arc<Workspace>, path: &Path) -> Option<Self> {
        let package = workspace.owner(path)?;
        let targets = Targets::One(package.lone_target(view, path)?.clone());
        Some(Self { targets, ..Self::new(workspace, &[package]) })
    }

    pub fn with(self, features: Features) -> Self {
        Self { features, ..self }
    }

    pub fn bare(&self) -> Self {
        Self { targets: Targets::Bare, ..self.clone() }
    }

    /// The features that are on for the package that holds `path`.
    pub fn features_at(&self, path: &Path) -> BTreeSet<String> {
        let Some(package) = self.workspace.owner(path) else { return BTreeSet::new() };
        match &self.features {
            Features::Default => package.features_with(["default"]),
            Features::Also(set) => {
                package.features_with(set.iter().map(String::as_str).chain(["default"]))
            }
            Features::None => BTreeSet::new(),
            Features::All => package.features.keys().cloned().collect(),
        }
    }

    /// The command's words, and its description. `for_compiler` are the arguments after `--`.
    pub fn describe(&self, subcommand: &str, for_compiler: &[String]) -> (Vec<String>, About) {
        let role = if subcommand == "test" { Role::Tests } else { Role::Fast };
        let mut words = vec!["cargo".to_owned(), subcommand.to_owned()];
        match self.workspace.packages.len() {
            0 | 1 => {}
            all if all == self.packages.len() => words.push("--workspace".into()),
            _ => words.extend(self.packages.iter().flat_map(|it| ["-p".into(), it.name.clone()])),
        }
        let manifests = self.packages.iter().map(|package| package.manifest_path.clone());
        let mut inputs: Vec<_> = manifests.collect();
        // Otherwise the workspace's manifest would stand for the package that it may also hold.
        if inputs.is_empty() {
            inputs.push(self.workspace.folder.join(MANIFEST));
        }
        match &self.targets {
            Targets::All if role == Role::Fast => words.push("--all-targets".into()),
            Targets::All | Targets::Bare => {}
            Targets::One(target) => {
                words.extend([format!("--{}", target.kind[0]), target.name.clone()]);
                inputs = vec![target.src_path.clone()];
            }
        }
        let features = match &self.features {
            Features::Default => vec![],
            Features::Also(set) => vec!["--features".into(), Vec::from_iter(set.clone()).join(",")],
            Features::None => vec!["--no-default-features".into()],
            Features::All => vec!["--all-features".to_owned()],
        };
        let tool = [&words[..2], &features].concat().join(" ");
        words.extend(features);
        let command = command_line(&self.workspace.folder, &[&words[..], for_compiler].concat());
        let origin = self.workspace.folder.join(MANIFEST).display().to_string();
        (words, About { tool, command, role, inputs, origin, ..About::default() })
    }
}
