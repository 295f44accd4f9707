//! A Cargo workspace as `cargo metadata` describes it: its packages, and which depends on which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::MANIFEST;
use crate::checks::{command, from_root, skim};
use crate::shadow::{Shadow, View};

/// It has no packages where a manifest is broken. The check then reports that.
#[derive(Default, Deserialize)]
pub struct Workspace {
    pub packages: Vec<Package>,
    /// What the compiler's paths are relative to.
    pub workspace_root: PathBuf,
    pub target_directory: PathBuf,
    build_directory: Option<PathBuf>,
    /// Where cargo is run: the workspace's root, unless that lies outside the project.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub configures_clippy: bool,
}

#[derive(Clone, Deserialize)]
pub struct Package {
    pub name: String,
    pub edition: String,
    pub features: BTreeMap<String, Vec<String>>,
    pub targets: Vec<Target>,
    pub manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub required_features: BTreeSet<String>,
}

#[derive(Clone, Deserialize)]
struct Dependency {
    name: String,
    path: Option<PathBuf>,
}

impl Workspace {
    pub fn load(shadow: &Shadow, view: &View, folder: &Path) -> Result<Self> {
        let argv = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"];
        let output = shadow.run(view, &command(shadow, folder, argv))?;
        let Ok(mut workspace) = serde_json::from_str::<Self>(&output.stdout) else {
            let (folder, workspace_root) = (folder.to_owned(), view.root().join(folder));
            return Ok(Self { folder, workspace_root, ..Self::default() });
        };
        let relative = |path: &Path| from_root(view, Path::new(""), path);
        let root = relative(&workspace.workspace_root);
        workspace.folder = if root.is_relative() { root.clone() } else { folder.to_owned() };
        for package in &mut workspace.packages {
            package.manifest_path = relative(&package.manifest_path);
            package.folder = package.manifest_path.parent().unwrap_or(&root).to_owned();
            package.targets.iter_mut().for_each(|it| it.src_path = relative(&it.src_path));
        }
        let folders = workspace.packages.iter().map(|package| &package.folder).chain([&root]);
        let has_settings = |folder: &PathBuf| {
            let files = ["clippy.toml", ".clippy.toml"];
            files.iter().any(|name| view.root().join(folder).join(name).exists())
                || skim(view, &folder.join(MANIFEST)).contains("lints.clippy")
        };
        let sets_lints = |target: &Target| {
            let text = skim(view, &target.src_path);
            ["warn", "deny", "forbid"].iter().any(|it| text.contains(&format!("#![{it}(clippy::")))
        };
        workspace.configures_clippy = folders.into_iter().any(has_settings)
            || workspace.packages.iter().flat_map(|package| &package.targets).any(sets_lints);
        Ok(workspace)
    }

    pub fn build_folder(&self) -> &Path {
        self.build_directory.as_ref().unwrap_or(&self.target_directory)
    }

    pub fn has_manifest_in(&self, folder: &Path) -> bool {
        self.folder == folder || self.packages.iter().any(|package| package.folder == folder)
    }

    pub fn owner(&self, path: &Path) -> Option<&Package> {
        let around = self.packages.iter().filter(|package| path.starts_with(&package.folder));
        around.max_by_key(|package| package.folder.components().count())
    }

    /// The package around `path` and those under it; failing those, all.
    pub fn packages_in(&self, path: &Path) -> Vec<&Package> {
        let owner = self.owner(path).map(|package| &package.name);
        let is_in = |it: &&Package| {
            Some(&it.name) == owner || (it.folder.is_relative() && it.folder.starts_with(path))
        };
        let packages: Vec<_> = self.packages.iter().filter(is_in).collect();
        if packages.is_empty() { self.packages.iter().collect() } else { packages }
    }

    /// The packages that hold these files, and all that depend on them.
    pub fn affected_by(&self, paths: &[&Path]) -> Vec<&Package> {
        let mut names: BTreeSet<&str> = BTreeSet::new();
        for path in paths {
            let is_shared = *path == self.folder.join(MANIFEST);
            let packages =
                if is_shared { self.packages.iter().collect() } else { self.packages_in(path) };
            names.extend(packages.iter().map(|package| package.name.as_str()));
        }
        while let Some(dependent) = self.packages.iter().find(|package| {
            let is_affected = |it: &Dependency| it.path.is_some() && names.contains(&*it.name);
            !names.contains(&*package.name) && package.dependencies.iter().any(is_affected)
        }) {
            names.insert(&dependent.name);
        }
        self.packages.iter().filter(|package| names.contains(&*package.name)).collect()
    }
}

impl Package {
    /// The target whose root is `path`, if no other target can depend on that file.
    pub fn lone_target(&self, view: &View, path: &Path) -> Option<&Target> {
        let [target] = self.targets.iter().filter(|it| it.src_path == path).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let number_of = |kind: &str| self.targets.iter().filter(|it| it.kind == [kind]).count();
        let is_alone = match target.kind.first()?.as_str() {
            "example" | "test" => true,
            // Integration tests can run a binary.
            "bin" => number_of("bin") > 1 && number_of("test") == 0,
            _ => false,
        };
        let (stem, name) = (path.file_stem()?.to_str()?, path.file_name()?.to_str()?);
        let is_borrowed = |other: &Target| {
            let text = skim(view, &other.src_path);
            text.contains(&format!("mod {stem};")) || text.contains(&format!("{name}\""))
        };
        (is_alone && target.required_features.is_empty() && !self.targets.iter().any(is_borrowed))
            .then_some(target)
    }

    /// These features, and all that they switch on.
    pub fn features_with<'a>(
        &'a self,
        features: impl IntoIterator<Item = &'a str>,
    ) -> BTreeSet<String> {
        let mut pending: Vec<&str> = features.into_iter().collect();
        let mut on = BTreeSet::new();
        while let Some(feature) = pending.pop() {
            let feature = feature.split('/').next().unwrap_or(feature);
            if on.insert(feature.to_owned()) {
                pending
                    .extend(self.features.get(feature).into_iter().flatten().map(String::as_str));
            }
        }
        on
    }
}
