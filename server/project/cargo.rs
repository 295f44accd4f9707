//! A Cargo workspace as `cargo metadata` describes it: its packages, and which depends on which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{Metadata, TargetKind};

use super::commands::command;
use super::files::{from_root, skim};
use crate::shadow::{Shadow, View};

pub const MANIFEST: &str = "Cargo.toml";

/// It has no packages if a manifest is broken. The check then reports that.
#[derive(Default)]
pub struct Workspace {
    pub packages: Vec<Package>,
    /// The absolute folder that the compiler's paths are relative to.
    pub workspace_root: PathBuf,
    pub build_folder: PathBuf,
    /// Where cargo is run: the workspace's root, unless that lies outside the project.
    pub folder: PathBuf,
    pub configures_clippy: bool,
}

#[derive(Clone)]
pub struct Package {
    pub name: String,
    pub edition: &'static str,
    pub features: BTreeMap<String, Vec<String>>,
    pub targets: Vec<Target>,
    pub manifest_path: PathBuf,
    pub folder: PathBuf,
    /// The names of the packages that it depends on by path.
    pub dependencies: Vec<String>,
}

#[derive(Clone)]
pub struct Target {
    pub name: String,
    pub kind: Vec<TargetKind>,
    pub src_path: PathBuf,
    pub required_features: BTreeSet<String>,
}

impl Workspace {
    pub fn load(shadow: &Shadow, view: &View, folder: &Path) -> Result<Self> {
        let argv = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"];
        let output = shadow.run(view, &command(shadow, folder, argv))?;
        let Ok(metadata) = serde_json::from_str::<Metadata>(&output.stdout) else {
            let (folder, workspace_root) = (folder.to_owned(), view.root().join(folder));
            return Ok(Self { folder, workspace_root, ..Self::default() });
        };
        let root = from_root(view, Path::new(""), &metadata.workspace_root);
        let packages: Vec<_> =
            metadata.packages.into_iter().map(|it| Package::new(view, it)).collect();
        Ok(Self {
            configures_clippy: configures_clippy(view, &root, &packages),
            packages,
            workspace_root: metadata.workspace_root.into(),
            build_folder: metadata.build_directory.unwrap_or(metadata.target_directory).into(),
            folder: if root.is_relative() { root } else { folder.to_owned() },
        })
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
            let is_affected = |it: &String| names.contains(&**it);
            !names.contains(&*package.name) && package.dependencies.iter().any(is_affected)
        }) {
            names.insert(&dependent.name);
        }
        self.packages.iter().filter(|package| names.contains(&*package.name)).collect()
    }
}

fn configures_clippy(view: &View, root: &Path, packages: &[Package]) -> bool {
    let has_settings = |folder: &Path| {
        let files = ["clippy.toml", ".clippy.toml"];
        files.iter().any(|name| view.had_file(&folder.join(name)))
            || skim(view, &folder.join(MANIFEST)).contains("lints.clippy")
    };
    let sets_lints = |target: &Target| {
        let text = skim(view, &target.src_path);
        ["warn", "deny", "forbid"].iter().any(|it| text.contains(&format!("#![{it}(clippy::")))
    };
    has_settings(root)
        || packages.iter().any(|it| has_settings(&it.folder) || it.targets.iter().any(sets_lints))
}

impl Package {
    fn new(view: &View, package: cargo_metadata::Package) -> Self {
        let target = |target: cargo_metadata::Target| Target {
            name: target.name,
            kind: target.kind,
            src_path: from_root(view, Path::new(""), target.src_path),
            required_features: target.required_features.into_iter().collect(),
        };
        let manifest_path = from_root(view, Path::new(""), package.manifest_path);
        let by_path = package.dependencies.into_iter().filter(|it| it.path.is_some());
        Self {
            name: package.name.into_inner(),
            edition: package.edition.as_str(),
            features: package.features,
            targets: package.targets.into_iter().map(target).collect(),
            folder: manifest_path.parent().map(Path::to_owned).unwrap_or_default(),
            manifest_path,
            dependencies: by_path.map(|it| it.name).collect(),
        }
    }

    /// The target whose root is `path`, if no other target can depend on that file.
    pub fn lone_target(&self, view: &View, path: &Path) -> Option<&Target> {
        let [target] = self.targets.iter().filter(|it| it.src_path == path).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let number_of = |kind| self.targets.iter().filter(|it| it.kind.contains(&kind)).count();
        let is_alone = match target.kind.first()? {
            TargetKind::Example | TargetKind::Test => true,
            // Integration tests can run a binary.
            TargetKind::Bin => number_of(TargetKind::Bin) > 1 && number_of(TargetKind::Test) == 0,
            _ => false,
        };
        let (stem, name) = (path.file_stem()?.to_str()?, path.file_name()?.to_str()?);
        let includes_it = |other: &Target| {
            let text = skim(view, &other.src_path);
            text.contains(&format!("mod {stem};")) || text.contains(&format!("{name}\""))
        };
        (is_alone && target.required_features.is_empty() && !self.targets.iter().any(includes_it))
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
