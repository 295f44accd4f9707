//! Chooses the checks of a Rust project: which tool, on which packages, with which features.

mod check;
mod invocation;
mod messages;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use self::invocation::{Features, Invocation};
use super::check::{SharedCheck, is_covered};
use super::toolchain::{Changes, Further, Selection, Tool, Toolchain, When, is_folder, raised_by};
use crate::project::cargo::{MANIFEST, Package, Workspace};
use crate::project::{cfg, command, files_under, has_extension, nearest_with, skim};
use crate::run::Scope;
use crate::shadow::{Command, Shadow, View};
use crate::sort::Sort;

const INSTALL: &str = "install Rust with rustup, and put its `bin` folder on PATH";

/// Each set of features costs a build. The rest are checked together.
const MAX_FEATURE_SETS: usize = 6;

#[derive(Default)]
pub struct Cargo {
    workspaces: Vec<Arc<Workspace>>,
}

impl Cargo {
    fn workspace(&mut self, shadow: &Shadow, view: &View, folder: &Path) -> Result<Arc<Workspace>> {
        if let Some(known) = self.workspaces.iter().find(|it| it.has_manifest_in(folder)) {
            return Ok(known.clone());
        }
        ensure!(which::which("cargo").is_ok(), "cargo is not installed, or not on PATH; {INSTALL}");
        let workspace = Arc::new(Workspace::load(shadow, view, folder)?);
        self.workspaces.push(workspace.clone());
        Ok(workspace)
    }
}

impl Toolchain for Cargo {
    fn for_scope(&mut self, shadow: &Shadow, view: &View, scope: &Scope) -> Result<Selection> {
        let mut selection = Selection::default();
        let mut seen: Vec<Arc<Workspace>> = Vec::new();
        for folder in manifest_folders(view, scope) {
            // A package inside a workspace that leaves it out is a fixture, or is vendored.
            if seen.iter().any(|workspace| folder.starts_with(&workspace.folder)) {
                continue;
            }
            let workspace = self.workspace(shadow, view, &folder)?;
            choose(&mut selection, view, &workspace, scope);
            seen.push(workspace);
        }
        Ok(selection)
    }

    fn for_changes(
        &mut self,
        shadow: &Shadow,
        view: &View,
        changes: &Changes,
    ) -> Result<Vec<SharedCheck>> {
        let mut touched: BTreeMap<PathBuf, (Arc<Workspace>, Vec<&Path>)> = BTreeMap::new();
        for path in changes.files {
            let Some(folder) = nearest_with(view, path, &[MANIFEST]) else { continue };
            if is_rust(path) || which::which("cargo").is_ok() {
                let workspace = self.workspace(shadow, view, &folder)?;
                let entry = touched.entry(workspace.folder.clone());
                entry.or_insert((workspace, Vec::new())).1.push(path);
            }
        }
        // Cargo knows the dependents inside a workspace, but not those that come by a path from outside.
        let own: Vec<_> = touched.keys().cloned().collect();
        for manifest in
            changes.dependents.iter().filter(|it| it.ends_with(MANIFEST) && !own.is_empty())
        {
            let workspace = self.workspace(shadow, view, manifest.parent().unwrap_or(manifest))?;
            if !own.contains(&workspace.folder) {
                touched
                    .entry(workspace.folder.clone())
                    .or_insert((workspace, Vec::new()))
                    .1
                    .push(manifest);
            }
        }
        let mut checks = Vec::new();
        for (workspace, paths) in touched.into_values() {
            let uses_clippy = workspace.configures_clippy && has_clippy();
            let fast = |it: &Invocation| check::fast(it, uses_clippy);
            let lone = Invocation::for_lone_target(view, &workspace, paths[0]);
            if let Some(lone) = lone.filter(|_| paths.len() == 1) {
                checks.extend([fast(&lone), check::test(&lone)]);
                continue;
            }
            let mut packages = workspace.affected_by(&paths);
            let invocation = Invocation::new(&workspace, &packages);
            // No wider command can stand in for a package's own: it may switch on more features.
            packages.retain(|it| {
                !is_covered(&*fast(&Invocation::new(&workspace, &[it])), changes.fixed)
            });
            if !packages.is_empty() || invocation.packages.is_empty() {
                checks.push(fast(&Invocation::new(&workspace, &packages)));
            }
            checks.push(check::test(&invocation));
        }
        Ok(checks)
    }

    fn formatter(&self, shadow: &Shadow, _view: &View, path: &Path) -> Option<Command> {
        has_extension(path, &["rs"]).then(|| which::which("rustfmt").ok())??;
        let package = self.workspaces.iter().find_map(|workspace| workspace.owner(path))?;
        Some(command(shadow, path.parent()?, ["rustfmt", "--edition", package.edition]))
    }

    fn tools(&self, _shadow: &Shadow, view: &View) -> Vec<Tool> {
        if manifest_folders(view, &Scope::Package(PathBuf::new())).is_empty() {
            return Vec::new();
        }
        let tool = |name: &str, purpose, is_needed, remedy: &str| Tool {
            name: name.to_owned(),
            purpose,
            path: which::which(name).ok(),
            is_needed,
            remedy: remedy.to_owned(),
        };
        vec![
            tool("cargo", "compiles and tests Rust", true, INSTALL),
            tool("cargo-clippy", "lints Rust", false, "run `rustup component add clippy`"),
            tool("rustfmt", "formats Rust", false, "run `rustup component add rustfmt`"),
        ]
    }
}

fn is_rust(path: &Path) -> bool {
    has_extension(path, &["rs"]) || path.ends_with(MANIFEST)
}

fn has_clippy() -> bool {
    which::which("cargo-clippy").is_ok()
}

/// The folder of the package around the scope or, failing that, of those inside it; outer first.
fn manifest_folders(view: &View, scope: &Scope) -> Vec<PathBuf> {
    if !is_folder(scope) && !is_rust(scope.path()) {
        return Vec::new();
    }
    if let Some(folder) = nearest_with(view, scope.path(), &[MANIFEST]) {
        return vec![folder];
    }
    let manifests = files_under(view, scope.path(), &["toml"]).into_iter();
    let manifests = manifests.filter(|path| path.ends_with(MANIFEST));
    let mut folders: Vec<_> = manifests.filter_map(|it| Some(it.parent()?.to_owned())).collect();
    folders.sort();
    folders
}

fn choose(selection: &mut Selection, view: &View, workspace: &Arc<Workspace>, scope: &Scope) {
    let packages = workspace.packages_in(scope.path());
    let invocation = Invocation::for_lone_target(view, workspace, scope.path())
        .unwrap_or_else(|| Invocation::new(workspace, &packages));
    let from_clippy = raised_by(scope, &["clippy"]);
    let wants_clippy = workspace.configures_clippy || from_clippy.is_some();
    let uses_clippy = wants_clippy && has_clippy();
    if wants_clippy && !uses_clippy {
        selection
            .notes
            .push("Clippy is not installed; run `rustup component add clippy`.".to_owned());
    }
    let fast = |it: &Invocation| check::fast(it, uses_clippy);
    selection.checks.push(fast(&invocation));
    selection.further.push(Further {
        check: fast(&invocation.bare()),
        tests: None,
        when: When::Blocked,
    });

    let with_features = |packages: &[&Package], features, when| {
        let invocation = Invocation::new(workspace, packages).with(features);
        Further { check: fast(&invocation), tests: Some(check::test(&invocation)), when }
    };
    let when = if matches!(scope, Scope::File(_)) { When::Always } else { When::NothingFound };
    for package in &packages {
        let sets = feature_sets(view, package, scope);
        let rest: BTreeSet<_> = sets.iter().skip(MAX_FEATURE_SETS).flatten().cloned().collect();
        let sets = sets.into_iter().take(MAX_FEATURE_SETS);
        for set in sets.chain((!rest.is_empty()).then_some(rest)) {
            let features = if set.is_empty() { Features::None } else { Features::Also(set) };
            selection.further.push(with_features(&[package], features, when));
        }
    }
    if packages.iter().any(|package| !package.features.is_empty()) {
        selection.further.push(with_features(&packages, Features::All, When::FileUnread));
    }

    // An editor may have switched on a lint that the project leaves off.
    let lint = from_clippy.and_then(|diagnostic| diagnostic.code.as_deref());
    let looks_for_lints = !uses_clippy && !matches!(scope, Scope::Diagnostic(_));
    if has_clippy() && (lint.is_some() || looks_for_lints) {
        let check = check::clippy(&invocation, lint);
        selection.further.push(Further { check, tests: None, when: When::NothingFound });
    }
}

/// The sets of non-default features that the `cfg` attributes in `scope` require. The empty set
/// stands for code that needs a default feature to be off. The sets for a named line come first.
fn feature_sets(view: &View, package: &Package, scope: &Scope) -> Vec<BTreeSet<String>> {
    let line = match scope {
        Scope::Line { line, .. } => Some(*line),
        Scope::Diagnostic(diagnostic) => Some(diagnostic.span.start.line),
        _ => None,
    };
    let defaults = package.features_with(["default"]);
    let is_on_the_way = |module: &str| {
        scope.path().with_extension("").components().any(|part| part.as_os_str() == module)
    };
    let mut conditions = Vec::new();
    if !package.features.is_empty() {
        for file in files_under(view, &package.folder, &["rs"]) {
            let is_inside = matches!(scope, Scope::Package(_)) || file.starts_with(scope.path());
            let gates = cfg::gates(&skim(view, &file)).into_iter();
            let gates =
                gates.filter(|it| is_inside || it.module.as_deref().is_some_and(is_on_the_way));
            let is_elsewhere =
                |it: &cfg::Gate| is_inside && line.is_some_and(|line| !it.lines.contains(&line));
            conditions.extend(gates.map(|gate| (is_elsewhere(&gate), gate.condition)));
        }
    }
    conditions.stable_sort_by_key(|(is_elsewhere, _)| *is_elsewhere);
    let conditions = conditions.iter().map(|(_, condition)| condition);
    let gated = conditions.filter(|it| !it.holds(&defaults)).filter_map(|condition| {
        let named: BTreeSet<String> = condition.features().into_iter().collect();
        let wanted: BTreeSet<String> =
            named.into_iter().filter(|it| package.features.contains_key(it)).collect();
        let missing = &wanted - &defaults;
        if condition.holds(&(&missing | &defaults)) {
            Some(missing)
        } else {
            condition.holds(&BTreeSet::new()).then(BTreeSet::new)
        }
    });
    let targets = package.targets.iter().filter(|target| {
        matches!(scope, Scope::Package(_)) || target.src_path.starts_with(scope.path())
    });
    let required = targets.map(|target| &target.required_features - &defaults);
    let (sets, mut seen) = (gated.chain(required.filter(|set| !set.is_empty())), BTreeSet::new());
    sets.filter(|set| seen.insert(set.clone())).collect()
}
