//! Which folders the shadow stands in for: the project, widened to what Cargo needs.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::config::folders;
use crate::platform;

#[derive(Debug, Clone)]
pub struct Area {
    pub root: PathBuf,
    /// The root, or the Cargo workspace that encloses it. The shadow's paths are relative to this.
    pub top: PathBuf,
    /// Where `CARGO_TARGET_DIR` or Cargo's settings send the build.
    pub target_dir: Option<PathBuf>,
    /// Cargo's settings keep the intermediate files in a folder that other projects may share.
    pub has_build_dir: bool,
}

impl Area {
    pub fn find(root: &Path) -> Result<Self> {
        let top = enclosing_workspace(root).unwrap_or(root).to_owned();
        ensure_is_project(&top)?;
        let target_dir =
            cargo_folder(root, "target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"]);
        let has_build_dir = cargo_folder(root, "build-dir", &["CARGO_BUILD_BUILD_DIR"]).is_some();
        Ok(Self { root: root.to_owned(), top, target_dir, has_build_dir })
    }
}

/// Commands can read all of a project, and the shadow cannot contain itself.
fn ensure_is_project(top: &Path) -> Result<()> {
    const GO_TO_PROJECT: &str = "run Rein in your project's folder, or pass `-C DIR`";
    let (name, home) = (top.display(), platform::real_path(&etcetera::home_dir()?));
    ensure!(home != top, "Rein cannot use your home folder as a project; {GO_TO_PROJECT}");
    ensure!(
        !home.starts_with(top),
        "Rein cannot use {name} as a project, because your home folder is inside it; {GO_TO_PROJECT}"
    );
    let cache = platform::real_path(&folders::cache("slots")?);
    ensure!(
        !cache.starts_with(top),
        "Rein's cache is inside the project, at {}; set XDG_CACHE_HOME to a folder outside it",
        cache.display()
    );
    Ok(())
}

pub fn enclosing_workspace(package: &Path) -> Option<&Path> {
    package.join("Cargo.toml").exists().then_some(())?;
    package.ancestors().find(|folder| {
        let manifest = read_toml(&folder.join("Cargo.toml"));
        manifest.as_ref().and_then(|it| it.get("workspace")).is_some_and(|workspace| {
            let excluded = workspace.get("exclude").and_then(|it| it.as_array());
            let mut excluded = excluded.into_iter().flatten().filter_map(|it| it.as_str());
            !excluded.any(|path| package.starts_with(folder.join(path)))
        })
    })
}

pub fn read_toml(path: &Path) -> Option<toml::Table> {
    fs::read_to_string(path).ok()?.parse().ok()
}

/// A key of Cargo's `[build]` table, from where Cargo itself would take it.
fn cargo_folder(root: &Path, key: &str, variables: &[&str]) -> Option<PathBuf> {
    let from_settings = || {
        let folders =
            root.ancestors().map(|folder| folder.join(".cargo")).chain(platform::cargo_home());
        folders.flat_map(|it| [it.join("config"), it.join("config.toml")]).find_map(|file| {
            let base = file.parent()?.parent()?;
            Some(base.join(read_toml(&file)?.get("build")?.get(key)?.as_str()?))
        })
    };
    let variable = variables.iter().filter_map(env::var_os).find(|value| !value.is_empty());
    let path = variable.map(|value| root.join(value)).or_else(from_settings)?;
    Some(platform::real_path(&platform::normalize(&path)))
}
